"""What a hook's matcher selects. The runtime itself judges each name that might fit."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from workbench.engine.edits import Fix
from workbench.engine.tables import ToolSpec
from workbench.findings.edits import change_to
from workbench.findings.hook_context import HookContext
from workbench.findings.wording import quote

_MAX_SAMPLES = 200
_INNERMOST_GROUP = r"(?<!\\)\((\?(?::|P?<\w+>|<?[=!]|[a-z]+))?([^()]*)\)"


def selects(context: HookContext, names: Iterable[str]) -> bool:
    return any(context.runtime.matches(context.hook, name).selected for name in names)


def seen_names(tools: Iterable[ToolSpec]) -> list[str]:
    """The names under which hooks see these tools, each once."""
    return list(dict.fromkeys(tool.name_for_hooks for tool in tools))


def selects_mcp_tools(context: HookContext, matcher: str) -> bool:
    """Whether some tool that is not built in could be selected. It tries likely names."""
    prefix = context.runtime.mcp_prefix
    if prefix is None:
        return False
    separator = mcp_separator(prefix)
    if separator:
        start = f"{prefix}server{separator}"
        valid = rf"{re.escape(prefix)}[^\W_][\w.-]*{separator}[\w.-]+"
    else:
        start = prefix
        valid = rf"{re.escape(prefix)}[\w./:-]+"
    names = [f"{start}tool"]
    for sample in islice(_samples(matcher), _MAX_SAMPLES):
        if prefix and (prefix in sample or sample.startswith(prefix[:4])):
            stems = [sample]
        else:
            stems = [start + sample, prefix + sample, prefix[:3] + sample]
        for stem in stems:
            names += [stem, f"{stem}tool", f"{stem}{separator}tool", f"{stem}server{separator}tool"]
    return selects(context, (name for name in names if re.fullmatch(valid, name)))


def mcp_separator(prefix: str) -> str:
    """What stands between the server and the tool: the underscores that end the prefix."""
    return prefix.removeprefix(prefix.rstrip("_"))


def _samples(pattern: str) -> Iterator[str]:
    """Texts that a pattern is likely to match, one for each of its alternatives."""
    if group := re.search(_INNERMOST_GROUP, pattern):
        is_lookaround = re.search("[=!]", group[1] or "")
        choices = [""] if is_lookaround else group[2].split("|")
        for choice in choices:
            yield from _samples(pattern[: group.start()] + choice + pattern[group.end() :])
        return
    for choice in re.split(r"[|,](?![\d}])", pattern):
        text = re.sub(r"\[\^[^\]]*\]|\\[wS]|(?<!\\)\.", "x", choice.strip())  # any character
        text = text.replace("\\d", "1")
        text = re.sub(r"\[(\\?.)[^\]]*\]", r"\1", text)  # the first of a class
        yield re.sub(r"\\b|[\\^$*+?]|\{[\d,]*\}", "", text)  # no anchors or repeats


def missing_plugin_names(context: HookContext, key: str, text: object) -> Iterator[tuple[str, Fix]]:
    """A message and a fix for each name in a matcher or an `if` that lacks its plugin's prefix."""
    if not isinstance(text, str):
        return
    runtime, settings, _ = context.loaded
    on_agents = context.event.moment in ("subagent_start", "subagent_stop")
    names = runtime.plugin_agents(settings) if on_agents else runtime.plugin_tool_prefixes(settings)
    for short, full in names.items():
        as_a_name = rf"(?<![\w:-]){re.escape(short)}" + (r"(?![\w-])" if on_agents else "")
        if full in text or not re.search(as_a_name, text):
            continue
        if on_agents and selects(context, [full]):
            continue
        what = "agent is called" if on_agents else "MCP tools begin with"
        message = (
            f"In its {quote(key)}, {quote(short)} lacks the plugin's name, so the hook does "
            f"not run for it. The plugin's {what} {quote(full)}."
        )
        advice = f"Write {quote(full)} in its place."
        yield message, change_to(context, key, re.sub(as_a_name, full, text), advice)
