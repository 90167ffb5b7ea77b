"""The page of packs, with the very files that `export` writes for each."""

import json
import tempfile
from pathlib import Path

from website.pages import hide_folders, verbatim
from website.reference.markdown import (
    block,
    bullets,
    code,
    codes,
    folded,
    json_block,
    page,
    prose,
    table,
)
from website.reference.probes import PROJECT
from workbench import Workbench, WorkbenchError, runtimes
from workbench.packs import PACKS, Pack, drafts_for
from workbench.packs.table import WRITTEN_FOR

_LONG_DEFAULT = 80  # a default with this many characters goes below the table
_LANGUAGES = {".py": "python", ".json": "json"}


def packs_page() -> str:
    own = [
        f"[{runtime.title}](../runtimes/{runtime.name}.md#built-in-packs)"
        for runtime in runtimes.every()
        if runtime.packs
    ]
    shared: dict[str, str] = {}
    sections = [_pack(pack, shared) for pack in PACKS.values()]
    return page(
        "# Packs",
        "A pack is a ready policy. `bench.use(name)` adds it, and keyword arguments change its "
        'settings. Each also takes `layer=`, such as `"user"`, which chooses the settings file.',
        _usage(),
        "A second `use` adds to the pack's lists, and changes only the single values that it "
        "names. A `decision` or `reason` holds for the commands or files given with it. To start "
        "again from other settings, pass `replace=True`. A pack that was exported to a loaded "
        "project is in use too, unless its scripts were changed; it runs in the sandbox.",
        "`bench.export(folder)` writes its scripts, which need only Python's standard library, "
        "for you to read and change. Guards fail closed: when one breaks, or cannot understand a "
        "call, it blocks. The files below are Claude Code's; other runtimes also get an adapter.",
        table(
            ("Pack", "Does"),
            ((f"[{code(name)}](#{name})", prose(pack.purpose)) for name, pack in PACKS.items()),
        ),
        f"Runtimes with built-in packs of their own: {', '.join(own)}.",
        *sections,
        "## Shared modules",
        "The scripts import these, and `export` writes them into the same folder.",
        *(_file(path, text) for path, text in sorted(shared.items())),
    )


def _usage() -> str:
    source = (
        "from workbench import Workbench\n\n"
        'bench = Workbench("claude-code")\n'
        'bench.use("protect-env-files", files=[".env", "*.pem"])'
    )
    exec(f"{source}\nbench.close()", {})
    return block(source, "python", copy=True)


def _pack(pack: Pack, shared: dict[str, str]) -> str:
    """A pack's section. The modules that its script imports are added to `shared`."""
    events = codes(dict.fromkeys(hook.event for hook in pack.hooks))
    files, trace = _export_and_run(pack)
    script = pack.name.replace("-", "_")
    imported = {
        path: text
        for path, text in files.items()
        if path.endswith(".py") and Path(path).stem != script
    }
    shared |= imported
    modules = codes(Path(path).name for path in imported)
    return page(
        f"## {pack.name}",
        f"{prose(pack.purpose)} Its events, in Claude Code: {events}.",
        f"**What it cannot see.** {prose(pack.blind)}",
        *_settings(pack),
        _support(pack),
        f"Its files, beside the [shared modules](#shared-modules) {modules}:",
        *(_file(path, text) for path, text in files.items() if path not in imported),
        folded("A run of these files", verbatim(trace)),
    )


def _export_and_run(pack: Pack) -> tuple[dict[str, str], str]:
    """A pack's files by their path, and the trace of its example on those files."""
    with tempfile.TemporaryDirectory() as temporary, Workbench(WRITTEN_FOR) as bench:
        folder = Path(temporary).resolve()
        bench.use(pack.name)
        paths = [file.path for file in bench.export(folder).files]
        files = {path: (folder / path).read_text("utf-8") for path in paths}
        with Workbench.load(folder, sandbox=False) as exported:  # ours, so it needs no sandbox
            trace = exported.fire(pack.example)
    runs = [run for run in trace.hooks if run.result]
    if not runs or any(run.answer.failure for run in runs):
        raise AssertionError(f"The exported files of {pack.name} do not work:\n{trace}")
    return files, hide_folders(trace._repr_html_(), PROJECT)


def _file(path: str, text: str) -> str:
    return folded(path, block(text, _LANGUAGES.get(Path(path).suffix, "text"), copy=True))


def _settings(pack: Pack) -> list[str]:
    rows = []
    long_defaults = {}
    for name, spec in pack.settings.items():
        default = code(json.dumps(spec.default))
        if len(repr(spec.default)) >= _LONG_DEFAULT:
            long_defaults[name] = spec.default
            default = "see below"
        rows.append((code(name), prose(spec.meaning), default))
    blocks = []
    if rows:
        blocks.append(table(("Setting", "Meaning", "Default"), rows))
    if long_defaults:
        blocks.append(json_block(long_defaults))
    return blocks


def _support(pack: Pack) -> str:
    """Where a pack works, found by building it for each runtime."""
    limits = []
    for runtime in runtimes.every():
        try:
            _, missing = drafts_for(runtime, pack, {})
        except WorkbenchError as error:
            limits.append(str(error))
            continue
        if missing:
            limits.append(f"{runtime.title} supports it in part. {' '.join(missing)}")
    if not limits:
        return "It works on every runtime."
    return page("It works on every runtime, except:", bullets(map(prose, limits)))
