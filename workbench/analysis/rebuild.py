"""Writes the Python that rebuilds a bench, in the public API alone."""

import keyword
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from workbench import packs
from workbench.errors import WorkbenchError
from workbench.export.copying import files_in_use
from workbench.packs.combining import loosened
from workbench.runtimes.strands.adopted import Adopted
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft, anchored_folder
from workbench.workspace.state import Ported

_LINE_WIDTH = 100
_PARAMETERS = ("event", "source", "matcher", "name", "layer")
"""Those of `bench.add` and `bench.script`. A handler's field of such a name gets an underscore."""


class _Code(str):
    """Text that is Python already."""


def python_of(workspace: Workspace, also_left_out: Iterable[str] = ()) -> str:
    """The code, and in a last comment what it leaves out, to which the caller can add."""
    left_out = [*_not_rebuilt(workspace), *also_left_out]
    lines = [f"#   {each if each.isprintable() else repr(each)}\n" for each in left_out]
    return _code(workspace) + ("".join(["\n# Not in this code:\n", *lines]) if lines else "")


def _not_rebuilt(workspace: Workspace) -> Iterator[str]:
    state = workspace.state
    for path in state.edits:
        yield f"the unsaved edit of {path}"
    for rule in state.added_rules:
        if rule in state.added_rules_off:
            yield f"the rule {rule.behavior} {rule.text}, which is switched off"
    for pack, rules in state.pack_rules_off.items():
        if pack in state.drafts:
            for settings in rules.values():
                yield f"the rule {_literal(settings)} of {pack}, which is switched off"
    if state.ported:  # its code has the original bench
        return
    for name, original in state.originals.items():
        if not original.ported:
            yield f"the hook {name}, which was left behind in {original.runtime.title}"
    for left in state.left.values():
        for rule in left.rules if left.runtime is not state.runtime else ():
            yield f"the rule {rule.behavior} {rule.text}, left behind in {left.runtime.title}"


def _code(workspace: Workspace) -> str:
    if ported := workspace.state.ported:
        return ported.python + "\n".join(_port(workspace, ported)) + "\n"
    lines = [
        "from workbench import Workbench",
        "",
        f"bench = {_constructor(workspace)}",
        *_files(workspace),
        *_set_aside(workspace),
        *_hooks(workspace, workspace.state.drafts.values()),
        *_rules(workspace),
        *_disabled(workspace),
        *_start_up(workspace),
    ]
    return "\n".join(lines) + "\n"


def _port(workspace: Workspace, ported: Ported) -> Iterator[str]:
    """After the original's code: its port, and what was changed since."""
    policy = workspace.state
    yield ""
    if ported.left_out:
        yield f"# Not carried over to {workspace.runtime.title}:"
        for name in ported.left_out:
            yield f"#   {name if name.isprintable() else repr(name)}"
    yield f"bench = {_call('bench.port', workspace.runtime.name)}.bench"
    for name in ported.drafts:
        if name not in policy.drafts:
            yield _call("bench.remove", name)
    changed = [draft for name, draft in policy.drafts.items() if ported.drafts.get(name) != draft]
    yield from _hooks(workspace, changed)
    yield from _rules(workspace)
    for name in policy.drafts:
        if name in policy.off - ported.off:
            yield _call("bench.disable", name)
        elif name in ported.off - policy.off:
            yield _call("bench.enable", name)
    yield from _start_up(workspace)


def _constructor(workspace: Workspace) -> str:
    locations = workspace.locations
    trusted = workspace.state.folder_trusted
    is_default = trusted is None or (trusted and not locations.home)
    trust = {} if is_default else {"trusted": trusted}
    if locations.project is None:
        return _call("Workbench", workspace.runtime.name, **trust)
    keywords: dict[str, Any] = {"runtime": workspace.runtime.name}
    if locations.home:
        keywords["home"] = str(locations.home)
    if locations.managed:
        keywords["managed"] = str(locations.managed)
    if locations.exposed:
        keywords["expose"] = [str(path) for path in locations.exposed]
    if locations.sandbox is not True:
        keywords["sandbox"] = locations.sandbox
    return _call("Workbench.load", str(locations.project), **keywords, **trust)


def _files(workspace: Workspace) -> Iterator[str]:
    """What the policy needs in a scratch project, and the files of ported hooks."""
    if workspace.locations.project:
        return
    names, warnings = files_in_use(workspace)
    for warning in warnings:
        yield f"# {warning if warning.isprintable() else repr(warning)}"
    files = {
        name: (workspace.project / name).read_bytes().decode(errors="replace") for name in names
    }
    for draft in workspace.state.drafts.values():
        if draft.source is None and not draft.pack and draft.trusted:
            for name, text in draft.files.items():
                files[f"{workspace.runtime.script_folder}/{name}"] = text
    for name, text in files.items():
        yield f"bench.files({_literal({name: text})})"


def _hooks(workspace: Workspace, drafts: Iterable[Draft]) -> Iterator[str]:
    policy = workspace.state
    for name in policy.packs:
        yield _call("bench.use", f"{workspace.runtime.name}:{name}")
    unwritten_packs = dict(policy.used)
    for draft in drafts:
        if _is_left_out(draft):
            advice = "Export it, and load that."
            yield f"# {draft.name!r} was ported from disk, and is left out. {advice}"
        elif not draft.pack:
            yield _hook(workspace, draft)
        elif draft.pack in unwritten_packs:
            yield from _pack(workspace, draft.pack, unwritten_packs.pop(draft.pack))


def _is_left_out(draft: Draft) -> bool:
    return not draft.trusted and not draft.pack


def _pack(workspace: Workspace, name: str, settings: dict[str, Any]) -> Iterator[str]:
    replace = {"replace": True} if _replaces_settings(workspace, name, settings) else {}
    yield _call("bench.use", name, **settings, **replace)
    drafts, _ = packs.drafts_for(workspace.runtime, packs.PACKS[name], settings)
    for draft in drafts:
        if draft.name not in workspace.state.drafts:
            yield _call("bench.remove", draft.name)


def _replaces_settings(workspace: Workspace, name: str, settings: dict[str, Any]) -> bool:
    """Whether a plain `use` would leave the pack with more than these settings."""
    state = workspace.state
    if state.ported:
        return any(draft.pack == name for draft in state.ported.drafts.values())
    on_disk = packs.on_disk(workspace, state.as_opened()).values()
    return any(pack.name == name and loosened(name, pack.settings, settings) for pack in on_disk)


def _hook(workspace: Workspace, draft: Draft) -> str:
    keywords: dict[str, Any] = {}
    if draft.matcher is not None:
        keywords["matcher"] = draft.matcher
    keywords["name"] = draft.name
    keywords |= _layer_keyword(workspace, draft.layer)
    provider = draft.handler.get("provider")
    if isinstance(provider, Adopted):
        return _provider(provider, keywords)

    for key, value in draft.handler.items():
        if key == "command" or (key == "type" and value == "command"):
            continue
        if keyword.iskeyword(key) or key in _PARAMETERS:
            key += "_"
        keywords[key] = value
    if draft.source is not None:
        return _call("bench.script", draft.event, draft.source, **keywords)
    command = draft.handler.get("command")
    if command is None:
        return _call("bench.add", draft.event, **keywords)
    if draft.files and isinstance(command, str):
        command = command.replace(SCRIPTS, anchored_folder(workspace.runtime))
    return _call("bench.add", draft.event, command, **keywords)


def _provider(provider: Adopted, keywords: dict[str, Any]) -> str:
    try:
        definitions, expression = provider.source()
    except WorkbenchError:
        line = _call("bench.add", _Code(f"{provider.name}(...)"), **keywords)
        return f"{line}  # build it as you did before"
    line = _call("bench.add", _Code(expression), **keywords)
    return f"\n{definitions}\n\n{line}"


def _rules(workspace: Workspace) -> Iterator[str]:
    groups = groupby(workspace.state.rules, lambda rule: (rule.layer, rule.behavior))
    for (layer, behavior), rules in groups:
        texts = [rule.text for rule in rules]
        yield _call("bench.permit", **{behavior: texts}, **_layer_keyword(workspace, layer))


def _layer_keyword(workspace: Workspace, layer: str) -> dict[str, str]:
    return {} if layer == workspace.runtime.default_layer else {"layer": layer}


def _set_aside(workspace: Workspace) -> Iterator[str]:
    """What was removed of the files on disk. It comes first, since a rule may be added again."""
    policy = workspace.state
    for name in [*sorted(policy.removed), *sorted({rule.text for rule in policy.rules_off})]:
        yield _call("bench.remove", name)


def _disabled(workspace: Workspace) -> Iterator[str]:
    policy = workspace.state
    disabled = {hook.name for hook in workspace.load().settings.hooks if not hook.enabled}
    left_out = {draft.name for draft in policy.drafts.values() if _is_left_out(draft)}
    for name in sorted(disabled - left_out):
        yield _call("bench.disable", name)


def _start_up(workspace: Workspace) -> Iterator[str]:
    for name, value in workspace.state.options.items():
        set_by_constructor = (
            name in workspace.runtime.trust_options and value == workspace.state.folder_trusted
        )
        if not set_by_constructor:
            yield f"bench.options[{_literal(name)}] = {_literal(value)}"
    for name, value in workspace.state.env.items():
        yield f"bench.env[{_literal(str(name))}] = {_literal(str(value))}"
    if callable(workspace.state.judge):
        yield "# bench.judge is a function of yours: set it again."
    elif workspace.state.judge is not None:
        yield f"bench.judge = {_literal(list(workspace.state.judge))}"


# Writing Python


def _call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    parts = [_literal(argument) for argument in arguments]
    parts += [f"{key}={_literal(value)}" for key, value in keywords.items()]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= _LINE_WIDTH or "\n" in line:
        return line
    one_per_line = "".join(f"    {part},\n" for part in parts)
    return f"{function}(\n{one_per_line})"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_literal(key)}: {_literal(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, _Code):
        return value
    if isinstance(value, str):
        return _string_literal(value)
    return repr(value)


def _string_literal(text: str) -> str:
    """Text as a person would type it: in double quotes, and a script on lines of its own."""
    if not text.replace("\n", "").replace("\t", "").isprintable():
        return repr(text)
    prefix = "r" if "\\" in text else ""
    quotes = ['"""', "'''"] if "\n" in text else ['"', "'", '"""']
    for quote in quotes:
        mark = quote[0]
        needs_escape = quote in text or text.endswith((mark, "\\")) or f"\\{mark}" in text
        if not needs_escape:
            return f"{prefix}{quote}{text}{quote}"
    return repr(text)
