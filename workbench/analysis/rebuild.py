"""The Python that rebuilds a bench, in the public API alone."""

import keyword
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from workbench import packs
from workbench.errors import WorkbenchError
from workbench.export.carrying import files_in_use
from workbench.runtimes.strands.adopted import Adopted
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft, anchored_folder

_WIDTH = 100
_PARAMETERS = ("event", "source", "matcher", "name", "layer")


class _Code(str):
    """Text that is Python already."""


def python_of(workspace: Workspace) -> str:
    lines = [
        f"bench = {_creation(workspace)}",
        *_files(workspace),
        *_hooks(workspace),
        *_rules(workspace),
        *_switches(workspace),
        *_start_up(workspace),
    ]
    return "from workbench import Workbench\n\n" + "\n".join(lines) + "\n"


def _creation(workspace: Workspace) -> str:
    project, home, managed, sandbox, _ = workspace.locations
    trust = {"trusted": False} if workspace.trusted is False else {}
    if project is None:
        return _call("Workbench", workspace.runtime.name, **trust)
    folders = {
        role: str(folder) for role, folder in (("home", home), ("managed", managed)) if folder
    }
    chosen = {"runtime": workspace.runtime.name, **folders} | (
        {} if sandbox is True else {"sandbox": sandbox}
    )
    return _call("Workbench.load", str(project), **chosen, **trust)


def _files(workspace: Workspace) -> Iterator[str]:
    """What the policy needs in a scratch project, and the files of ported hooks."""
    if workspace.locations.project:
        return
    files = {
        name: (workspace.project / name).read_bytes().decode(errors="replace")
        for name in files_in_use(workspace)
    }
    for draft in workspace.policy.drafts.values():
        if draft.source is None and not (draft.pack or draft.foreign):
            files |= {
                f"{workspace.runtime.script_folder}/{name}": text
                for name, text in draft.files.items()
            }
    for name, text in files.items():
        yield f"bench.files({{{_literal(name)}: {_literal(text)}}})"


def _hooks(workspace: Workspace) -> Iterator[str]:
    yield from (
        _call("bench.use", f"{workspace.runtime.name}:{name}") for name in workspace.policy.packs
    )
    used = dict(workspace.policy.used)
    for draft in workspace.policy.drafts.values():
        if draft.foreign:
            yield f"# {draft.name!r} was ported from disk, and is left out. Export it, and load that."
        elif not draft.pack:
            yield _hook(workspace, draft)
        elif (settings := used.pop(draft.pack, None)) is not None:
            yield _call("bench.use", draft.pack, **settings)
            whole, _ = packs.drafts_for(workspace.runtime, packs.PACKS[draft.pack], settings)
            yield from (
                _call("bench.remove", part.name)
                for part in whole
                if part.name not in workspace.policy.drafts
            )


def _hook(workspace: Workspace, draft: Draft) -> str:
    where: dict[str, Any] = {} if draft.matcher is None else {"matcher": draft.matcher}
    where |= {"name": draft.name} | (
        {} if draft.layer == next(iter(workspace.runtime.layers)) else {"layer": draft.layer}
    )
    if isinstance(provider := draft.handler.get("provider"), Adopted):
        return _provider(provider, where)
    fields = {
        key: value for key, value in draft.handler.items() if (key, value) != ("type", "command")
    }
    command = fields.pop("command", None)
    fields = {
        key + "_" * (keyword.iskeyword(key) or key in _PARAMETERS): value
        for key, value in fields.items()
    }
    if draft.source is not None:
        return _call("bench.script", draft.event, draft.source, **where, **fields)
    if draft.files and isinstance(command, str):
        command = command.replace(SCRIPTS, anchored_folder(workspace.runtime))
    return _call(
        "bench.add", draft.event, *([] if command is None else [command]), **where, **fields
    )


def _provider(provider: Adopted, where: dict[str, Any]) -> str:
    try:
        definitions, expression = provider.source()
    except WorkbenchError:
        return (
            _call("bench.add", _Code(f"{provider.name}(...)"), **where)
            + "  # build it as you did before"
        )
    return f"\n{definitions}\n\n{_call('bench.add', _Code(expression), **where)}"


def _rules(workspace: Workspace) -> Iterator[str]:
    for (layer, behavior), rules in groupby(
        workspace.policy.rules, lambda rule: (rule.layer, rule.behavior)
    ):
        where = {} if layer == next(iter(workspace.runtime.layers)) else {"layer": layer}
        yield _call("bench.permit", **{behavior: [rule.text for rule in rules]}, **where)


def _switches(workspace: Workspace) -> Iterator[str]:
    policy = workspace.policy
    names = {hook.name for hook in workspace.load().settings.hooks if not hook.enabled}
    yield from (_call("bench.remove", name) for name in sorted(policy.removed))
    left_out = {draft.name for draft in policy.drafts.values() if draft.foreign}
    yield from (_call("bench.disable", name) for name in sorted(names - left_out))


def _start_up(workspace: Workspace) -> Iterator[str]:
    for name, value in workspace.options.given.items():
        if name not in workspace.runtime.trust_options or value != workspace.trusted:
            yield f"bench.options[{_literal(name)}] = {_literal(value)}"
    yield from (
        f"bench.env[{_literal(str(name))}] = {_literal(str(value))}"
        for name, value in workspace.env.items()
    )
    if callable(workspace.judge):
        yield "# bench.judge is a function of yours: set it again."
    elif workspace.judge is not None:
        yield f"bench.judge = {_literal(list(workspace.judge))}"


def _call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    parts = [
        *map(_literal, arguments),
        *(f"{key}={_literal(value)}" for key, value in keywords.items()),
    ]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= _WIDTH or "\n" in line:
        return line
    return f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def _literal(value: Any) -> str:
    """A value as a person would type it: in double quotes, and a script on lines of its own."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
            + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, _Code):
        return value
    if not isinstance(value, str) or not value.replace("\n", "").replace("\t", "").isprintable():
        return repr(value)
    raw = "r" if "\\" in value else ""
    for quote in ('"""', "'''") if "\n" in value else ('"', "'", '"""'):
        if (
            quote not in value
            and not value.endswith((quote[0], "\\"))
            and "\\" + quote[0] not in value
        ):
            return f"{raw}{quote}{value}{quote}"
    return repr(value)
