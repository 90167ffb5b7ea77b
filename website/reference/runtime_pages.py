"""A page for each runtime, and one across them all."""

import json
from collections.abc import Callable, Sequence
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
    "{} has callbacks, not scripts. What is said here of commands and exit codes holds for the provider that the "
    "workbench exports, which calls them."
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
    unrecorded = f'!!! warning "Never recorded"\n\n    Nothing on this page was seen on the real {runtime.title}.'
    others = [name for name, spec in runtime.tools.items() if not spec.example]
    return page(
        f"# {runtime.title}",
        f"{code(f'Workbench({json.dumps(runtime.name)})')}. {prose(imitated(runtime.about))} "
        "An event that has other evidence says so.",
        unrecorded * (runtime.evidence != "recorded"),
        "" if runtime.imitated else _OUR_PROTOCOL.format(runtime.title),
        "## Events",
        table(("Event", "Fires", "A block prevents"), map(_event_row, runtime.events.values())),
        "## Exit codes and timeouts",
        f"A shell command, with one guard on {code(runtime.moments['before_tool'].name)} that ends like this:",
        table(("The guard", "The call"), probes.endings(runtime).items()),
        f"Timeout: {_timeout(runtime)}. Commands run in {code(' '.join(runtime.shell))}.",
        "## Settings and trust",
        "Where the hooks of each `layer=` belong:",
        table(
            ("Layer", "File"),
            ((code(name), code(it.install_at or it.file)) for name, it in runtime.layers.items()),
        ),
        prose(runtime.trust),
        "## Handlers",
        table(("Field", "Of type", "Meaning"), _handler_fields(runtime)),
        _section(
            "Variables",
            ("Variable", "Holds"),
            [(code(k), prose(v)) for k, v in runtime.variables.items()],
        ),
        _section("Tools", ("Tool", "Stands for", "Input"), _tools(runtime)),
        f"The input of these is passed on as it is: {codes(others)}." * bool(others),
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
        for runtime in (runtime for runtime in runtimes if moment in runtime.moments):
            users.setdefault(runtime.moments[moment].name, []).append(runtime.title)
        return "<br>".join(f"{code(name)} {', '.join(titles)}" for name, titles in users.items())

    return page(
        "---\nhide: [toc]\n---\n# All eight runtimes",
        "These tables come from the engine: from its own tables, and from firing hooks while this page was built.",
        table(
            ("Runtime", "Release", "Evidence", "Events", "Handlers", "Timeout"),
            rows(
                lambda r: (
                    prose(r.release),
                    EVIDENCE[r.evidence],
                    str(len(r.events)),
                    codes(r.handlers),
                    _timeout(r),
                )
            ),
        ),
        "## How a guard's end is read",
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
        "## The same moment, under each name",
        table(
            ("Moment", "Events"),
            ((moment.replace("_", " "), names(moment)) for moment in get_args(Moment)),
        ),
    )


def _section(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return f"## {title}\n\n{table(head, rows)}" if rows else ""


def _timeout(runtime: Runtime) -> str:
    default = f"{runtime.timeout:g} s" if runtime.timeout else "none"
    unit = "seconds" if runtime.timeout_unit == 1 else "**milliseconds**"
    return (
        f"{default}, or {code(runtime.timeout_field)} in {unit}"
        if runtime.timeout_field
        else f"{default}, fixed"
    )


def _meaning(spec: FieldSpec) -> str:
    notes = ["Required."] * spec.required + [f"One of {codes(spec.choices)}."] * bool(spec.choices)
    notes += [f"Default: {code(json.dumps(spec.default))}."] * (spec.default is not None)
    return " ".join([prose(spec.meaning), *notes])


def _handler_fields(runtime: Runtime) -> list[Sequence[str]]:
    kinds: dict[tuple[str, str], list[str]] = {}
    for kind, fields in runtime.handlers.items():
        for name, spec in fields.items():
            kinds.setdefault((name, _meaning(spec)), []).append(kind)
    return [
        (code(name), "all" if len(types) == len(runtime.handlers) > 1 else codes(types), meaning)
        for (name, meaning), types in kinds.items()
    ]


def _options(runtime: Runtime) -> list[Sequence[str]]:
    return [(code(name), _meaning(spec)) for name, spec in runtime.options.items()]


def _tools(runtime: Runtime) -> list[Sequence[str]]:
    return [
        (
            code(spec.name) + f" (hooks see {code(spec.seen_as)})" * bool(spec.seen_as),
            code(f"{spec.action}()")
            if spec.action and spec.action != "agent"
            else spec.action or "",
            codes(dict.fromkeys([*spec.example, *spec.optional])),
        )
        for spec in runtime.tools.values()
        if spec.example
    ]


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
    stdin, exit_2_blocks = probes.fired(runtime, spec)
    subject = "the tool's name" if spec.on_tools else code(spec.subject) if spec.subject else ""
    facts = [
        f"Matchers test {subject}{': ' * bool(spec.subjects)}{codes(spec.subjects)}."
        if subject
        else "Matchers are ignored.",
        f"Exit 2 prevents {prose(spec.prevents) if exit_2_blocks else 'nothing'}."
        * (exit_2_blocks is not None),
        f"Replies are read only with {code(json.dumps(dict(runtime.reply_fields)))}."
        * bool(runtime.reply_fields and spec.says),
        "Plain stdout reaches the model." * spec.stdout_to_model,
        "The runtime does not wait for its hooks." * (not spec.awaited),
        f"Handlers: {codes(spec.handlers)}." if spec.handlers else "",
        f"Default timeout: {spec.timeout:g} s." if spec.timeout else "",
        f"**Evidence: {EVIDENCE[spec.evidence]}.**" * (spec.evidence != runtime.evidence),
    ]
    replies = "\n".join(
        f"# {_INTENTS[intent]}\n{probes.shell_of(reply)}" for intent, reply in spec.says.items()
    )
    sometimes = f"\n\nOnly sometimes there: {codes(spec.optional)}." * bool(spec.optional)
    return page(
        f"### {prose(spec.name)} {{#{_anchor(spec)}}}",
        " ".join(filter(None, [f"Fires {prose(spec.fires)}.", *facts, prose(spec.note)])),
        block(replies, "sh") if replies else "",
        folded("Payload", json_block(json.loads(stdin)) + sometimes),
    )
