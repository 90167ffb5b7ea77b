"""Reads a jq command: its filter, the fields that this reads, and what it prints."""

import re
from collections.abc import Sequence

from workbench.reading.facts import UNKNOWN, FieldPath
from workbench.reading.literals import as_json, object_of

_VALUES_AFTER = {"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1}
_HARMLESS_OPTIONS = ("--raw-output", "--compact-output", "--exit-status")
_INPUT_CHANGING_FLAGS = set("nRsf")

_BRACKETED_KEY = r'\.?\["(\w+)"\]'
_STRING = r'"(?:[^"\\]|\\.)*"'
_INTERPOLATION = r"\\(\([^()|]*\))"
_CALL_OR_ASSIGNMENT = (
    r"\b(?!select|if|then|else|and|or)\w+\(|\b(def|reduce|foreach)\b|(?<![=!<>])=(?!=)"
)
_PATH = r"(?<![\w\])}?.])(?:\.[A-Za-z_]\w*\??)+"
_PASSES_INPUT_ON = r"\s*(select\(.*\)|\.)\s*"


def jq_call(words: Sequence[str]) -> tuple[str, bool]:
    """A jq command's filter, and whether that is applied to the JSON on stdin."""
    operands = []
    usual_input = True
    rest = iter(words)
    for word in rest:
        if word in _VALUES_AFTER:
            for _ in range(_VALUES_AFTER[word]):
                next(rest, None)
        elif word.startswith("--"):
            usual_input &= word in _HARMLESS_OPTIONS
        elif re.fullmatch(r"-[A-Za-z]+", word):
            usual_input &= _INPUT_CHANGING_FLAGS.isdisjoint(word)
        else:
            operands.append(word)
    program, *files = operands or [""]
    return program, usual_input and not files


def jq_paths(program: str) -> list[FieldPath]:
    """The paths that a filter reads, as long as its input is still the whole payload."""
    text = re.sub(_BRACKETED_KEY, r".\1", program)
    text = re.sub(_STRING, lambda string: " ".join(re.findall(_INTERPOLATION, string[0])), text)
    paths = []
    for stage in text.split("|"):
        if re.search(_CALL_OR_ASSIGNMENT, stage):
            break
        paths += re.findall(_PATH, stage)
        if not re.fullmatch(_PASSES_INPUT_ON, stage):
            break
    return [tuple(re.findall(r"\w+", path)) for path in paths]


def jq_parsed_paths(program: str) -> list[FieldPath]:
    """The path that a filter begins by parsing as JSON text, if it does."""
    found = re.match(rf"[\s(]*({_PATH})\s*\|\s*fromjson\b(?!\?)", program)
    return jq_paths(found[1]) if found else []


def jq_printed(program: str) -> str:
    """What a filter prints, if it is one object."""
    return as_json(object_of(program.strip().replace("\\(", UNKNOWN + "("))) + "\n"
