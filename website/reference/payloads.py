"""The fields of each event's payload. Their types and meanings are in `payloads.toml`."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from website.reference.probes import probe_event
from workbench.engine.runtime import Runtime

_MEANINGS = tomllib.loads(Path(__file__).with_name("payloads.toml").read_text("utf-8"))


class Field(NamedTuple):
    """A key of a payload or of an output. `type` is in JSON's words, such as "string or null"."""

    name: str
    type: str
    meaning: str
    optional: bool = False


def described(name: str, description: str, optional: bool = False) -> Field:
    """A field, from a description of the form "type: meaning"."""
    kind, _, meaning = description.partition(": ")
    return Field(name, kind, meaning, optional)


def payload_fields(runtime: Runtime, event: str) -> list[Field]:
    """The fields that the engine sends, then the optional ones. None where no script can run."""
    probe = probe_event(runtime, event)
    if probe is None:
        return []
    optional = runtime.events[event].optional
    return [
        described(name, _description(runtime, event, name), name not in probe.payload)
        for name in dict.fromkeys([*probe.payload, *optional])
    ]


def _description(runtime: Runtime, event: str, name: str) -> str:
    event = runtime.events[event].same_as or event
    snake_case = re.sub("(?<=[a-z])([A-Z]+)", r"_\1", name).lower()
    for table in (f"{runtime.name}/{event}", runtime.name, "all"):
        if description := _MEANINGS.get(table, {}).get(snake_case):
            return str(description)
    raise LookupError(f"payloads.toml lacks {snake_case}, which {runtime.title} sends on {event}.")
