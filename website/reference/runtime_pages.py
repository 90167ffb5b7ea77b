"""A page for each runtime, and one across them all."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from website.reference import probes
from website.reference.markdown import (
    block,
    bullets,
    code,
    codes,
    folded,
    json_block,
    page,
    prose,
    table,
)
from workbench.engine.runtime import Runtime
from workbench.engine.tables import EventSpec, Moment
from workbench.formats.schema import FieldSpec
from workbench.views.summary import imitated

EVIDENCE = {
    "recorded": "recorded from the real runtime",
    "source": "read in its source code, never recorded",
    "documented": "read in the vendor's manual, never recorded",
    "unknown": "little is known",
}
_OUR_PROTOCOL = (
    "{} has callbacks, not scripts. What is said here of commands and exit codes holds for the "
    "provider that the workbench exports, which calls them."
)
_INTENTS = {
    "block": "block",
    "ask": "ask the user",
    "allow": "allow",
    "pass": "say nothing",
    "context": "tell the model",
    "rewrite": "rewrite the input",
}


def runtime_page(runtime: Runtime) -> str:
    guard_event = code(runtime.moments["before_tool"].name)
    layers = [
        (code(name), code(layer.install_at or layer.file)) for name, layer in runtime.layers.items()
    ]
    variables = [(code(name), prose(holds)) for name, holds in runtime.variables.items()]
    return page(
        f"# {runtime.title}",
        *_introduction(runtime),
        "## Events",
        table(("Event", "Fires", "A block prevents"), map(_event_row, runtime.events.values())),
        "## Exit codes and timeouts",
        f"A shell command, with one guard on {guard_event} that ends like this:",
        table(("The guard", "The call"), probes.endings(runtime).items()),
        f"Timeout: {_timeout(runtime)}. Commands run in {code(' '.join(runtime.shell))}.",
        "## Settings and trust",
        "Where the hooks of each `layer=` belong:",
        table(("Layer", "File"), layers),
        prose(runtime.trust),
        "## Handlers",
        table(("Field", "Of type", "Meaning"), _handler_fields(runtime)),
        _section("Variables", ("Variable", "Holds"), variables),
        _section("Tools", ("Tool", "Stands for", "Input"), _tools(runtime)),
        _other_tools(runtime),
        _section("Built-in packs", ("Pack", "Does"), _packs(runtime)),
        _section("Options", ("In `bench.options`", "Meaning"), _options(runtime)),
        "## Known differences",
        bullets(map(prose, runtime.differences)),
        "## Each event",
        *(_event(runtime, spec) for spec in runtime.events.values()),
    )


def overview(runtimes: Sequence[Runtime]) -> str:
    def rows(columns: Callable[[Runtime], Sequence[str]]) -> list[Sequence[str]]:
        return [
            (f"[{runtime.title}]({runtime.name}.md)", *columns(runtime)) for runtime in runtimes
        ]

    def facts(runtime: Runtime) -> list[str]:
        return [
            prose(runtime.release),
            EVIDENCE[runtime.evidence],
            str(len(runtime.events)),
            codes(runtime.handlers),
            _timeout(runtime),
        ]

    def answers(runtime: Runtime) -> list[str]:
        says = runtime.moments["before_tool"].says
        return [
            "yes" if intent in says else "no" for intent in ("ask", "allow", "rewrite", "context")
        ]

    def tools(runtime: Runtime) -> list[str]:
        specs = map(runtime.actions.get, ("bash", "read", "write", "edit"))
        return [code(spec.seen_as or spec.name) if spec else "the shell" for spec in specs]

    def names(moment: Moment) -> str:
        users: dict[str, list[str]] = {}
        for runtime in runtimes:
            if moment in runtime.moments:
                users.setdefault(runtime.moments[moment].name, []).append(runtime.title)
        return "<br>".join(f"{code(name)} {', '.join(titles)}" for name, titles in users.items())

    return page(
        "---\nhide: [toc]\n---\n# All eight runtimes",
        "These tables come from the engine: from its own tables, and from firing hooks while "
        "this page was built.",
        table(("Runtime", "Release", "Evidence", "Events", "Handlers", "Timeout"), rows(facts)),
        "## Exit codes and timeouts",
        "What becomes of a shell command whose one guard, with default settings, ends like this:",
        table(
            ("Runtime", *probes.ENDINGS),
            rows(lambda runtime: list(probes.endings(runtime).values())),
        ),
        *(_OUR_PROTOCOL.format(runtime.title) for runtime in runtimes if not runtime.imitated),
        "## What a guard can say besides block",
        table(
            ("Runtime", "ask the user", "allow", "rewrite the input", "tell the model"),
            rows(answers),
        ),
        "## The tools, as hooks see them",
        table(("Runtime", "`bash()`", "`read()`", "`write()`", "`edit()`"), rows(tools)),
        "## Event names in each runtime",
        table(
            ("Moment", "Events"),
            ((moment.replace("_", " "), names(moment)) for moment in get_args(Moment)),
        ),
    )


def _introduction(runtime: Runtime) -> list[str]:
    constructor = code(f"Workbench({json.dumps(runtime.name)})")
    about = prose(imitated(runtime.about))
    blocks = [f"{constructor}. {about} An event that has other evidence says so."]
    if runtime.evidence != "recorded":
        blocks.append('!!! warning "Never recorded"')
        blocks.append(f"    Nothing on this page was seen on the real {runtime.title}.")
    if not runtime.imitated:
        blocks.append(_OUR_PROTOCOL.format(runtime.title))
    return blocks


def _section(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    return f"## {title}\n\n{table(head, rows)}"


def _timeout(runtime: Runtime) -> str:
    default = f"{runtime.timeout:g} s" if runtime.timeout else "none"
    if not runtime.timeout_field:
        return f"{default}, fixed"
    unit = "seconds" if runtime.timeout_unit == 1 else "**milliseconds**"
    return f"{default}, or {code(runtime.timeout_field)} in {unit}"


def _meaning(spec: FieldSpec) -> str:
    sentences = [prose(spec.meaning)]
    if spec.required:
        sentences.append("Required.")
    if spec.choices:
        sentences.append(f"One of {codes(spec.choices)}.")
    if spec.default is not None:
        sentences.append(f"Default: {code(json.dumps(spec.default))}.")
    return " ".join(sentences)


def _handler_fields(runtime: Runtime) -> list[Sequence[str]]:
    """One row for a field that means the same in several types of handler."""
    types_of: dict[tuple[str, str], list[str]] = {}
    for handler_type, fields in runtime.handlers.items():
        for name, spec in fields.items():
            types_of.setdefault((name, _meaning(spec)), []).append(handler_type)
    rows: list[Sequence[str]] = []
    for (name, meaning), types in types_of.items():
        if len(types) > 1 and len(types) == len(runtime.handlers):
            rows.append((code(name), "all", meaning))
        else:
            rows.append((code(name), codes(types), meaning))
    return rows


def _options(runtime: Runtime) -> list[Sequence[str]]:
    return [(code(name), _meaning(spec)) for name, spec in runtime.options.items()]


def _tools(runtime: Runtime) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    for spec in runtime.tools.values():
        if not spec.example:
            continue
        name = code(spec.name)
        if spec.seen_as:
            name += f" (hooks see {code(spec.seen_as)})"
        action: str = spec.action or ""
        if action and action != "agent":
            action = code(f"{action}()")
        rows.append((name, action, codes(dict.fromkeys([*spec.example, *spec.optional]))))
    return rows


def _other_tools(runtime: Runtime) -> str:
    names = [name for name, spec in runtime.tools.items() if not spec.example]
    if not names:
        return ""
    return f"The input of these is passed on as it is: {codes(names)}."


def _packs(runtime: Runtime) -> list[Sequence[str]]:
    return [(code(f"{runtime.name}:{name}"), prose(does)) for name, does in runtime.packs.items()]


def _anchor(spec: EventSpec) -> str:
    return "event-" + "".join(filter(str.isalnum, spec.name.lower()))


def _event_row(spec: EventSpec) -> Sequence[str]:
    return (
        f"[{prose(spec.name)}](#{_anchor(spec)})",
        prose(spec.fires),
        prose(spec.prevents) or "nothing",
    )


def _event(runtime: Runtime, spec: EventSpec) -> str:
    probe = probes.probe_event(runtime, spec)
    blocks = [
        f"### {prose(spec.name)} {{#{_anchor(spec)}}}",
        " ".join(_event_facts(runtime, spec, probe.exit_2_blocks)),
    ]
    replies = [
        f"# {_INTENTS[intent]}\n{probes.shell_of(reply)}" for intent, reply in spec.says.items()
    ]
    if replies:
        blocks.append(block("\n".join(replies), "sh"))
    payload = json_block(json.loads(probe.payload))
    if spec.optional:
        payload += f"\n\nOptional fields: {codes(spec.optional)}."
    return page(*blocks, folded("Payload", payload))


def _event_facts(runtime: Runtime, spec: EventSpec, exit_2_blocks: bool | None) -> Iterator[str]:
    yield f"Fires {prose(spec.fires)}."
    yield _matcher_fact(spec)
    if exit_2_blocks:
        yield f"Exit 2 prevents {prose(spec.prevents)}."
    elif exit_2_blocks is not None:
        yield "Exit 2 prevents nothing."
    if runtime.reply_fields and spec.says:
        yield f"Replies are read only with {code(json.dumps(dict(runtime.reply_fields)))}."
    if spec.stdout_to_model:
        yield "Plain stdout reaches the model."
    if not spec.awaited:
        yield "The runtime does not wait for its hooks."
    if spec.handlers:
        yield f"Handlers: {codes(spec.handlers)}."
    if spec.timeout:
        yield f"Default timeout: {spec.timeout:g} s."
    if spec.evidence != runtime.evidence:
        yield f"**Evidence: {EVIDENCE[spec.evidence]}.**"
    if spec.note:
        yield prose(spec.note)


def _matcher_fact(spec: EventSpec) -> str:
    if spec.on_tools:
        subject = "the tool's name"
    elif spec.subject:
        subject = code(spec.subject)
    else:
        return "Matchers are ignored."
    if spec.subjects:
        return f"Matchers test {subject}: {codes(spec.subjects)}."
    return f"Matchers test {subject}."
