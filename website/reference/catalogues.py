"""The pages of findings and of packs."""

import json
from collections.abc import Mapping
from difflib import unified_diff

from website.reference.markdown import block, code, codes, page, prose, table
from workbench import Workbench, WorkbenchError, runtimes
from workbench.analysis.findings import catalogue
from workbench.engine.runtime import Runtime
from workbench.packs import PACKS, Pack, drafts_for


def findings_page() -> str:
    rows = (
        (
            f"[{code(kind.code)}](#{kind.code})",
            kind.severity,
            "`check`, or a run" if kind.by_reading else "a run",
        )
        for kind in catalogue.CATALOGUE
    )
    return page(
        "# Findings",
        "A finding is `{code, severity, message, fix, where}`. An **error** is a hook that does not do what it "
        "evidently means; a **warning** probably does not; a healthy hook draws **notes** at most. A finding is "
        "milder than below where less is sure, or less is at stake. The examples are Claude Code's; every runtime gets "
        "the same findings from its own tables. A [port](../guide/port.md) has findings of its own, and "
        "[checking one file](../guide/check.md#one-file) may add the note `runtime-assumed`.",
        table(("Code", "Severity", "The example is found by"), rows),
        *map(_finding, catalogue.CATALOGUE),
    )


def _finding(kind: catalogue.Code) -> str:
    with Workbench(catalogue.RUNTIME) as bench:
        bench.files(kind.example)
        findings = (bench.check() if kind.by_reading else bench.run(catalogue.STEPS)).findings
        found = next(finding for finding in findings if finding.code == kind.code)
        message = found.message.replace(str(bench.project), "<project>")
    return page(
        f"## {kind.code}",
        prose(kind.meaning),
        _mending(kind.example, kind.fix),
        f"> {prose(message)}",
    )


def _mending(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The example and its fix, as one diff."""
    lines = []
    for name in dict.fromkeys([*before, *after]):
        old, new = (
            files.get(name, "").replace("\r", "␍").splitlines() for files in (before, after)
        )
        if changed := list(unified_diff(old, new, lineterm="", n=6))[2:]:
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
        "`bench.use(name)` adds a ready policy, and keyword arguments change its settings. Its scripts need only "
        "Python's standard library, and `export` writes them out for you to read and change. Guards fail closed: "
        "when one breaks, or cannot understand a call, it blocks.",
        block('bench.use("protect-env-files", files=[".env", "*.pem"])', "python"),
        table(
            ("Pack", "Does"),
            ((f"[{code(name)}](#{name})", prose(pack.purpose)) for name, pack in PACKS.items()),
        ),
        f"Runtimes with built-in packs of their own: {', '.join(own)}.",
        *map(_pack, PACKS.values()),
    )


def _pack(pack: Pack) -> str:
    settings = [
        (
            code(name),
            prose(spec.meaning),
            code(json.dumps(spec.default)) if len(repr(spec.default)) < 80 else "see below",
        )
        for name, spec in pack.settings.items()
    ]
    long = {
        name: spec.default for name, spec in pack.settings.items() if len(repr(spec.default)) >= 80
    }
    limits = [f"- {prose(text)}" for runtime in runtimes.every() if (text := _limit(runtime, pack))]
    return page(
        f"## {pack.name}",
        f"{prose(pack.purpose)} Its events, in Claude Code: {codes(dict.fromkeys(hook.event for hook in pack.hooks))}.",
        f"**What it cannot see.** {prose(pack.blind)}",
        table(("Setting", "Meaning", "Default"), settings) if settings else "",
        block(json.dumps(long, indent=2), "json") if long else "",
        page("It works on every runtime, except:", "\n".join(limits))
        if limits
        else "It works on every runtime.",
    )


def _limit(runtime: Runtime, pack: Pack) -> str:
    try:
        _, missing = drafts_for(runtime, pack, {})
    except WorkbenchError as error:
        return str(error)
    return f"{runtime.title} delivers a part. {' '.join(missing)}" if missing else ""
