"""The changes to a settings file that let the agent do more than before."""

from collections.abc import Iterator

from workbench.export.parts import Part

MODE = ("permissions", "defaultMode")
ALLOW = ("permissions", "allow")
_DENY = ("permissions", "deny")
_ASK = ("permissions", "ask")

_STRICTEST_FIRST = ("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions")
_WIDER_WITH: dict[object, str] = {
    ALLOW: "allows",
    ("permissions", "additionalDirectories"): "opens the folder",
    ("sandbox", "excludedCommands"): "runs outside the sandbox",
    ("enabledMcpjsonServers",): "approves the MCP server",
    ("tools", "allowed"): "allows",
}
_WIDER_WITHOUT: dict[object, str] = {
    _DENY: "no longer denies",
    _ASK: "no longer asks for",
    ("tools", "exclude"): "no longer excludes",
    ("packs",): "no longer uses the pack",
}
_WIDER_WHEN_TRUE = {
    ("disableAllHooks",),
    ("enableAllProjectMcpServers",),
    ("sandbox", "autoAllowBashIfSandboxed"),
}


def widened(file: str, before: list[Part], after: list[Part]) -> list[str]:
    return [f"`{file}` {change}." for change in _changes(before, after)]


def dropped_settings(file: str, before: list[Part], after: list[Part]) -> list[str]:
    """The other settings that go or change. Any of them may have protected, as `sandbox` does."""
    judged = {MODE, *_WIDER_WITH, *_WIDER_WITHOUT, *_WIDER_WHEN_TRUE}
    gone = [part for part in _only_in(before, after) if not part.hook]
    return [
        f"`{file}` no longer has its `{part.name}`."
        for part in gone
        if part.entry.pointer not in judged
    ]


def _changes(before: list[Part], after: list[Part]) -> Iterator[str]:
    for part in _only_in(after, before):
        pointer, value = part.entry
        if pointer in _WIDER_WITH:
            yield f"{_WIDER_WITH[pointer]} `{value}`"
        elif pointer in _WIDER_WHEN_TRUE and value is True:
            yield f"sets `{part.name}`"
    denied = [part.entry.value for part in after if part.entry.pointer == _DENY]
    for part in _only_in(before, after):
        pointer, value = part.entry
        if pointer in _WIDER_WITHOUT and not (pointer == _ASK and value in denied):
            yield f"{_WIDER_WITHOUT[pointer]} `{value}`"

    old, new = _mode(before), _mode(after)
    both_known = old in _STRICTEST_FIRST and new in _STRICTEST_FIRST
    is_stricter = both_known and _STRICTEST_FIRST.index(new) < _STRICTEST_FIRST.index(old)
    if old != new and not is_stricter:
        yield f"changes the permission mode from `{old}` to `{new}`"


def _only_in(parts: list[Part], others: list[Part]) -> list[Part]:
    keys = {part.key for part in others}
    return [part for part in parts if part.key not in keys]


def _mode(parts: list[Part]) -> str:
    return next((str(part.entry.value) for part in parts if part.pointer == MODE), "default")
