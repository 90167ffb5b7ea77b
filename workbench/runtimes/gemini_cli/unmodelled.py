"""Holds the settings against the known ones: for new keys, and for causes of unknown verdicts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench import limits
from workbench.engine.findings import Where
from workbench.engine.settings import Settings, Setup
from workbench.engine.unknowns import Unknown
from workbench.formats.schema import type_error
from workbench.runtimes.common import known
from workbench.runtimes.common.places import folders_above
from workbench.runtimes.gemini_cli.known import KNOWN
from workbench.runtimes.gemini_cli.merging import Layers
from workbench.runtimes.gemini_cli.tables import RELEASE, TITLE

_ASSIGNMENT = r"""\s*(?:export\s+)?(?P<name>GEMINI_\w+)\s*=\s*["']?(?P<value>[^"'#\s]*)"""
_DISTRUST = (("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false"))
_SECTIONS = ("general", "tools", "mcp", "security", "context", "hooksConfig")
# Text in place of these lists is not read letter by letter, but fails.
_NEED_A_LIST = r"tools\.core|security\..*"


def report(layers: Layers, settings: Settings) -> None:
    for source, document in layers.documents.items():
        settings.findings += known.unknown_keys(TITLE, RELEASE, KNOWN, source, document)
    settings.unknowns += known.unmodelled_keys(KNOWN, layers.documents.items())
    settings.unknowns += known.unmodelled_variables(KNOWN, layers.setup.env)
    settings.unknowns += _wrong_types(layers)


def _wrong_types(layers: Layers) -> Iterator[Unknown]:
    """Gemini CLI goes on with such a value, and may fail wherever it uses it."""
    problems = [
        (found, f'"{key}" must be an object')
        for key in _SECTIONS
        for found in layers.each(key)
        if not isinstance(found.value, dict)
    ]
    for key, row in KNOWN.keys.items():
        if row.status != "applied" or not row.accepts or row.accepts.kind is not list:
            continue
        for found in layers.each(key):
            is_modelled = isinstance(found.value, str) and not re.fullmatch(_NEED_A_LIST, key)
            if not is_modelled and (problem := type_error(key, found.value, row.accepts)):
                problems.append((found, problem))
    for found, problem in problems:
        why = f"{problem}. What {TITLE} does with this value is not modelled; it may not start."
        yield Unknown(".".join(map(str, found.pointer)), why, found.where)


def in_env_file(setup: Setup, trusted: bool) -> Iterator[Unknown]:
    """The variables that decide how it starts, in the one `.env` file that it loads.

    The file holds secrets, so it is no source of the settings, and a session asks anew.
    """
    folders = [setup.project, *folders_above(setup), *filter(None, [setup.home])]
    paths = (f"{folder}/{name}" for folder in folders for name in (".gemini/.env", ".env"))
    path = next(filter(os.path.isfile, paths), None) if trusted else None
    if path is None or not os.access(path, os.R_OK):
        return
    text = limits.read_bounded(Path(path), path).decode(errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        found = re.match(_ASSIGNMENT, line)
        if not found or found["name"] in setup.env:
            continue
        where = Where(setup.label(Path(path)), number)
        if found.group("name", "value") in _DISTRUST:
            yield known.unmodelled_file(KNOWN, ".env", where)
        yield from known.unmodelled_variables(KNOWN, {found["name"]: found["value"]}, where)
