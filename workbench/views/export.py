"""An export as text and as HTML."""

from pathlib import Path

from workbench.export.result import Export, ExportedFile
from workbench.views import kit, plain

_MAX_DIFF_CHARACTERS = 60_000
_MAX_DIFF_LINES = 1500
_MAX_NEW_SCRIPT_LINES = 30
_TONES = {"created": "good", "changed": "info", "unchanged": "quiet"}


def text(export: Export) -> str:
    status, title = _headline(export)
    diffs = []
    if export.dry_run:
        diffs = [_short_diff(file) for file in export.files]
    return plain.paragraphs(
        f"{status.upper()}  {title}: {plain.line(_folder(export))}",
        plain.columns(((file.status, file.path) for file in export.files), "  "),
        *diffs,
        "\n".join(plain.wrap(note, "- ") for note in export.notes),
        plain.wrap(export.trust, "Trust: ", ""),
    )


def html(export: Export) -> str:
    status, title = _headline(export)
    folder = _folder(export)
    return kit.render(
        "export.html", export=export, folder=folder, status=status, title=title, tones=_TONES
    )


def _headline(export: Export) -> tuple[str, str]:
    """A word for what happened, and what it happened to."""
    if not export.files:
        return "unchanged", "The bench holds nothing to export"
    if not export.changed:
        return "unchanged", "Everything is there already"
    files = plain.count(sum(file.status != "unchanged" for file in export.files), "file")
    if export.dry_run:
        return "preview", f"Would write {files}"
    return "exported", f"Wrote {files}"


def _folder(export: Export) -> Path:
    """A folder below the current one goes by its short name."""
    here = Path.cwd()
    if here in export.folder.parents:
        return export.folder.relative_to(here)
    return export.folder


def _short_diff(file: ExportedFile) -> str:
    """A new script is shown only in part; `diff` has all of it."""
    is_new_script = file.status == "created" and not file.path.endswith(".json")
    lines = _MAX_NEW_SCRIPT_LINES if is_new_script else _MAX_DIFF_LINES
    return plain.clip(file.diff, _MAX_DIFF_CHARACTERS, lines)
