"""The page of a finding's code or of a pack, for where the manual is not at hand."""

import json
import textwrap

from workbench.errors import unknown
from workbench.findings.catalogue import CATALOGUE, fix_as_diff
from workbench.findings.codes import Code
from workbench.packs.table import PACKS, Pack
from workbench.views import plain


def explain(name: str | None) -> str:
    """One page; or with no name, the list of all."""
    if name is None:
        return plain.paragraphs(
            _listed("Findings", {code: entry.meaning for code, entry in CATALOGUE.items()}),
            _listed("Packs", {name: pack.purpose for name, pack in PACKS.items()}),
            "`workbench explain NAME` shows one of them.",
        )
    if name in CATALOGUE:
        return _finding(CATALOGUE[name])
    if name in PACKS:
        return _pack(PACKS[name])
    raise unknown("finding or pack", name, [*CATALOGUE, *PACKS])


def meaning_and_example(code: str) -> tuple[str, str]:
    """For a notebook, where a finding's page opens in place. The example is a diff."""
    entry = CATALOGUE.get(code)
    return (entry.meaning, fix_as_diff(entry)) if entry else ("", "")


def _listed(title: str, meanings: dict[str, str]) -> str:
    width = max(map(len, meanings))
    lines = [plain.wrap(meanings[name], f"  {name:<{width}}  ") for name in sorted(meanings)]
    return "\n".join([f"{title}:", *lines])


def _finding(entry: Code) -> str:
    diff = fix_as_diff(entry)
    return plain.paragraphs(
        f"{entry.code} (usually {'an' if entry.severity == 'error' else 'a'} {entry.severity})",
        plain.wrap(entry.meaning),
        f"An example, and its fix:\n{textwrap.indent(diff, '  ')}" if diff else "",
    )


def _pack(pack: Pack) -> str:
    settings = [
        plain.wrap(f"{spec.meaning} Default: {plain.line(json.dumps(spec.default), 160)}", "    ")
        for spec in pack.settings.values()
    ]
    named = [f"  {name}\n{text}" for name, text in zip(pack.settings, settings, strict=True)]
    return plain.paragraphs(
        f"{pack.name} (a pack)",
        plain.wrap(pack.purpose),
        f'  bench.use("{pack.name}")',
        plain.wrap(f"What it cannot see: {pack.blind}"),
        "\n".join(["Settings, as keyword arguments:", *named]) if named else "",
    )
