"""The pages of findings and of packs."""

import json
from collections.abc import Mapping
from difflib import unified_diff

from website.reference.markdown import block, bullets, code, codes, page, prose, table
from workbench import WorkbenchError, runtimes
from workbench.analysis.findings import catalogue
from workbench.analysis.findings.examples import findings_of
from workbench.packs import PACKS, Pack, drafts_for

_FOUND_BY = {
    "check": "`check`, or a run",
    "run": "a run",
    "one file": "`check` on one file",
    "port": "`port`",
}
_LONG_DEFAULT = 80  # a default with this many characters goes below the table


def findings_page() -> str:
    rows = []
    for kind in catalogue.CATALOGUE:
        rows.append((f"[{code(kind.code)}](#{kind.code})", kind.severity, _FOUND_BY[kind.found_by]))
    return page(
        "# Findings",
        "A finding is `{code, severity, message, fix, where}`. An **error** is a hook that does "
        "not do what it evidently means; a **warning** probably does not; a healthy hook gets "
        "**notes** at most. A finding has a lower severity than below where it is less certain, "
        "or less is at stake. Most examples are Claude Code's; every runtime gets the same "
        "findings from its own tables.",
        table(("Code", "Severity", "The example is found by"), rows),
        *map(_finding, catalogue.CATALOGUE),
    )


def _finding(kind: catalogue.Code) -> str:
    found = next(each for each in findings_of(kind, kind.example) if each.code == kind.code)
    return page(
        f"## {kind.code}",
        prose(kind.meaning),
        _fix_as_diff(kind.example, kind.fix) if kind.fix else "",
        f"> {prose(found.message)}",
    )


def _fix_as_diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The example and its fix, as one diff."""
    lines = []
    for name in dict.fromkeys([*before, *after]):
        old = before.get(name, "").replace("\r", "␍").splitlines()
        new = after.get(name, "").replace("\r", "␍").splitlines()
        changed = list(unified_diff(old, new, lineterm="", n=6))[2:]  # without the two file names
        if changed:
            lines += [f"# {name}", *(line for line in changed if not line.startswith("@@"))]
    return block("\n".join(lines), "diff")


def packs_page() -> str:
    own = [
        f"[{runtime.title}](../runtimes/{runtime.name}.md#built-in-packs)"
        for runtime in runtimes.every()
        if runtime.packs
    ]
    return page(
        "# Packs",
        "`bench.use(name)` adds a ready policy, and keyword arguments change its settings. Its "
        "scripts need only Python's standard library, and `export` writes them out for you to "
        "read and change. Guards fail closed: when one breaks, or cannot understand a call, it "
        "blocks.",
        block('bench.use("protect-env-files", files=[".env", "*.pem"])', "python"),
        table(
            ("Pack", "Does"),
            ((f"[{code(name)}](#{name})", prose(pack.purpose)) for name, pack in PACKS.items()),
        ),
        f"Runtimes with built-in packs of their own: {', '.join(own)}.",
        *map(_pack, PACKS.values()),
    )


def _pack(pack: Pack) -> str:
    events = codes(dict.fromkeys(hook.event for hook in pack.hooks))
    return page(
        f"## {pack.name}",
        f"{prose(pack.purpose)} Its events, in Claude Code: {events}.",
        f"**What it cannot see.** {prose(pack.blind)}",
        *_settings(pack),
        _support(pack),
    )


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
        blocks.append(block(json.dumps(long_defaults, indent=2), "json"))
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
