"""How much an allow rule covers: whether that is any code, and one rule for many exact ones."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from workbench.engine.rules.book import STAR, Rulebook, Scope
from workbench.engine.rules.samples import FILLER, completed
from workbench.engine.settings import Rule
from workbench.engine.steps import bash
from workbench.formats.code_runners import commands_with_any_code

# With these, the arguments decide what is lost or published, so each use deserves its own yes.
_NEEDS_ITS_ARGUMENTS = re.compile(
    r"(?<![\w-])(rm|rmdir|mv|cp|dd|chmod|chown|p?kill|killall|sudo|curl|wget|ssh|scp|rsync|push|"
    r"publish|deploy|release|apply|destroy|delete|drop|reset|clean|checkout|restore|install|add)\b"
)


def any_code_allowed(book: Rulebook, rule: Rule, beside: Sequence[Rule] = ()) -> str:
    """A command with code of the caller's choice that an allow rule lets run. Empty if none.

    The rule need not be in the settings. `beside` are rules that may stop the command.
    """
    for scope in book.scopes(rule):
        for line in _with_any_code(book, scope):
            call = book.native(bash(line))
            if book.matches(rule, call):
                ruling = book.ruling(call, [rule, *beside])
                if ruling is None or ruling.verdict == "allow":
                    return line
    return ""


def _with_any_code(book: Rulebook, scope: Scope) -> Iterator[str]:
    if scope.kind == "tool" and scope.text in ("*", book.runtime.actions["bash"].name):
        scope = Scope("command", "*")
    if scope.kind != "command" or scope.is_exact:
        return
    head, tail = STAR.split(scope.text, maxsplit=1)
    tail = STAR.sub(FILLER, tail.rstrip("* "))
    open_quote = head.rstrip()[-1:] if head.rstrip().endswith((" '", ' "')) else ""
    start = head.rstrip().removesuffix(open_quote).split()
    for words in commands_with_any_code(start):
        added = " ".join(words[len(start) :])
        yield from filter(None, [completed(f"{head.rstrip()} {added}{tail}".strip())])


def merged(book: Rulebook, like: Rule, commands: Sequence[str]) -> Rule | None:
    """One allow rule for all these commands, if there is one that is narrow and that works."""
    columns = zip(*(re.findall(r"[^ /]*[ /]", f"{each} ") for each in commands), strict=False)
    shared = takewhile(lambda pieces: len(set(pieces)) == 1, columns)
    start = "".join(pieces[0] for pieces in shared)
    words = start.split()
    is_narrow = len(words) > 1 and re.match(r"(\./)?\w", words[-1])
    if not is_narrow or re.search(r"[|&;<>$`'\"]", start) or _NEEDS_ITS_ARGUMENTS.search(start):
        return None
    rule = book.spelled(Scope("command", f"{start}*"), like)
    if rule is None or book.set_aside(rule) or any_code_allowed(book, rule):
        return None
    stopping = [each for each in book.rules if each.behavior != "allow"]
    for command in commands:
        ruling = book.ruling(book.native(bash(command)), [rule, *stopping])
        if ruling and ruling.verdict != "allow":
            return None
    return rule


def exact_command(book: Rulebook, rule: Rule) -> str:
    """The one command that an allow rule is for, if it is for only one."""
    match book.scopes(rule):
        case [scope] if scope.kind == "command" and scope.is_exact and rule.behavior == "allow":
            return scope.text
    return ""
