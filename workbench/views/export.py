"""An export as text and as HTML."""

import json
from pathlib import Path

from workbench.export.result import Export, ExportedFile
from workbench.views import plain

_MAX_DIFF_CHARACTERS = 60_000
_MAX_DIFF_LINES = 1500
_MAX_NEW_SCRIPT_LINES = 30
TONES = {"created": "good", "changed": "info", "unchanged": "quiet", "removed": "warn"}


def text(export: Export) -> str:
    status, title = headline(export)
    diffs = []
    if export.dry_run:
        diffs = [_short_diff(file) for file in export.files]
    head = f"{status.upper()}  {title}: {plain.line(folder(export))}"
    return plain.paragraphs(
        "\n".join([head, *(plain.wrap(alert, "! ") for alert in alerts(export))]),
        plain.columns(((file.status, file.path) for file in export.files), "  "),
        *diffs,
        "\n".join(plain.wrap(note, "- ") for note in notes(export)),
        plain.wrap(export.trust, "Trust: ", ""),
    )


def alerts(export: Export) -> list[str]:
    """What stands under the headline, where it cannot be missed."""
    found = []
    if export.new_folder and export.changed:
        created = "would be created" if export.dry_run else "was created"
        found.append(f"This is a new folder, which {created}.")
    found += [f"Widens permissions: {change}" for change in export.widened]
    found += [f"Weakens: {change}" for change in export.weakened if change not in export.widened]
    found += [warning for warning in export.warnings if warning not in export.weakened]
    if export.left_over:
        names = list(dict.fromkeys(entry.name for entry in export.left_over))
        argument = json.dumps(names, ensure_ascii=False)
        found.append(
            f"Left over from another export, and still in force. To remove it, export with "
            f"`prune={argument}`, or `prune=True`; `workbench port` has `--prune`."
        )
    return found


def notes(export: Export) -> list[str]:
    if not (export.record and export.changed):
        return export.notes
    record = f"`{export.record}` and `{export.record.removesuffix('.json')}/`"
    return [*export.notes, f"{record} record what exports own here. Commit them too."]


def headline(export: Export) -> tuple[str, str]:
    """A word for what happened, and what it happened to."""
    if not (export.files or export.warnings):
        return "unchanged", "The bench holds nothing to export"
    if not export.changed and (export.warnings or export.left_over):
        return "unchanged", "Nothing was written"
    if not export.changed:
        return "unchanged", "Everything is there already"
    files = plain.count(sum(file.status != "unchanged" for file in export.files), "file")
    removes = any(file.status == "removed" for file in export.files)
    weaker = f"protection in {plain.count(len(export.weakened), 'place')}"
    if export.dry_run:
        title = f"Would {'change' if removes else 'write'} {files}"
        return "preview", f"{title}, and weaken {weaker}" if export.weakened else title
    title = f"{'Changed' if removes else 'Wrote'} {files}"
    return "exported", f"{title}, and weakened {weaker}" if export.weakened else title


def folder(export: Export) -> Path:
    """A folder below the current one goes by its short name."""
    here = Path.cwd()
    if here in export.folder.parents:
        return export.folder.relative_to(here)
    return export.folder


def _short_diff(file: ExportedFile) -> str:
    """A new or removed script is shown only in part; `diff` has all of it."""
    is_whole_script = file.status != "changed" and not file.path.endswith(".json")
    lines = _MAX_NEW_SCRIPT_LINES if is_whole_script else _MAX_DIFF_LINES
    return plain.clip(file.diff, _MAX_DIFF_CHARACTERS, lines)
