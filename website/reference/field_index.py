"""One entry for each name that a reader may search for: payload, output, settings and variables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from website.reference.event_pages import event_path
from website.reference.markdown import code, page, prose, table, unsearched
from website.reference.outputs import KEYS, NO_EFFECT, output_keys
from website.reference.payloads import Field, payload_fields
from website.reference.runtime_pages import meaning_of
from workbench.engine.runtime import Runtime

_MOST_EVENTS_NAMED = 8
_PAYLOAD = "Payload field"
_OUTPUT = "Output key"
_SETTING = "Handler setting"
_VARIABLE = "Environment variable"


class _Use(NamedTuple):
    """What a name means in one runtime. `meaning` begins with the role, and `where` has links."""

    name: str
    role: str
    meaning: str
    where: str


def fields_page(runtimes: Sequence[Runtime]) -> str:
    entries: dict[str, dict[str, list[_Use]]] = {name: {} for name in KEYS}
    by_role: dict[str, set[str]] = {
        _PAYLOAD: set(),
        _OUTPUT: set(KEYS),
        _SETTING: set(),
        _VARIABLE: set(),
    }
    for runtime in runtimes:
        for use in _uses(runtime):
            entries.setdefault(use.name, {}).setdefault(runtime.title, []).append(use)
            by_role[use.role].add(use.name)

    index = []
    for role, names in by_role.items():
        links = (f"[{prose(name)}](#{name})" for name in sorted(names, key=_alphabetical))
        index.append(f"**{role}s:** {' · '.join(links)}")
    return page(
        "# Fields, A to Z",
        "Every field of a payload, key of an output, setting of a handler and environment "
        "variable, in all eight runtimes. A tool's own arguments are on its runtime's page.",
        unsearched(page(*index), "contents"),
        *(_entry(name, entries[name]) for name in sorted(entries, key=_alphabetical)),
    )


def _alphabetical(name: str) -> tuple[str, str]:
    return name.lower(), name


def _entry(name: str, by_runtime: dict[str, list[_Use]]) -> str:
    """A table with a row for each runtime that has the name. What all agree on stands above it."""
    heading = f"## {code(name)} {{#{name}}}"
    if not by_runtime:  # it is in no command hook's output
        return page(heading, _typed(_OUTPUT, KEYS[name]))

    meanings = {use.meaning for uses in by_runtime.values() for use in uses}
    if len(meanings) == 1:
        places = [(title, use.where) for title, (use,) in by_runtime.items()]
        return page(heading, *meanings, unsearched(table(("Runtime", "Where"), places), "entry"))

    rows = []
    for title, uses in by_runtime.items():
        lines = (f"{use.meaning} <small data-search-exclude>{use.where}</small>" for use in uses)
        rows.append((title, " ".join(lines)))
    meaning_table = table(("Runtime", "Meaning, and where"), rows)
    return page(heading, f'<div class="entry" markdown>\n\n{meaning_table}\n\n</div>')


def _uses(runtime: Runtime) -> Iterator[_Use]:
    def section(text: str, anchor: str) -> str:
        return f"[{text}](../runtimes/{runtime.name}.md#{anchor})"

    for role, fields_of in ((_PAYLOAD, payload_fields), (_OUTPUT, output_keys)):
        links = defaultdict(list)
        for spec in runtime.events.values():
            link = f"[{prose(spec.name)}](../runtimes/{event_path(runtime, spec)})"
            for field in fields_of(runtime, spec.name):
                links[field.name, _typed(role, field)].append(link)
        for (name, meaning), events in links.items():
            if len(events) == len(runtime.events):
                where = section("Every event", "events")
            elif len(events) > _MOST_EVENTS_NAMED:
                where = section(f"{len(events)} of its {len(runtime.events)} events", "events")
            else:
                where = ", ".join(events)
            yield _Use(name, role, meaning, where)

    for name, text in NO_EFFECT.get(runtime.name, {}).items():
        where = section("Keys without effect", "keys-without-effect")
        yield _Use(name, _OUTPUT, f"**{_OUTPUT}.** {prose(text)}", where)

    handlers = defaultdict(list)
    for handler, fields in runtime.handlers.items():
        for name, setting in fields.items():
            handlers[name, meaning_of(setting)].append(handler)
    for (name, meaning), types in handlers.items():
        where = section(f"Handlers of type {prose(', '.join(types))}", "handlers")
        yield _Use(name, _SETTING, f"**{_SETTING}.** {meaning}", where)

    for name, holds in runtime.variables.items():
        sentence = prose(f"{holds[0].upper()}{holds[1:].removesuffix('.')}.")
        yield _Use(
            name, _VARIABLE, f"**{_VARIABLE}.** {sentence}", section("Variables", "variables")
        )


def _typed(role: str, field: Field) -> str:
    return f"**{role}**, {field.type}. {prose(field.meaning)}"
