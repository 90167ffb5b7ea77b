"""An export as text and as a picture."""

from pathlib import Path

from workbench.export.result import Export, ExportedFile
from workbench.views import plain


def _headline(export: Export) -> tuple[str, str]:
    """A word for what happened, and what it happened to."""
    if not export.changed:
        return (
            "unchanged",
            "Everything is there already" if export.files else "The bench holds nothing to export",
        )
    files = plain.count(sum(file.status != "unchanged" for file in export.files), "file")
    return ("preview", f"Would write {files}") if export.dry_run else ("exported", f"Wrote {files}")


def _folder(export: Export) -> Path:
    """A folder below the current one goes by its short name."""
    here = Path.cwd()
    return export.folder.relative_to(here) if here in export.folder.parents else export.folder


def _lines(file: ExportedFile) -> int:
    """A new script is shown only in part; `diff` has all of it."""
    return 30 if file.status == "created" and not file.path.endswith(".json") else 1500


def text(export: Export) -> str:
    word, title = _headline(export)
    return plain.paragraphs(
        f"{word.upper()}  {title}: {plain.line(_folder(export))}",
        plain.columns(((file.status, file.path) for file in export.files), "  "),
        *(plain.clip(file.diff, 60_000, _lines(file)) for file in export.files if export.dry_run),
        "\n".join(plain.wrap(note, "- ") for note in export.notes),
        plain.wrap(export.trust, "Trust: ", ""),
    )


def html(export: Export) -> str:
    from workbench.views.kit import render

    word, title = _headline(export)
    return render("export.html", export=export, folder=_folder(export), word=word, title=title)
