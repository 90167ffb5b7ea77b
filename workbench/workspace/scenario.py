"""Scenario files: a runtime, its folders and options, and a conversation."""

import json
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.engine import steps as make
from workbench.engine.runtime import Runtime
from workbench.engine.steps import ANSWERS, Batch, Call, Event, Step
from workbench.errors import WorkbenchError, unknown
from workbench.formats.documents import Node, read_document
from workbench.workspace import Locations, Sandbox, Workspace, existing_folder
from workbench.workspace.options import check_option

BENCH_KEYS = ("runtime", "project", "home", "managed", "env", "options", "judge")
_FOLLOWING = ("output", "error", "answer")
_STEP_KEYS = {
    "prompt": (),
    "say": (),
    "batch": (),
    "event": ("input",),
    "tool": ("input", "steps", *_FOLLOWING),
    "bash": _FOLLOWING,
    "read": _FOLLOWING,
    "write": ("content", *_FOLLOWING),
    "edit": ("old", "new", *_FOLLOWING),
}


def read_scenario(path: Path, sandbox: Sandbox) -> tuple[Workspace, list[Step]]:
    document = read_document(path)
    if key := next((key for key in document.fields() if key.startswith("must_")), None):
        raise document.child(key).error(
            'belongs in a suite, for `workbench test`. A scenario has "steps".'
        )
    fields = document.fields((*BENCH_KEYS, "steps"))
    workspace = workspace_from(fields, path.parent, sandbox, trusted=None)
    if "steps" not in fields:
        raise document.error('has no "steps".')
    return workspace, [step_from(node, workspace.runtime) for node in fields["steps"].items()]


def workspace_from(
    fields: dict[str, Node], base: Path, sandbox: Sandbox, trusted: bool | None
) -> Workspace:
    """The bench that a file's `BENCH_KEYS` describe. Folders are relative to `base`, the default project."""
    folders = {
        role: _folder(fields[role], role, base)
        for role in ("project", "home", "managed")
        if role in fields
    }
    project = folders.get("project") or base.resolve()
    runtime = _runtime(fields["runtime"]) if "runtime" in fields else _detected(project)
    workspace = Workspace(
        runtime, Locations(project, folders.get("home"), folders.get("managed"), sandbox), trusted
    )
    for name, node in fields["options"].fields().items() if "options" in fields else ():
        try:
            check_option(runtime, name, node.value)
        except WorkbenchError as error:
            raise node.error(str(error)) from None
        paths = name in runtime.path_options
        workspace.options[name] = (
            [str(base.resolve() / entry) for entry in node.value] if paths else node.value
        )
    for name, node in fields["env"].fields().items() if "env" in fields else ():
        workspace.env[name] = (
            json.dumps(node.value) if isinstance(node.value, int) else node.expect(str)
        )
        if "=" in name or "\0" in name + workspace.env[name]:
            raise node.error("a variable has no `=` in its name, and no NUL character.")
    workspace.judge = fields["judge"].expect(list) if "judge" in fields else None
    return workspace


def step_from(node: Node, runtime: Runtime) -> Step:
    """One step. A string is a shell command."""
    if not isinstance(node.value, dict):
        return make.bash(node.expect(str))
    kinds = [key for key in node.value if key in _STEP_KEYS]
    if len(kinds) > 1:
        raise node.error(f"is both {kinds[0]!r} and {kinds[1]!r}; make them two steps.")
    if not kinds:
        beside = {key for keys in _STEP_KEYS.values() for key in keys}
        name = next((str(key) for key in node.value if key not in beside), "")
        if not name:
            raise node.error(f"says no kind of step. Add one of: {', '.join(_STEP_KEYS)}.")
        if " " in name:
            raise node.error(
                f"YAML reads {name!r} as a key, since ': ' follows it. Put the whole command in quotes."
            )
        raise unknown("kind of step", name, _STEP_KEYS, node.place)
    kind = kinds[0]
    fields = node.fields((kind, *_STEP_KEYS[kind]))
    if kind == "batch":
        return _batch(node.child(kind), runtime)
    text = node.child(kind).expect(str)
    if kind in ("prompt", "say"):
        return make.prompt(text) if kind == "prompt" else make.say(text)
    given = (
        {str(key): value for key, value in fields["input"].expect(dict).items()}
        if "input" in fields
        else {}
    )
    if kind == "event":
        if text not in runtime.events:
            runtime.event(text, fields[kind].place)
        return Event(text, given)
    return _call(kind, text, given, fields, runtime)


def _call(
    kind: str, text: str, given: dict[str, Any], fields: dict[str, Node], runtime: Runtime
) -> Call:
    texts = {
        key: node.expect(str) for key, node in fields.items() if key not in (kind, "input", "steps")
    }
    following = {key: texts.pop(key) for key in _FOLLOWING if key in texts}
    if following.get("answer", "deny") not in ANSWERS:
        raise unknown("answer", following["answer"], ANSWERS, fields["answer"].place)
    call: Call = Call(text, given) if kind == "tool" else getattr(make, kind)(text, **texts)
    steps = (
        [step_from(node, runtime) for node in fields["steps"].items()] if "steps" in fields else []
    )
    if any(isinstance(step, make.Prompt) for step in steps):
        raise fields["steps"].error(
            "a subagent takes no prompt step; its prompt is in the call's input."
        )
    return call.replace(steps=tuple(steps), **following)


def _batch(node: Node, runtime: Runtime) -> Batch:
    calls = []
    for item in node.items():
        if not isinstance(step := step_from(item, runtime), Call):
            raise item.error("a batch holds only tool calls.")
        calls.append(step)
    if not calls:
        raise node.error("a batch needs at least one call.")
    return Batch(tuple(calls))


def written(step: Step) -> str | dict[str, Any]:
    """The reverse of `step_from`."""
    if isinstance(step, Batch):
        return {"batch": [*map(written, step.calls)]}
    if isinstance(step, Event):
        return {"event": step.name} | ({"input": step.fields} if step.fields else {})
    if not isinstance(step, Call):
        return {"prompt" if isinstance(step, make.Prompt) else "say": step.text}
    following = {
        key: value for key in _FOLLOWING if (value := getattr(step, key)) != getattr(Call, key)
    }
    if not step.neutral:
        own = {"input": step.input, "steps": [*map(written, step.steps)]}
        return {"tool": step.tool} | {key: value for key, value in own.items() if value} | following
    (_, subject), *rest = step.input.items()
    usual = getattr(make, step.tool)(subject).input
    fields = (
        {step.tool: subject}
        | {key: value for key, value in rest if value != usual[key]}
        | following
    )
    return str(subject) if [*fields] == ["bash"] else fields


def _runtime(node: Node) -> Runtime:
    return runtimes.get(node.value, "" if node.value in runtimes.NAMES else node.place)


def _detected(project: Path) -> Runtime:
    try:
        return runtimes.detect(project)
    except WorkbenchError as error:
        raise WorkbenchError(
            str(error).replace("runtime= or --runtime", 'the key "runtime"')
        ) from None


def _folder(node: Node, role: str, base: Path) -> Path:
    path = Path(node.expect(str))
    try:
        return existing_folder(path if node.value.startswith("~") else base / path, role)
    except (WorkbenchError, ValueError, OSError) as error:
        raise node.error(str(error)) from None
