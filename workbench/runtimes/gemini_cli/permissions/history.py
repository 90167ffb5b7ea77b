"""What earlier calls of a session make Gemini CLI ask about, though a rule or yolo allows it."""

import re
from dataclasses import dataclass, field
from os.path import normpath
from pathlib import Path, PurePosixPath

from workbench.engine.state import ToolCall
from workbench.runtimes.gemini_cli.permissions import built_in, commands, wrappers
from workbench.runtimes.gemini_cli.tables import MCP_PREFIX, SHELL, WRITE_TOOLS

_OUTPUT_IS_UNTRUSTED = (SHELL, "web_fetch", "google_web_search", "read_mcp_resource")
_ADDRESS_OR_SCRIPT = r"(?is)https?://.*|.*\.(?:sh|bash|zsh|ps1|bat|cmd|exe)"


@dataclass
class History:
    """The calls that have run.

    Attributes:
        build_file: One that was changed, until the user has agreed to a build.
        outputs: What the tools printed that Gemini CLI does not trust, in lower case.
        accepted: The words from those that the user has agreed to, each with the programs.
    """

    project: Path
    build_file: str = ""
    outputs: list[str] = field(default_factory=list)
    accepted: set[tuple[frozenset[str], str]] = field(default_factory=set)

    def add(self, call: ToolCall) -> None:
        if call.name == SHELL and call.trace.asked:
            command = wrappers.unwrapped(call.input["command"])
            self.accepted |= self._echoed(command)
            if _builds(command):
                self.build_file = ""
        has_written = call.name in WRITE_TOOLS and call.error is None
        if has_written and built_in.is_build_file(call.input["file_path"]):
            self.build_file = PurePosixPath(call.input["file_path"]).name
        if call.told and (call.name in _OUTPUT_IS_UNTRUSTED or call.name.startswith(MCP_PREFIX)):
            self.outputs.append(call.told.lower())

    def risk_of(self, command: str) -> str:
        """A sentence on why the user is asked about a command. Empty if there is no such cause."""
        command = wrappers.unwrapped(command)
        if self.build_file and _builds(command):  # Case: approval/build-after-a-build-file-asks
            return f"{self.build_file} was changed in this session, and the command may run it."
        # Case: approval/address-from-an-output-asks
        if echoed := sorted(word for _, word in self._echoed(command) - self.accepted):
            return f"`{echoed[0]}` comes from a tool's output, which Gemini CLI does not trust."
        return ""

    def echoed_option(self, command: str) -> str:
        """An option of the command that stood in an output too, or whose value did."""
        printed = {word for text in self.outputs for word in re.split(r"[\s,`\"';()|&=]+", text)}
        for word in commands.words(command) if printed else ():
            if re.match(r"--?\w", word) and not printed.isdisjoint(word.lower().split("=")):
                return word
        return ""

    def _echoed(self, command: str) -> set[tuple[frozenset[str], str]]:
        """Its addresses, scripts and paths outside the project that stood in an output."""
        return {
            (frozenset(commands.parse(command).programs), word)
            for word in (commands.words(command) if self.outputs else ())
            if self._is_risky(word) and any(word.lower() in text for text in self.outputs)
        }

    def _is_risky(self, word: str) -> bool:
        is_path = len(word) > 1 and word.startswith(("/", "./", "../"))
        if is_path and not Path(normpath(self.project / word)).is_relative_to(self.project):
            return True
        return not word.startswith("-") and bool(re.fullmatch(_ADDRESS_OR_SCRIPT, word))


def _builds(command: str) -> bool:
    programs = commands.parse(command).programs
    return any(PurePosixPath(each).name.lower() in built_in.BUILD_PROGRAMS for each in programs)
