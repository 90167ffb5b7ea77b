"""Scenario files: a runtime, its folders and options, and a conversation."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.steps import (
    ANSWERS,
    Batch,
    Call,
    Event,
    Prompt,
    Say,
    Step,
    bash,
    edit,
    read,
    write,
)
from workbench.errors import WorkbenchError, unknown
from workbench.formats.documents import Node, read_document
from workbench.workspace import Workspace, existing_folder, opening
from workbench.workspace.options import check_option
from workbench.workspace.state import BenchState, Locations, Sandbox

BENCH_KEYS = ("runtime", "project", "home", "managed", "as_me", "expose", "env", "options", "judge")

_SCRIPTED = ("output", "error", "answer", "cwd")
"""The keys that script where a call is made, and what follows it."""

_STEP_KEYS = {
    "prompt": (),
    "say": (),
    "batch": (),
    "event": ("input",),
    "tool": ("input", "steps", *_SCRIPTED),
    "bash": _SCRIPTED,
    "read": _SCRIPTED,
    "write": ("content", *_SCRIPTED),
    "edit": ("old", "new", *_SCRIPTED),
}
"""The key that names each kind of step, and the keys that may stand beside it."""

_NEUTRAL_CALLS: dict[str, Callable[..., Call]] = {
    "bash": bash,
    "read": read,
    "write": write,
    "edit": edit,
}


def read_scenario(path: Path, sandbox: Sandbox) -> tuple[Workspace, list[Step]]:
    document = read_document(path)
    for key, node in document.fields().items():
        if key.startswith("must_"):
            raise node.error('belongs in a suite, for `workbench test`. A scenario has "steps".')
    fields = document.fields((*BENCH_KEYS, "terminal", "steps"))
    terminal = "terminal" in fields and fields["terminal"].expect(bool)
    runtime = _only_runtime(fields.get("runtime"), project_in(fields, path.parent))
    workspace = Workspace(bench_from(fields, path.parent, runtime, sandbox, terminal=terminal))
    if "steps" not in fields:
        raise document.error('has no "steps".')
    return workspace, [step_from(node, workspace.runtime) for node in fields["steps"].items()]


# The bench


def project_in(fields: dict[str, Node], base: Path) -> Path:
    """The project that a file names. `base` is the folder that holds the file."""
    return _folder(fields, "project", base) or base.resolve()


def bench_from(
    fields: dict[str, Node], base: Path, runtime: Runtime, sandbox: Sandbox, *, terminal: bool
) -> BenchState:
    """The bench that a file's `BENCH_KEYS` describe, on this runtime."""
    locations = Locations(project_in(fields, base), sandbox=sandbox)
    state = opening.open_project(runtime, locations, trusted=None)
    state.terminal = terminal
    apply_keys(state, fields, base)
    return state


def apply_keys(state: BenchState, fields: dict[str, Node], base: Path) -> None:
    """Set how the runtime is started: all of `BENCH_KEYS` but the runtime and the project."""
    state.locations = state.locations._replace(
        home=_folder(fields, "home", base) or state.locations.home,
        managed=_folder(fields, "managed", base) or state.locations.managed,
    )
    if "options" in fields:
        _set_options(state, fields["options"], base)
    if "env" in fields:
        _set_variables(state, fields["env"])
    if "as_me" in fields and fields["as_me"].expect(bool):
        opening.add_own_setup(state)
    if "expose" in fields:
        _expose(state, fields["expose"], base)
    if "judge" in fields:
        state.judge = fields["judge"].expect(list)


def _folder(fields: dict[str, Node], role: str, base: Path) -> Path | None:
    if role not in fields:
        return None
    node = fields[role]
    text = node.expect(str)
    try:
        return existing_folder(base / os.path.expanduser(text), role)
    except (WorkbenchError, ValueError) as error:
        raise node.error(str(error)) from None


def _expose(state: BenchState, paths: Node, base: Path) -> None:
    for node in paths.items():
        text = node.expect(str)
        try:
            opening.expose(state, base / os.path.expanduser(text))
        except (WorkbenchError, ValueError) as error:
            raise node.error(str(error)) from None


def _only_runtime(node: Node | None, project: Path) -> Runtime:
    if node is not None:
        return runtimes.get(node.value, node.place)
    try:
        return runtimes.detect(project)
    except WorkbenchError as error:
        message = str(error).replace("runtime= or --runtime", 'the key "runtime"')
        raise WorkbenchError(message) from None


def _set_options(state: BenchState, options: Node, base: Path) -> None:
    for name, node in options.fields().items():
        value = node.value
        try:
            check_option(state.runtime, name, value)
        except WorkbenchError as error:
            raise node.error(str(error)) from None
        if name in state.runtime.path_options:
            value = [str(base.resolve() / entry) for entry in value]
        state.options[name] = value


def _set_variables(state: BenchState, env: Node) -> None:
    for name, node in env.fields().items():
        # YAML reads `DEBUG: 1` and `CI: true` as a number and a boolean.
        value = json.dumps(node.value) if isinstance(node.value, int) else node.expect(str)
        if "=" in name or "\0" in name + value:
            raise node.error("a variable has no `=` in its name, and no NUL character.")
        state.env[name] = value


# Steps


def step_from(node: Node, runtime: Runtime) -> Step:
    """Read one step. A string is a shell command."""
    if not isinstance(node.value, dict):
        return bash(node.expect(str))
    kind = _kind_of_step(node)
    fields = node.fields((kind, *_STEP_KEYS[kind]))
    if kind == "batch":
        return _batch(node.child(kind), runtime)
    text = node.child(kind).expect(str)
    if kind == "prompt":
        return Prompt(text)
    if kind == "say":
        return Say(text)
    if kind == "event":
        event_fields = _input(fields)
        runtime.event(text, fields[kind].place)
        return Event(text, event_fields)
    return _call(kind, text, fields, runtime)


def _kind_of_step(node: Node) -> str:
    kinds: list[str] = [key for key in node.value if key in _STEP_KEYS]
    if len(kinds) > 1:
        raise node.error(f"is both {kinds[0]!r} and {kinds[1]!r}; make them two steps.")
    if kinds:
        return kinds[0]
    known = {key for keys in _STEP_KEYS.values() for key in keys}
    name = next((str(key) for key in node.value if key not in known), "")
    if not name:
        raise node.error(f"says no kind of step. Add one of: {', '.join(_STEP_KEYS)}.")
    if " " in name:
        raise node.error(
            f"YAML reads {name!r} as a key, since ': ' follows it. Put the whole command in quotes."
        )
    raise unknown("kind of step", name, _STEP_KEYS, node.place)


def _input(fields: dict[str, Node]) -> dict[str, Any]:
    if "input" not in fields:
        return {}
    return {str(key): value for key, value in fields["input"].expect(dict).items()}


def _call(kind: str, text: str, fields: dict[str, Node], runtime: Runtime) -> Call:
    if kind == "tool":
        call = Call(text, _input(fields))
    else:
        keys = [key for key in fields if key != kind and key not in _SCRIPTED]
        call = _NEUTRAL_CALLS[kind](text, **{key: fields[key].expect(str) for key in keys})

    scripted: dict[str, Any] = {key: fields[key].expect(str) for key in _SCRIPTED if key in fields}
    if "answer" in scripted and scripted["answer"] not in ANSWERS:
        raise unknown("answer", scripted["answer"], ANSWERS, fields["answer"].place)
    if "steps" in fields:
        steps = tuple(step_from(node, runtime) for node in fields["steps"].items())
        if any(isinstance(step, Prompt) for step in steps):
            raise fields["steps"].error(
                "a subagent takes no prompt step; its prompt is in the call's input."
            )
        scripted["steps"] = steps
    return replace(call, **scripted)


def _batch(node: Node, runtime: Runtime) -> Batch:
    calls = []
    for item in node.items():
        step = step_from(item, runtime)
        if not isinstance(step, Call):
            raise item.error("a batch holds only tool calls.")
        calls.append(step)
    if not calls:
        raise node.error("a batch needs at least one call.")
    return Batch(tuple(calls))


def written(step: Step) -> str | dict[str, Any]:
    """The reverse of `step_from`. Whatever has its default value is left out."""
    if isinstance(step, Prompt):
        return {"prompt": step.text}
    if isinstance(step, Say):
        return {"say": step.text}
    if isinstance(step, Batch):
        return {"batch": [written(call) for call in step.calls]}
    if isinstance(step, Event):
        if step.fields:
            return {"event": step.name, "input": step.fields}
        return {"event": step.name}

    fields: dict[str, Any]
    if step.neutral:
        defaults = _NEUTRAL_CALLS[step.tool](step.subject).input
        fields = {step.tool: step.subject}
        fields |= {key: value for key, value in step.input.items() if value != defaults[key]}
    else:
        fields = {"tool": step.tool}
        if step.input:
            fields["input"] = step.input
        if step.steps:
            fields["steps"] = [written(inner) for inner in step.steps]
    for key in _SCRIPTED:
        if getattr(step, key) != getattr(Call, key):
            fields[key] = getattr(step, key)
    if list(fields) == ["bash"]:
        return step.subject
    return fields
