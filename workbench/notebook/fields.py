"""A handler's fields and a runtime's options, as text that people type."""

import json
from typing import Any

from workbench.errors import WorkbenchError, unknown
from workbench.formats.json_text import strict_json
from workbench.formats.schema import FieldSpec, type_error


def kinds(spec: FieldSpec) -> tuple[type, ...]:
    return spec.kind if isinstance(spec.kind, tuple) else (spec.kind,)


def value_of(name: str, text: str, spec: FieldSpec) -> Any:
    """Text stays as typed where the field takes text; anything else is written as JSON."""
    try:
        value = text if kinds(spec) == (str,) else strict_json(text)
    except ValueError:
        value = text
    if str in kinds(spec) and not isinstance(value, kinds(spec)):
        value = text
    if spec.choices and value not in spec.choices:
        raise unknown(name, value, map(str, spec.choices))
    if problem := type_error(name, value, spec):
        raise WorkbenchError(f"{problem}.")
    return value


def text_of(value: Any) -> str:
    """The reverse of `value_of`; no value is no text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
