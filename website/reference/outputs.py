"""The outputs that each event honours: those shapes of `outputs.toml` that its decoder acts on."""

import json
import shlex
import subprocess
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from website.reference.payloads import Field, described
from website.reference.probes import PROJECT, probe_event
from workbench import bash
from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime

_DATA = tomllib.loads(Path(__file__).with_name("outputs.toml").read_text("utf-8"))
EFFECTS: list[dict[str, Any]] = _DATA["effect"]
KEYS: dict[str, Field] = {name: described(name, text) for name, text in _DATA["keys"].items()}
NO_EFFECT: dict[str, dict[str, str]] = _DATA["no_effect"]

_HOLDERS = ("hookSpecificOutput", "decision", "modifiedResult", "toolConfig")
"""The keys whose value has keys of the protocol. Other objects are the user's own data."""


class Shape(NamedTuple):
    """A whole script that gives one answer, and the keys of the JSON that it prints."""

    script: str
    keys: tuple[str, ...] = ()


class Output(NamedTuple):
    """One thing that a hook can do at an event, and each way to do it."""

    effect: str
    title: str
    text: str
    shapes: list[Shape]


@cache
def outputs_of(runtime: Runtime, event: str) -> list[Output]:
    probe = probe_event(runtime, event)
    if probe is None:
        return []
    names = {
        "event": hook_event_name(runtime, event),
        "prevents": runtime.events[event].prevents,
        "input": json.dumps(runtime.native(bash("npm test -- --bail"), Path(PROJECT)).input),
    }
    outputs = []
    shown_keys: set[str] = set()
    for effect in EFFECTS:
        shapes = []
        for entry in effect["shapes"]:
            if runtime.name not in entry.get("on", [runtime.name]):
                continue
            if entry.get("unless") in shown_keys:
                continue
            shape = _shape(entry, names)
            answer = runtime.decode(probe.hook, run_script(shape.script))
            if effect["name"] in effects_of(answer) and not (answer.discarded or answer.failure):
                shapes.append(shape)
                shown_keys.update(shape.keys)
        if shapes:
            title = Template(effect["title"]).substitute(names)
            text = f"{effect.get('text', '')} {effect.get('notes', {}).get(runtime.name, '')}"
            outputs.append(Output(effect["name"], title, text.strip(), shapes))
    return outputs


def hook_event_name(runtime: Runtime, event: str) -> str:
    """Cursor reads Claude Code's shapes only under Claude Code's name for the event."""
    return getattr(runtime.events[event], "claude_name", "") or event


def output_keys(runtime: Runtime, event: str) -> list[Field]:
    """The keys of all the shapes that an event honours."""
    shapes = [shape for output in outputs_of(runtime, event) for shape in output.shapes]
    return [KEYS[key] for key in dict.fromkeys(key for shape in shapes for key in shape.keys)]


def effects_of(answer: Answer) -> set[str]:
    """What an answer does, by the names that `outputs.toml` uses."""
    effects = answer.to_dict().keys() & {"context", "notices", "rewrite", "output", "halt"}
    # A shape that ends the whole turn must not be offered as a way to block one call.
    if answer.decision and answer.halt is None:
        effects.add(answer.decision)
    return effects | answer.extra.keys()


def _shape(entry: dict[str, Any], names: dict[str, str]) -> Shape:
    if "script" in entry:
        return Shape(entry["script"])
    value = json.loads(Template(entry["json"]).substitute(names))
    text = json.dumps(value)
    if len(text) > 60:
        text = json.dumps(value, indent=2)
    return Shape(f"echo {shlex.quote(text)}", tuple(_keys(value)))


def _keys(value: dict[str, Any]) -> Iterator[str]:
    for key, inner in value.items():
        yield key
        if key in _HOLDERS and isinstance(inner, dict):
            yield from _keys(inner)


@cache
def run_script(script: str) -> Result:
    """Run a script exactly as the page offers it."""
    done = subprocess.run(["/bin/sh", "-c", script], capture_output=True, text=True, check=False)
    return Result("finished", done.returncode, done.stdout, done.stderr)
