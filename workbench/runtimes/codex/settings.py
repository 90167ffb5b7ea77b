"""What Codex's loader makes of the settings, for a session to read."""

from dataclasses import dataclass, field
from typing import Any

from workbench.engine.settings import Settings
from workbench.runtimes.codex.approvals import Approvals


@dataclass(eq=False)
class CodexSettings(Settings):
    """Codex's settings, beyond its hooks and rules.

    Attributes:
        mcp_servers: The MCP servers by name, as config.toml has them.
        servers_off: For each of them that does not start, a clause on why.
        executables: What the rules files say with `host_executable`.
        is_new_project: Trust was to come from the settings, and they do not know the project.
    """

    mcp_servers: dict[str, Any] = field(default_factory=dict)
    servers_off: dict[str, str] = field(default_factory=dict)
    executables: dict[str, list[str]] = field(default_factory=dict)
    approvals: Approvals = field(default_factory=Approvals)
    is_new_project: bool = False
