"""Code and settings that were seen, and not read or not modelled."""

from collections.abc import Iterator

from workbench.engine.findings import Finding, not_read, unknown_key
from workbench.engine.runtime import LoadedPolicy
from workbench.findings.codes import GUARD, Code, project, with_script
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.rules import for_command, for_policy
from workbench.findings.wording import quote
from workbench.reading.following import MAX_BYTES, MAX_PIECES

NOT_READ = Code(
    "not-read",
    "note",
    meaning=(
        "A source of hooks, or a script, was seen and not read, so having no other finding "
        "says nothing about it."
    ),
    example=with_script("#!/usr/bin/env perl", "exit 0 unless <STDIN> =~ /--force/;\nexit 2;"),
    fix=with_script("#!/bin/sh", GUARD),
    loaders=not_read,
)
NOT_MODELLED = Code(
    "not-modelled",
    "warning",
    meaning=(
        "A setting, a variable, a file or a mod can change verdicts, and the workbench does not "
        "model it. Each step that it could change gets the verdict `unknown`."
    ),
    example={**project(), ".claude/settings.local.json": {"sandbox": {"enabled": True}}},
    fix={},
)
UNKNOWN_KEY = Code(
    "unknown-key",
    "note",
    meaning=(
        "The imitated release does not know this settings key. It is misspelt, or it belongs to "
        "another release."
    ),
    example={**project(), ".claude/settings.local.json": {"disableAllHook": False}},
    fix={**project(), ".claude/settings.local.json": {"disableAllHooks": False}},
    loaders=unknown_key,
)

_WHY = {
    "size": f"it is larger than {MAX_BYTES // 1000} KB",
    "count": f"only the first {MAX_PIECES} scripts of a hook are read",
    "language": "only shell, Python and JavaScript are read",
    "syntax": "it could not be parsed",
    "outside": "it is outside the folders that were loaded",
}


@for_policy
def not_modelled(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    for unknown in loaded.settings.unknowns:
        yield NOT_MODELLED.finding(unknown.why, unknown.advice, unknown.where)


@for_command
def code_not_read(context: HookContext) -> Iterator[Finding]:
    # A script that cannot start has its own finding.
    missing = {obstacle.path for obstacle in context.facts.obstacles if obstacle.kind == "missing"}
    for why, spot, path in context.facts.unread:
        if path in missing or (why == "outside" and context.single_file):
            continue
        name = quote(context.label(path)) if path else "Its command"
        message = f"{name} was not checked, because {_WHY[why]}."
        fix = "Fire the calls that you care about: a run shows what it does."
        if why == "outside":
            fix = "Move it into the project, or load the folder that holds it, as with `--home`."
        yield context.finding(NOT_READ, message, fix, spot)
