"""Rules that a runtime loads, and that do not do what their author expects. Loaders find them."""

from workbench.engine.findings import ask_rule_never_asks, rule_misses_commands
from workbench.findings.codes import Code, Files, project

_RULES = ".codex/rules/team.rules"


def _rules(*rules: tuple[str, str]) -> Files:
    lines = [
        f'prefix_rule(pattern={words.split()}, decision="{decision}")\n'.replace("'", '"')
        for decision, words in rules
    ]
    return {_RULES: "".join(lines)}


_ASKS = _rules(("prompt", "git push"))
_FORBIDS = _rules(("forbidden", "git push"))

ASK_RULE_NEVER_ASKS = Code(
    "ask-rule-never-asks",
    "warning",
    meaning=(
        "A rule wants the user asked, and the approval policy lets nobody be asked. So the call "
        "is blocked, or, for an MCP tool with full access, it runs."
    ),
    runtime="codex",
    example={**_ASKS, ".codex/config.toml": 'approval_policy = "never"\n'},
    fix={**_ASKS, ".codex/config.toml": 'approval_policy = "on-request"\n'},
    loaders=ask_rule_never_asks,
)
RULE_MISSES_COMMANDS = Code(
    "rule-misses-commands",
    "note",
    meaning=(
        "Only rules forbid commands, and they miss a command with a redirection, a variable or "
        "a wrapper."
    ),
    runtime="codex",
    example=_FORBIDS,
    fix={**_FORBIDS, **project(file=".codex/hooks.json")},
    loaders=rule_misses_commands,
)
