"""One entry for each name that a reader may search for: payload, output, settings and variables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from website.reference.event_pages import event_path
from website.reference.markdown import bullets, code, page, prose
from website.reference.outputs import KEYS, NO_EFFECT, output_keys
from website.reference.payloads import Field, payload_fields
from website.reference.runtime_pages import meaning_of
from workbench.engine.runtime import Runtime

_MOST_EVENTS_NAMED = 8


def fields_page(runtimes: Sequence[Runtime]) -> str:
    # For each name, each thing that it means, and where it means that.
    entries: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for runtime in runtimes:
        for name, meaning, where in _uses(runtime):
            entries[name][meaning].append(where)
    for key in KEYS.values():  # some are in no command hook's output
        entries[key.name].setdefault(_meaning("Output key", key), [])

    blocks = [
        "---\nsearch: {boost: 2}\n---\n# Fields, A to Z",
        "Every field of a payload, key of an output, setting of a handler and environment "
        "variable, in all eight runtimes. A tool's own arguments are on its runtime's page.",
    ]
    for name in sorted(entries, key=str.lower):
        blocks.append(f"## {code(name)} {{#{name}}}")
        for meaning, places in entries[name].items():
            blocks.append(meaning)
            if places:
                blocks.append(f"<div data-search-exclude markdown>\n\n{bullets(places)}\n\n</div>")
    return page(*blocks)


def _uses(runtime: Runtime) -> Iterator[tuple[str, str, str]]:
    """Each name in a runtime, with its meaning and with links to where it is used."""

    def section(anchor: str) -> str:
        return f"[{runtime.title}](../runtimes/{runtime.name}.md#{anchor})"

    for role, fields_of in (("Payload field", payload_fields), ("Output key", output_keys)):
        links = defaultdict(list)
        for spec in runtime.events.values():
            link = f"[{prose(spec.name)}](../runtimes/{event_path(runtime, spec)})"
            for field in fields_of(runtime, spec.name):
                links[field.name, _meaning(role, field)].append(link)
        for (name, meaning), events in links.items():
            if len(events) == len(runtime.events):
                yield name, meaning, f"{section('events')}: every event"
            elif len(events) > _MOST_EVENTS_NAMED:
                count = f"{len(events)} of its {len(runtime.events)} events"
                yield name, meaning, f"{section('events')}: {count}"
            else:
                yield name, meaning, f"{runtime.title}: {', '.join(events)}"

    for name, text in NO_EFFECT.get(runtime.name, {}).items():
        yield name, f"**Output key.** {prose(text)}", section("keys-without-effect")
    settings = [
        (name, meaning_of(spec))
        for fields in runtime.handlers.values()
        for name, spec in fields.items()
    ]
    for name, meaning in dict.fromkeys(settings):
        yield name, f"**Handler setting.** {meaning}", section("handlers")
    for name in runtime.variables:
        yield name, "**Environment variable.** It is set for hooks by:", section("variables")


def _meaning(role: str, field: Field) -> str:
    return f"**{role}**, {field.type}. {prose(field.meaning)}"
