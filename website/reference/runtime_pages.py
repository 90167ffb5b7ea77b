"""A page for each runtime, and one across them all."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from website.reference import probes
from website.reference.event_pages import EVIDENCE, event_path, slug
from website.reference.known import known_settings
from website.reference.lifecycle import lifecycle
from website.reference.markdown import bullets, code, codes, page, prose, table
from website.reference.outputs import NO_EFFECT
from workbench.engine.runtime import Runtime
from workbench.engine.tables import EventSpec, Moment
from workbench.formats.schema import FieldSpec
from workbench.views.summary import imitated

_OUR_PROTOCOL = (
    "{} has callbacks, not scripts. What is said here of commands and exit codes holds for the "
    "provider that the workbench exports, which calls them."
)


def runtime_page(runtime: Runtime, first_example: str) -> str:
    guard_event = code(runtime.moments["before_tool"].name)
    layers = [
        (code(name), code(layer.install_at or layer.file)) for name, layer in runtime.layers.items()
    ]
    variables = [(code(name), prose(holds)) for name, holds in runtime.variables.items()]
    events = [_event_row(runtime, spec) for spec in runtime.events.values()]
    unused = [(code(key), prose(why)) for key, why in NO_EFFECT.get(runtime.name, {}).items()]
    return page(
        f"# {runtime.title} hooks",
        *_introduction(runtime),
        first_example,
        "## Lifecycle",
        lifecycle(runtime),
        "## Events",
        "Each event's page has its payload and every output that it honours.",
        table(("Event", "Fires", "A block prevents"), events),
        "## Exit codes and timeouts",
        f"A shell command, with one guard on {guard_event} that ends like this:",
        table(("The guard", "The call"), probes.endings(runtime).items()),
        f"Timeout: {_timeout(runtime)}. Commands run in {code(' '.join(runtime.shell))}.",
        _section("Keys without effect", ("Output key", "What happens"), unused),
        "## Settings and trust",
        "Where the hooks of each `layer=` belong:",
        table(("Layer", "File"), layers),
        prose(runtime.trust),
        _permissions(runtime),
        "## Handlers",
        table(("Field", "Of type", "Meaning"), _handler_fields(runtime)),
        _section("Variables", ("Variable", "Holds"), variables),
        _section("Tools", ("Tool", "Stands for", "Input"), _tools(runtime)),
        _other_tools(runtime),
        _section("Built-in packs", ("Pack", "Does"), _packs(runtime)),
        _section("Options", ("In `bench.options`", "Meaning"), _options(runtime)),
        *known_settings(runtime.known),
        "## Known differences",
        bullets(map(prose, runtime.differences)),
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
            if spec := runtime.moments.get(moment):
                link = f"[{runtime.title}]({event_path(runtime, spec)})"
                users.setdefault(spec.name, []).append(link)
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
    blocks = [
        f"How to set up hooks in {runtime.title}: a whole example, the list of its events, its "
        "settings files and its tool names.",
        f"{constructor}. {about} Each event's page gives its evidence.",
    ]
    if runtime.evidence != "recorded":
        blocks.append('!!! warning "Never recorded"')
        blocks.append(f"    Nothing on this page was seen on the real {runtime.title}.")
    if not runtime.imitated:
        blocks.append(_OUR_PROTOCOL.format(runtime.title))
    return blocks


def _permissions(runtime: Runtime) -> str:
    """The text in `permissions/`, for a runtime that has one."""
    path = Path(__file__).with_name("permissions") / f"{runtime.name}.md"
    if not path.exists():
        return ""
    return f"## Permission rules and modes\n\n{path.read_text('utf-8').strip()}"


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


def meaning_of(spec: FieldSpec) -> str:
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
            types_of.setdefault((name, meaning_of(spec)), []).append(handler_type)
    rows: list[Sequence[str]] = []
    for (name, meaning), types in types_of.items():
        if len(types) > 1 and len(types) == len(runtime.handlers):
            rows.append((code(name), "all", meaning))
        else:
            rows.append((code(name), codes(types), meaning))
    return rows


def _options(runtime: Runtime) -> list[Sequence[str]]:
    return [(code(name), meaning_of(spec)) for name, spec in runtime.options.items()]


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
        if spec.shell:
            action = "types into a running shell" if spec.shell.feeds else "another shell"
        rows.append((name, action, codes(dict.fromkeys([*spec.example, *spec.optional]))))
    return rows


def _other_tools(runtime: Runtime) -> str:
    names = [name for name, spec in runtime.tools.items() if not spec.example]
    if not names:
        return ""
    return f"The input of these is passed on as it is: {codes(names)}."


def _packs(runtime: Runtime) -> list[Sequence[str]]:
    return [(code(f"{runtime.name}:{name}"), prose(does)) for name, does in runtime.packs.items()]


def _event_row(runtime: Runtime, spec: EventSpec) -> Sequence[str]:
    link = f"[{prose(spec.name)}]({event_path(runtime, spec)}){{#event-{slug(spec)}}}"
    return link, prose(spec.fires), prose(spec.prevents) or "nothing"
