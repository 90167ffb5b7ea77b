"""The changes to a settings file that let the agent do more than before."""

from collections.abc import Iterator

from workbench.export.parts import Part

MODE = ("permissions", "defaultMode")
ALLOW = ("permissions", "allow")

_STRICTEST_FIRST = ("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions")
_WIDER_WITH: dict[object, str] = {
    ALLOW: "allows",
    ("permissions", "additionalDirectories"): "opens the folder",
    ("sandbox", "excludedCommands"): "runs outside the sandbox",
    ("enabledMcpjsonServers",): "approves the MCP server",
    ("tools", "allowed"): "allows",
}
_WIDER_WITHOUT: dict[object, str] = {
    ("permissions", "deny"): "no longer denies",
    ("permissions", "ask"): "no longer asks for",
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


def _changes(before: list[Part], after: list[Part]) -> Iterator[str]:
    for part in _only_in(after, before):
        pointer, value = part.entry
        if pointer in _WIDER_WITH:
            yield f"{_WIDER_WITH[pointer]} `{value}`"
        elif pointer in _WIDER_WHEN_TRUE and value is True:
            yield f"sets `{part.name}`"
    for part in _only_in(before, after):
        pointer, value = part.entry
        if pointer in _WIDER_WITHOUT:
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
