"""A session's rules and folders, and what they make of reading or writing one path."""

from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from workbench.engine.answers import Caveat, Decider, rule_decider
from workbench.engine.settings import Rule
from workbench.runtimes.claude_code.permissions import paths
from workbench.runtimes.claude_code.permissions.syntax import form_of, shown

PROMPT = Decider("default", "the default prompt")
_LINKS = Caveat("documented", "A symbolic link is judged both by its own path and by its target's.")


class Level(IntEnum):
    """How much stands between a call and its running, from nothing to a deny rule."""

    FREE = 0
    ALLOWED = 1
    PROMPT = 2
    PLANNING = 3
    PROTECTED = 4
    CRITICAL = 5
    ASK_RULE = 6
    DENIED = 7


class Need(NamedTuple):
    """What a call, or one part of it, needs. `why` is a clause; the highest need of a call's parts counts."""

    level: Level
    by: Decider
    why: str
    caveats: tuple[Caveat, ...] = ()


def highest(needs: list[Need]) -> Need:
    return max(needs, key=lambda need: need.level)


def by_rule(rule: Rule, subject: str) -> Need:
    level = {"allow": Level.ALLOWED, "ask": Level.ASK_RULE, "deny": Level.DENIED}[rule.behavior]
    return Need(
        level, rule_decider(rule), f"the {rule.behavior} rule `{rule.text}` covers {subject}"
    )


class Policy:
    """What calls are judged by."""

    def __init__(
        self,
        rules: list[Rule],
        mode: str,
        project: Path,
        home: Path,
        config_dir: Path,
        extra_folders: list[str],
    ) -> None:
        self.rules = list(rules)
        self.mode = mode
        self.project = self.cwd = project
        self.home = home
        self.config_dir = config_dir
        self.extra_folders = list(extra_folders)

    @property
    def accepts_edits(self) -> bool:
        return self.mode in ("acceptEdits", "auto")

    def patterns(self, tool: str) -> list[tuple[Rule, str]]:
        """The rules about some of a tool's calls, each with its content."""
        forms = ((rule, form_of(rule.text)) for rule in self.rules)
        return [(rule, form.content) for rule, form in forms if form.tool == tool and form.content]

    def folders(self) -> list[Path]:
        return [
            self.project,
            *(paths.absolute(name, self.project, self.home) for name in self.extra_folders),
        ]

    def inside(self, path: Path) -> bool:
        target = paths.real(path)
        return any(target.is_relative_to(paths.real(folder)) for folder in self.folders())

    def label(self, path: Path) -> str:
        if path != self.project and path.is_relative_to(self.project):
            return shown(str(path.relative_to(self.project)))
        return shown(f"~/{path.relative_to(self.home)}" if self.home in path.parents else str(path))

    def path_rules(self, path: Path, writes: bool, by_shell: bool = False) -> list[Rule]:
        """The rules that cover an access. A Read deny also stops writes; an Edit allow also opens reads.

        A shell command meets no ask rule, and its writes no Read deny.
        """
        own, other, crossing = ("Edit", "Read", "deny") if writes else ("Read", "Edit", "allow")
        patterns = self.patterns(own) + [
            pair for pair in self.patterns(other) if pair[0].behavior == crossing
        ]
        found: list[Rule] = []
        for rule, pattern in patterns:
            if by_shell and (
                rule.behavior == "ask" or (writes and form_of(rule.text).tool == "Read")
            ):
                continue
            if not self._covers(rule, pattern.removeprefix("!"), path):
                continue
            if pattern.startswith("!"):
                found = [earlier for earlier in found if not _carves(rule, earlier)]
            else:
                found.append(rule)
        return found

    def _covers(self, rule: Rule, pattern: str, path: Path) -> bool:
        slash = self.config_dir if rule.layer == "user" else self.project
        anchors = paths.Anchors(slash, self.home, self.cwd)
        restricts = rule.behavior != "allow"
        fits = (
            paths.path_fits(pattern, name, anchors, any_depth=restricts)
            for name in {path, paths.real(path)}
        )
        return any(fits) if restricts else all(fits)

    def access(
        self, path: Path, writes: bool, general: Rule | None = None, by_shell: bool = False
    ) -> Need:
        """What reading or writing a path needs. `general` is a rule that allows the whole tool."""
        name = self.label(path)
        needs = [
            by_rule(rule, name)
            for rule in self.path_rules(path, writes, by_shell) + ([general] if general else [])
        ]
        if not needs:
            needs.append(self._unruled(path, writes))
        if writes and (guard := self._protected(path)):
            needs.append(guard)
        need = highest(needs)
        return need._replace(caveats=(*need.caveats, _LINKS)) if self._is_linked(path) else need

    def _is_linked(self, path: Path) -> bool:
        base = self.project if path.is_relative_to(self.project) else path.parent
        return paths.real(path) != paths.real(base) / path.relative_to(base)

    def _unruled(self, path: Path, writes: bool) -> Need:
        name = self.label(path)
        if not self.inside(path):
            return Need(Level.PROMPT, PROMPT, f"{name} is outside the project")
        if not writes:
            return Need(
                Level.FREE, Decider("default", "a read in the project"), f"{name} is in the project"
            )
        if self.accepts_edits:
            why = f"{self.mode} mode accepts changes to files in the project, such as {name}"
            return Need(Level.ALLOWED, Decider("mode", self.mode), why)
        return Need(Level.PROMPT, PROMPT, f"no rule allows writing to {name}")

    def _protected(self, path: Path) -> Need | None:
        found = paths.protected(path) or paths.protected(paths.real(path))
        if not found:
            return None
        name, evidence = found
        caveats = (
            () if evidence == "recorded" else (Caveat(evidence, f"{name} is a protected path."),)
        )
        why = f"{self.label(path)} is a protected path, which no allow rule or hook opens"
        return Need(Level.PROTECTED, Decider("default", "a protected path"), why, caveats)


def _carves(negation: Rule, earlier: Rule) -> bool:
    """Whether `!pattern` takes its paths out of an earlier rule: one of the same list, with no anchor."""
    same_list = (negation.source, negation.behavior) == (earlier.source, earlier.behavior)
    form = form_of(earlier.text)
    return (
        same_list
        and form.tool == form_of(negation.text).tool
        and not str(form.content).startswith(("/", "~/"))
    )
