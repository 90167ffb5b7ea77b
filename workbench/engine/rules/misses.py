"""Where a rule stops matching a call.

The rule's scope is laid beside the call. Where the call seems to lie in it, or a piece of the call
does, the runtime's own code is asked about that piece.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

from workbench.engine.rules.book import STAR, Rulebook, Scope, quoted
from workbench.engine.rules.samples import file_calls
from workbench.engine.settings import Rule
from workbench.engine.steps import Call
from workbench.formats import shell

_FITS = 1000.0
"""The nearness of a call that seems to lie in the scope. Otherwise it counts the words that do."""

_MOST_PARTS = 20
_LONGEST_LINE = 10_000
_PATH_IN_A_LINE = r"[\w~./@+-]*[./][\w./@+-]*\w"
_VERBS = {"read": "reading", "write": "changing"}


class Miss(NamedTuple):
    nearness: float
    why: str

    def is_as_near_as(self, nearest: "Miss") -> bool:
        return self.nearness > min(nearest.nearness - 1, _FITS / 2)


class Comparison:
    """One call, to be laid beside many rules.

    Attributes:
        line: Its command line, if it has one.
    """

    def __init__(self, book: Rulebook, call: Call) -> None:
        self.book = book
        self.call = call
        self._neutral = book.runtime.neutral(call.tool, call.input) or call
        self.line: str = self._neutral.input["command"] if self._neutral.tool == "bash" else ""

    @cached_property
    def parts(self) -> list[str]:
        """The commands of its line."""
        if not self.line or len(self.line) > _LONGEST_LINE:
            return []
        commands = [each.source for each in shell.read(self.line).commands if each.words]
        return list(dict.fromkeys(commands))[:_MOST_PARTS]

    def with_line(self, line: str) -> Call:
        changed = {key: line for key, value in self.call.input.items() if value == self.line}
        return self.call.replace(input=self.call.input | changed)

    def miss(self, rule: Rule, parts: Sequence[str] | None = None) -> Miss | None:
        """None if the rule is about something else. `parts` are the commands that matter."""
        misses: list[Miss] = []
        for scope in self.book.scopes(rule):
            if scope.kind == "command":
                misses += self._of_line(rule, scope, self.parts if parts is None else parts)
            elif scope.kind == "tool":
                misses += self._of_tool(rule, scope)
            elif scope.kind == "url":
                misses += self._of_url(rule, scope)
            elif self.line:
                misses += self._of_named_files(rule, scope)
            else:
                misses += self._of_file(rule, scope)
        nearest = max(misses, key=lambda miss: miss.nearness, default=None)
        if nearest and rule.never_matches:
            return nearest._replace(why=f"It matches no call. {rule.never_matches.why}")
        return nearest

    def _fits(self, rule: Rule, otherwise: str = "") -> Iterator[Miss]:
        """The call seems to lie in the scope, so only the runtime can say why it does not."""
        why = self.book.why_not(rule, self.call) or otherwise
        if why or rule.never_matches:
            yield Miss(_FITS, why)

    # Commands

    def _of_line(self, rule: Rule, scope: Scope, parts: Sequence[str]) -> Iterator[Miss]:
        title = self.book.runtime.title
        spans_commands = len(self.parts) > 1 and re.search(r"&&|[|;]", scope.text)
        if spans_commands and _fits(scope.text, self.line):
            why = f"{title} holds it against each command of the line, and it spans several."
            yield from self._fits(rule, why)
        program = STAR.split(scope.text.partition(" ")[0])[0].rpartition("/")[2].lower()
        for part in parts:
            if program not in part.lower():
                continue
            if _fits(scope.text, part):
                otherwise = f"{title} does not take {quoted(part)} for this pattern."
                if part != self.line and self.book.matches(rule, self.with_line(part)):
                    otherwise = f"It matches {quoted(part)} alone, but not as a part of this line."
                yield from self._fits(rule, otherwise)
                continue
            yield from self._further_in(rule, scope, part)
            for miss in _word_by_word(rule, scope, part):
                lead = f"It comes nearest to {quoted(part)}. " if len(self.parts) > 1 else ""
                yield miss._replace(why=lead + miss.why)

    def _further_in(self, rule: Rule, scope: Scope, part: str) -> Iterator[Miss]:
        """The command that the rule is for stands behind a variable, a wrapper or a folder."""
        program = re.escape(STAR.split(scope.text.partition(" ")[0])[0])
        found = re.search(rf"(?<=[\s/'\"]){program}(?![\w./-])", part) if program else None
        if found is None:
            return
        before, inner = part[: found.start()], part[found.start() :]
        if before.count("'") % 2 or before.count('"') % 2:
            inner = re.split("['\"]", inner)[0]
        if self.book.matches(rule, self.with_line(inner)):
            why = f"It matches {quoted(inner)}, but here {quoted(before)} comes before that."
            yield Miss(_FITS - 1, why)

    # Files

    def _absolute(self, name: str) -> Path:
        name = re.sub(r"^~(?=/|$)", lambda _: str(self.book.home), name)
        return Path(normpath(self.book.cwd / name))

    @cached_property
    def _named_files(self) -> dict[str, Path]:
        names = re.findall(_PATH_IN_A_LINE, " ".join(self.parts))[:_MOST_PARTS]
        return {name: self._absolute(name) for name in names}

    def _of_named_files(self, rule: Rule, scope: Scope) -> Iterator[Miss]:
        """A rule that guards a file, beside a command that names the file."""
        for name, path in self._named_files.items() if rule.behavior != "allow" else ():
            if not _folders_that_fit(scope, path):
                continue
            call = next(file_calls(self.book, scope.kind, path))
            if self.book.matches(rule, call):
                why = (
                    f"It covers {_VERBS[scope.kind]} {quoted(name)} with {call.tool}, but "
                    f"{self.book.runtime.title} does not apply it to this command."
                )
                yield Miss(_FITS - 2, why)
            else:
                yield from self._of_path(rule, scope, path)

    def _of_file(self, rule: Rule, scope: Scope) -> Iterator[Miss]:
        name = self._neutral.input.get("path")
        if not isinstance(name, str) or len(name) > _LONGEST_LINE:
            return
        path = self._absolute(name)
        kind = "write" if self._neutral.tool in ("write", "edit") else "read"
        if kind == scope.kind:
            yield from self._of_path(rule, scope, path)
        elif self.book.matches(rule, next(file_calls(self.book, scope.kind, path))):
            why = f"It covers {_VERBS[scope.kind]} this file, but not {_VERBS[kind]} it."
            yield Miss(_FITS - 2, why)

    def _of_path(self, rule: Rule, scope: Scope, path: Path) -> Iterator[Miss]:
        label = self.book.label
        folders = _folders_that_fit(scope, path)
        if scope.start in folders and not scope.meant_start:
            yield from self._fits(rule, f"{self.book.runtime.title} reads the pattern otherwise.")
        elif folders and (rule.behavior == "allow" or re.search(r"\w", scope.text)):
            start = "the project" if scope.start == self.book.setup.project else ""
            why = (
                f"Its pattern starts from {start or quoted(label(scope.start))}, so it stands for "
                f"{quoted(label(scope.start / scope.text))}, and not for {quoted(label(path))}."
            )
            if scope.meant_start or ".." in scope.text:
                why = self.book.why_not(rule, self.call) or why
            yield Miss(_FITS - 1, why)
        elif path.is_relative_to(scope.start):
            yield from _name_by_name(rule, scope, path.relative_to(scope.start).parts)

    # URLs and tools

    def _of_url(self, rule: Rule, scope: Scope) -> Iterator[Miss]:
        url = self.call.input.get("url")
        urls = [url] if isinstance(url, str) else re.findall(r"https?://\S+", " ".join(self.parts))
        wanted = _host(scope.text)
        for host in map(_host, urls):
            if fnmatchcase(host, wanted) and self.line:
                if rule.behavior != "allow":
                    yield Miss(_FITS - 2, f"It covers {self.book.fetch_tool}, and no command.")
            elif fnmatchcase(host, wanted):
                yield from self._fits(rule, f"It is for {quoted(scope.text)} and nothing else.")
            elif host.split(".")[-2:] == wanted.split(".")[-2:] and not self.line:
                why = f"It is for the host {quoted(wanted)}, and {quoted(host)} is another."
                yield Miss(2, why)

    def _of_tool(self, rule: Rule, scope: Scope) -> Iterator[Miss]:
        name, wanted = self.call.tool, scope.text
        if _fits(wanted, name):
            differing = [
                f"It wants {quoted(value)} as {key}, and the call has {quoted(str(given))}."
                for key, value in scope.input.items()
                if (given := self.call.input.get(key, "")) != value
                if rule.behavior == "allow" or _likeness(value, str(given)) > 0.6
            ]
            yield from self._fits(rule, "".join(differing))
            return
        specs = [self.book.runtime.tools.get(each) for each in (name, wanted)]
        if any(specs):
            is_near = {spec and spec.action for spec in specs} == {"write", "edit"}
        else:  # MCP tools: the same words otherwise joined, or with more words among them
            words = iter(re.findall(r"[a-z0-9]+", name.lower()))
            is_near = all(word in words for word in re.findall(r"[a-z0-9]+", wanted.lower()))
            is_near |= rule.behavior == "allow" and _likeness(wanted, name) > 0.7
        if is_near:
            why = f"It names the tool {quoted(wanted)}, and this is {quoted(name)}."
            yield Miss(1 + _likeness(wanted, name), why)


def _fits(pattern: str, text: str) -> bool:
    """Whether a text has a pattern's pieces in order. A last ` *` may stand for nothing."""
    first, *rest = (piece.replace("\\*", "*") for piece in STAR.split(pattern))
    if not rest:
        return text == first
    if pattern.endswith(" *") and _fits(pattern[:-2], text):
        return True
    position = len(first) if text.startswith(first) else -1
    for piece in rest[:-1]:
        if position < 0 or (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return position >= 0 and text[position:].endswith(rest[-1])


def _word_by_word(rule: Rule, scope: Scope, command: str) -> Iterator[Miss]:
    wanted, given = scope.text.replace("\\*", "*").split(), command.split()
    same = 0
    while same < min(len(wanted), len(given)) and wanted[same] == given[same]:
        same += 1
    wants, has = " ".join(wanted[same:]), " ".join(given[same:])
    next_wanted, next_given = wants.partition(" ")[0], has.partition(" ")[0]
    if not same and _bare(next_wanted) != _bare(next_given):
        return

    # A deny rule for `git push` is no news beside `git status`, but it is beside `git -C x push`.
    missing = [word for word in wanted[same:] if word.strip("*") not in has]
    is_option = next_wanted.startswith("-") and " -" in f" {has}"
    if rule.behavior != "allow" and same == 1 and missing and not is_option:
        return

    if not wants and not has:
        why = "The words are the same, but not the spaces between them."
    elif not wants:
        why = f"It ends before {quoted(has)}."
    elif not same:
        why = f"It wants the program written as {quoted(next_wanted)}, not {quoted(next_given)}."
    else:
        why = f"After {quoted(' '.join(given[:same]))} it wants "
        why += quoted(wants.removesuffix(" *"))
        why += f", and the command has {quoted(has)}." if has else ", and the command ends."
        if next_wanted and next_given.startswith(next_wanted) and not scope.is_exact:
            why += f" A space must follow {quoted(next_wanted)}."
    if scope.is_exact:
        why = f"It is exact: with no wildcard, it matches one command. {why}"
    yield Miss(same + (not missing) + _likeness(next_wanted, next_given), why)


def _bare(program: str) -> str:
    """A program without its folder, quotes, case or version."""
    return program.strip("'\"").rpartition("/")[2].lower().rstrip("0123456789.")


def _folders_that_fit(scope: Scope, path: Path) -> list[Path]:
    """The folders from which a pattern would lead to a file, or to a folder around it."""
    wanted = [name for name in scope.text.lower().split("/") if name not in ("", ".", "..")]
    names = [name.lower() for name in path.parts]
    starts = [depth for depth in range(1, len(names)) if _leads_to(wanted, names[depth:])]
    return [Path(*path.parts[:depth]) for depth in starts]


def _leads_to(wanted: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}
    for pattern in wanted:
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if names[at:] and fnmatchcase(names[at], pattern)}
        if not reached:
            return False
    return True


def _name_by_name(rule: Rule, scope: Scope, names: Sequence[str]) -> Iterator[Miss]:
    wanted = scope.text.strip("/").split("/")
    same = 0
    while same < min(len(wanted), len(names)) - 1 and fnmatchcase(names[same], wanted[same]):
        same += 1
    is_alike = bool(names) and _is_alike(wanted[-1], names[-1])
    if is_alike and wanted[same:-1] in ([], ["**"]):
        why = f"It wants the name {quoted(wanted[-1])}, and the file's is {quoted(names[-1])}."
        yield Miss(same + 1, why)
    elif same and "*" not in wanted[0] and (rule.behavior == "allow" or same > 1 or is_alike):
        wants, has = "/".join(wanted[same:]), "/".join(names[same:])
        after = quoted("/".join(names[:same]) + "/")
        yield Miss(same, f"After {after} it wants {quoted(wants)}, and the path has {quoted(has)}.")


def _is_alike(pattern: str, name: str) -> bool:
    """Such as `.env` and `.env.local`."""
    text = pattern.strip("*").rstrip(".")
    return len(text) > 2 and text in name


def _host(url: str) -> str:
    return re.split(r"[/:?#]", url.partition("://")[2] or url)[0].lower()


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:80], other[:80]).ratio()
