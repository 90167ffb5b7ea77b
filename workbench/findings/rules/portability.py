"""Code that is written for one shell or system and runs under another."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.findings.codes import Code, with_script
from workbench.findings.crashes import Crash
from workbench.findings.edits import corrected, offer, with_code
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_crash
from workbench.findings.wording import quote
from workbench.reading.facts import Spot

_BASH = "[[ $(cat) == *--force* ]] || exit 0\necho 'Force-pushing is not allowed' >&2\nexit 2"

SHELL_NOT_PORTABLE = Code(
    "shell-not-portable",
    "warning",
    meaning=(
        "Bash syntax runs under `/bin/sh`, which is bash on macOS and dash on Debian. Or "
        "a script needs bash 4 or GNU's programs, which macOS lacks. Or PowerShell code "
        "reads a bare `$CLAUDE_PROJECT_DIR`, which is null there."
    ),
    example=with_script("#!/bin/sh", _BASH),
    fix=with_script("#!/usr/bin/env bash", _BASH),
)

_USES_BASH = "#!/usr/bin/env bash"
_KNOWS_ITS_SYSTEM = r"BASH_VERSI|OSTYPE|\buname\b|\A#!.*(?:zsh|/homebrew/|/usr/local/)"


@for_command
def bash_syntax_in_sh(context: HookContext) -> Iterator[Finding]:
    for piece in context.facts.pieces:
        found = [bashism for bashism in context.facts.bashisms if bashism.spot.piece is piece]
        # Code that looks at BASH_VERSION knows that it may run under another shell.
        if not found or "BASH_VERSION" in piece.text:
            continue
        forms = {bashism.syntax: bashism.portable for bashism in found}
        message = (
            f"It uses {', '.join(map(quote, forms))}, but runs under /bin/sh. That is bash on "
            "macOS, and dash on Debian and Ubuntu, where this fails or means something else."
        )
        if piece.path is None:
            use_bash = "move the code to a script that begins"
        else:
            use_bash = "start the script with bash, and begin it with"
        portable = ", ".join(map(quote, forms.values()))
        lead = f"Use {portable} instead, or {use_bash}:"
        code = re.sub(r"\A(?:#!.*\n)?", f"{_USES_BASH}\n", piece.text)
        change = with_code(context, piece, code) if piece.path else None
        fix = offer(lead, change, f"{lead}\n{_USES_BASH}")
        yield context.finding(SHELL_NOT_PORTABLE, message, fix, found[0].spot)


@for_crash
def failed_without_bash(crash: Crash) -> Iterator[Finding]:
    if crash.cause == "bash syntax":
        message = f"It uses bash's syntax under a /bin/sh that is not bash ({crash.how})."
        fix = f"Begin it with:\n{_USES_BASH}"
        yield crash.finding(SHELL_NOT_PORTABLE, message, fix, "error")


@for_command
def fails_on_macos(context: HookContext) -> Iterator[Finding]:
    if context.runtime.always_on_linux:
        return
    for piece in context.facts.pieces:
        found = [form for form in context.facts.not_on_macos if form.spot.piece is piece]
        if not found or re.search(_KNOWS_ITS_SYSTEM, piece.text):
            continue
        forms = {form.syntax: form.portable for form in found}
        message = (
            f"It uses {', '.join(map(quote, forms))}, which fails on macOS: "
            "that comes with bash 3.2, and with BSD's programs and not GNU's."
        )
        fix = f"Use {', '.join(map(quote, forms.values()))} instead."
        yield context.finding(SHELL_NOT_PORTABLE, message, fix, found[0].spot)


@for_command
def bare_powershell_variable(context: HookContext) -> Iterator[Finding]:
    for piece in context.facts.pieces:
        if piece.language != "powershell":
            continue
        for name in context.runtime.variables:
            if use := re.search(rf"\${name}\b(?!\s*=)", piece.text):
                spot = Spot.at(piece, use.start())
                message = (
                    f"In PowerShell `${name}` is a script variable, and null. "
                    "It is not the environment variable."
                )
                change = corrected(context, spot, use[0], f"$env:{name}")
                fix = offer("Read the environment:", change, f"Read `$env:{name}`.")
                yield context.finding(SHELL_NOT_PORTABLE, message, fix, spot, "error")
