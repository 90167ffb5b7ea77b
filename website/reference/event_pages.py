"""A page for each event: when it fires, its payload, and every output that it honours."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from website.playground import try_it
from website.reference.markdown import (
    block,
    bullets,
    code,
    codes,
    json_block,
    page,
    prose,
    table,
    unsearched,
)
from website.reference.outputs import NO_EFFECT, Output, output_keys, outputs_of
from website.reference.payloads import Field, payload_fields
from website.reference.probes import probe_event
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import EventSpec

EVIDENCE = {
    "recorded": "recorded from the real runtime",
    "source": "read in its source code, never recorded",
    "documented": "read in the vendor's manual, never recorded",
    "unknown": "little is known",
}
_USES = tomllib.loads(Path(__file__).with_name("uses.toml").read_text("utf-8"))


def slug(spec: EventSpec) -> str:
    """An event's name in addresses. Two that differ only in case would be one file on macOS."""
    name = "".join(filter(str.isalnum, spec.name.lower()))
    return f"{name}-pascal-case" if spec.same_as else name


def event_path(runtime: Runtime, spec: EventSpec) -> str:
    """The path of an event's page, from `runtimes/`."""
    return f"{runtime.name}/{slug(spec)}.md"


def event_page(runtime: Runtime, spec: EventSpec) -> str:
    return page(
        f"---\ntitle: {spec.name} ({runtime.title})\n---",
        f"# {prose(spec.name)} ({runtime.title})",
        f"{_purpose(runtime, spec)} It fires {_when(spec)}.",
        bullets(_facts(runtime, spec)),
        prose(spec.note),
        unsearched(
            f"For a whole settings file and script, see [{runtime.title}](../{runtime.name}.md)."
        ),
        *_payload_and_outputs(runtime, spec),
    )


def _purpose(runtime: Runtime, spec: EventSpec) -> str:
    """What people use an event for, as far as this runtime honours it."""
    spec = runtime.events[spec.same_as or spec.name]
    known = _USES.get(spec.name) or _USES.get(spec.moment or "", {})
    uses = [use for needs, use in known.items() if needs == "always" or needs in spec.says]
    if not uses:
        raise LookupError(f"uses.toml has no use for {spec.name} of {runtime.title}.")
    *others, last = map(prose, uses)
    return f"Use it to {', '.join(others)}, or {last}." if others else f"Use it to {last}."


def _when(spec: EventSpec) -> str:
    """The tables say either "before a tool" or "a turn completes"."""
    starts_a_clause = ("a ", "the ", "someone ", "something ")
    if spec.fires.startswith(starts_a_clause):
        return f"when {prose(spec.fires)}"
    return prose(spec.fires)


def _facts(runtime: Runtime, spec: EventSpec) -> Iterator[str]:
    yield f"**Matcher:** {_matcher_subject(runtime, spec)}."
    yield f"**A block prevents:** {prose(spec.prevents) or 'nothing'}."
    if probe := probe_event(runtime, spec.name):
        yield f"**Exit 2:** {_exit_2(runtime, probe.hook)}."
    if not spec.awaited:
        yield "**Not awaited:** the runtime goes on while its hooks run."
    if spec.handlers:
        yield f"**Handlers:** {codes(spec.handlers)}."
    if spec.timeout:
        yield f"**Default timeout:** {spec.timeout:g} s."
    for other in runtime.events.values():
        if spec.name == other.same_as or other.name == spec.same_as:
            yield f"**Other spelling:** [{other.name}]({slug(other)}.md), with its own payload."
    yield f"**Evidence:** {EVIDENCE[spec.evidence]}."


def _matcher_subject(runtime: Runtime, spec: EventSpec) -> str:
    if spec.on_tools:
        subject = f"[the tool's name](../{runtime.name}.md#tools)"
    elif spec.subject:
        subject = code(spec.subject)
    else:
        return "ignored"
    if spec.subjects:
        return f"tests {subject}, which is one of {codes(spec.subjects)}"
    return f"tests {subject}"


def _exit_2(runtime: Runtime, hook: Hook) -> str:
    def blocks(stderr: str) -> bool:
        return runtime.decode(hook, Result("finished", 2, "", stderr)).decision == "block"

    if not blocks("A reason."):
        return "prevents nothing"
    if not blocks(""):
        return "blocks only with a reason on stderr. A silent exit 2 does not block"
    if runtime.reply_fields:
        return f"blocks, if the entry has {_reply_fields(runtime)}"
    return "blocks"


def _reply_fields(runtime: Runtime) -> str:
    return code(json.dumps(dict(runtime.reply_fields)).strip("{}"))


def _payload_and_outputs(runtime: Runtime, spec: EventSpec) -> Iterator[str]:
    probe = probe_event(runtime, spec.name)
    if probe is None:
        yield "No script runs on this event. A provider's callback gets the SDK's event object."
        return

    yield "## Payload"
    yield "The hook gets one JSON object on stdin:"
    yield unsearched(json_block(probe.payload))
    yield _field_table("Field", payload_fields(runtime, spec.name))

    yield "## Outputs"
    outputs = outputs_of(runtime, spec.name)
    if not outputs:
        yield "Nothing that a hook prints has an effect."
        return
    yield "To say nothing, exit 0 with no output. Each block is a whole answer: use only one."
    if runtime.reply_fields:
        yield f"These are read only if the hook's entry has {_reply_fields(runtime)}."
    yield from (_output(runtime, spec, output) for output in outputs)

    if keys := output_keys(runtime, spec.name):
        yield "## Output keys"
        yield _field_table("Key", keys)
    if unused := NO_EFFECT.get(runtime.name):
        yield f"[Keys without effect](../{runtime.name}.md#keys-without-effect): {codes(unused)}."


def _output(runtime: Runtime, spec: EventSpec, output: Output) -> str:
    scripts = [
        page(block(shape.script, "sh", copy=True), try_it.output_link(runtime, spec.name, shape))
        for shape in output.shapes
    ]
    return page(f"### {output.title}", prose(output.text), "\n\nOr:\n\n".join(scripts))


def _field_table(kind: str, fields: Sequence[Field]) -> str:
    if not fields:
        return ""
    rows = []
    for field in fields:
        link = f"[{code(field.name)}](../../reference/fields.md#{field.name})"
        optional = ", optional" if field.optional else ""
        rows.append((link, field.type + optional, prose(field.meaning)))
    return f'<div class="fields" markdown>\n\n{table((kind, "Type", "Meaning"), rows)}\n\n</div>'
