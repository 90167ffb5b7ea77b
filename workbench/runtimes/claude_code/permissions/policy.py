"""A session's rules, mode and folders, and what reading or writing one path needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workbench.engine.answers import Caveat, Decider, rule_decider
from workbench.engine.settings import Rule
from workbench.limits import in_backticks
from workbench.runtimes.claude_code.documents import Definition
from workbench.runtimes.claude_code.permissions import paths
from workbench.runtimes.claude_code.permissions.syntax import is_skipped, parse_rule
from workbench.runtimes.common.places import real_path

DEFAULT_PROMPT = Decider("default", "the default prompt")
_LINKS = Caveat("documented", "A symbolic link is judged both by its own path and by its target's.")


class Level(IntEnum):
    """How much stands between a call and its running."""

    FREE = 0  # it needs no permission
    ALLOWED = 1  # an allow rule or the mode lets it run
    PROMPT = 2  # the user is asked, unless a hook allows it
    PLANNING = 3  # a change in plan mode; from here on, a hook's allow does not help
    PROTECTED = 4  # a write to a protected path
    CRITICAL = 5  # from here on, even bypassPermissions mode asks
    ASK_RULE = 6
    DENIED = 7


_RULE_LEVELS = {"allow": Level.ALLOWED, "ask": Level.ASK_RULE, "deny": Level.DENIED}


class Need(NamedTuple):
    """What a call, or one part of it, needs. `why` is a clause.

    `rests_on_list`: it comes from our approximate list of read-only commands.
    """

    level: Level
    by: Decider
    why: str
    caveats: tuple[Caveat, ...] = ()
    rests_on_list: bool = False


def highest(needs: list[Need]) -> Need:
    """The need that counts. Of equals, it is the first."""
    return max(needs, key=lambda need: need.level)


def rule_need(rule: Rule, subject: str) -> Need:
    why = f"the {rule.behavior} rule `{rule.text}` covers {subject}"
    return Need(_RULE_LEVELS[rule.behavior], rule_decider(rule), why)


def prompt_need(why: str) -> Need:
    return Need(Level.PROMPT, DEFAULT_PROMPT, why)


class Fence(NamedTuple):
    """A setting that keeps file tools in the project, and in these additional directories."""

    by: Decider
    extra_folders: tuple[str, ...]


@dataclass(kw_only=True)
class Policy:
    """What calls are judged by. A session changes its rules, mode and folders as it goes.

    Attributes:
        definitions: Skills, agents and custom commands.
        classifier_modes: The modes in which a classifier answers in the user's place.
        classifies_all_shell: No allow rule for a shell skips the classifier.
        classifies_removals: The classifier also decides on the removal of a critical path.
        has_terminal: A person sits at it.
    """

    rules: list[Rule]
    mode: str
    project: Path
    cwd: Path
    home: Path
    config_dir: Path
    extra_folders: list[str]
    definitions: list[Definition] = field(default_factory=list)
    read_fence: Fence | None = None
    write_fence: Fence | None = None
    shell_started: bool = False  # a Bash call has run
    classifier_modes: tuple[str, ...] = ()
    classifies_all_shell: bool = False
    classifies_removals: bool = False
    has_terminal: bool = False

    @property
    def accepts_edits(self) -> bool:
        return self.mode in ("acceptEdits", "auto")

    @property
    def denies_reads(self) -> bool:
        """Whether a deny rule keeps some file from being read."""
        return any(rule.behavior == "deny" for rule, _ in self.patterns("Read"))

    @property
    def restricts_reads(self) -> bool:
        """Whether a deny or an ask rule covers the reading of some file."""
        return any(rule.behavior != "allow" for rule, _ in self.patterns("Read"))

    def patterns(self, tool: str) -> list[tuple[Rule, str]]:
        """The rules about some of a tool's calls, each with its content."""
        found = []
        for rule in self.rules:
            parsed = parse_rule(rule.text)
            if parsed.tool == tool and parsed.content and not is_skipped(rule.text):
                found.append((rule, parsed.content))
        return found

    def is_inside(self, path: Path, extra_folders: Sequence[str] | None = None) -> bool:
        """Whether a path lies in the project or in an additional directory, by default in any."""
        # Case: permissions/additional-directories-count-as-the-project
        extra = self._absolute(self.extra_folders if extra_folders is None else extra_folders)
        folders = (self.project, self._real_project, *extra, *map(real_path, extra))
        # Case: permissions/link-into-the-project-is-outside
        return all(
            any(paths.below(name, folder) is not None for folder in folders)
            for name in {path, real_path(path)}
        )

    def _absolute(self, folders: Sequence[str]) -> list[Path]:
        return [paths.absolute(name, self.project, self.home) for name in folders]

    @cached_property
    def _real_project(self) -> Path:
        return real_path(self.project)

    def label(self, path: Path) -> str:
        """A path as a sentence names it."""
        if relative := paths.below(path, self.project):
            return in_backticks(relative)
        if relative := paths.below(path, self.home):
            return in_backticks(f"~/{relative}")
        return in_backticks(str(path))

    # The rules for a path

    def path_rules(self, path: Path, *, writes: bool, by_shell: bool = False) -> list[Rule]:
        """The rules that cover reading or writing a path."""
        found = self._covering(self._path_patterns(writes, by_shell), path)
        if writes or by_shell:  # Case: permissions/edit-allow-rule-opens-no-read-by-the-shell
            return found
        # What a rule lets be edited may be read.
        # Case: permissions/edit-allow-opens-a-read-only-where-it-opens-the-edit
        edits = self._covering(self.patterns("Edit"), path)
        opens = edits and all(rule.behavior == "allow" for rule in edits)
        return found + edits if opens and not self._protection(path) else found

    def _covering(self, patterns: list[tuple[Rule, str]], path: Path) -> list[Rule]:
        names = {path, real_path(path)} if patterns else set()
        found: list[Rule] = []
        for rule, pattern in patterns:
            if not self._covers(rule, pattern.removeprefix("!"), names):
                continue
            if pattern.startswith("!"):
                found = [earlier for earlier in found if not _negates(rule, earlier)]
            else:
                found.append(rule)
        return found

    def _path_patterns(self, writes: bool, by_shell: bool) -> list[tuple[Rule, str]]:
        # Case: permissions/write-path-rules-are-never-consulted
        read_rules = self.patterns("Read")
        edit_rules = self.patterns("Edit")
        if by_shell or not writes:
            found = edit_rules if writes else read_rules
        else:  # Case: permissions/read-deny-covers-read-write-and-cat
            found = edit_rules + [pair for pair in read_rules if pair[0].behavior == "deny"]
        if by_shell:  # Case: permissions/path-rules-and-shell-commands
            return [pair for pair in found if pair[0].behavior != "ask"]
        return found

    def _covers(self, rule: Rule, pattern: str, names: set[Path]) -> bool:
        """`names` are a file's path and, if that is a link, its target."""
        # Case: permissions/single-slash-in-user-settings-is-not-the-project
        slash = self.config_dir if rule.layer == "user" else self.project
        anchors = paths.Anchors(slash, self.home, self.cwd)
        if rule.behavior == "allow":  # Case: permissions/folder-allow-is-anchored
            return all(
                paths.path_matches(pattern, name, anchors, any_depth=False) for name in names
            )
        starts = [anchors]
        # Case: permissions/relative-deny-reaches-additional-directories
        if not pattern.startswith(("/", "~/")):
            starts += [anchors._replace(cwd=each) for each in self._absolute(self.extra_folders)]
        # Case: permissions/folder-deny-matches-at-any-depth
        return any(
            paths.path_matches(pattern, name, start, any_depth=True)
            for name in names
            for start in starts
        )

    # What a path needs

    def path_need(
        self, path: Path, *, writes: bool, by_shell: bool = False, tool_allow: Rule | None = None
    ) -> Need:
        """What reading or writing a path needs. `tool_allow` is a rule that allows the tool."""
        rules = self.path_rules(path, writes=writes, by_shell=by_shell)
        if tool_allow and not self.stops_short(tool_allow, path):
            rules.append(tool_allow)
        needs = [rule_need(rule, self.label(path)) for rule in rules]
        if not needs and tool_allow:
            why = f"{self.label(path)} is outside the project, where `{tool_allow.text}` ends"
            needs.append(prompt_need(why))
        elif not needs:
            needs.append(self._need_without_rules(path, writes))
        if writes and (protection := self._protection(path)):
            needs.append(protection)
        need = highest(needs)
        if self._is_linked(path):
            return need._replace(caveats=(*need.caveats, _LINKS))
        return need

    def stops_short(self, rule: Rule, path: Path) -> bool:
        """Unlike a bare `Read`, the allow rule `Read(*)` ends at the working directories."""
        # Case: permissions/star-rule-outside-project
        return rule.behavior == "allow" and rule.text.endswith("(*)") and not self.is_inside(path)

    def _need_without_rules(self, path: Path, writes: bool) -> Need:
        name = self.label(path)
        if not self.is_inside(path):  # Case: permissions/read-outside-the-project-asks
            return prompt_need(f"{name} is outside the project")
        if not writes:
            by = Decider("default", "a read in the project")
            return Need(Level.FREE, by, f"{name} is in the project")
        # Case: permissions/accept-edits-mode-runs-writes-unless-a-rule-objects
        if self.accepts_edits:
            why = f"{self.mode} mode accepts changes to files in the project, such as {name}"
            return Need(Level.ALLOWED, Decider("mode", self.mode), why)
        return prompt_need(f"no rule allows writing to {name}")

    def _protection(self, path: Path) -> Need | None:
        found = paths.protected(path) or paths.protected(real_path(path))
        if not found:
            return None
        name, evidence = found
        why = f"{self.label(path)} is a protected path, which no allow rule or hook opens"
        need = Need(Level.PROTECTED, Decider("default", "a protected path"), why)
        if evidence != "recorded":
            return need._replace(caveats=(Caveat(evidence, f"{name} is a protected path."),))
        return need

    def _is_linked(self, path: Path) -> bool:
        """Whether it leads through a symbolic link, other than one to the project itself."""
        relative = paths.below(path, self.project)
        if relative is not None:
            return real_path(path) != self._real_project / relative
        return real_path(path) != real_path(path.parent) / path.name


def _negates(negation: Rule, earlier: Rule) -> bool:
    """Whether `!pattern` takes its paths out of an earlier rule: an unanchored one of its list."""
    if (negation.source, negation.behavior) != (earlier.source, earlier.behavior):
        return False
    tool, content = parse_rule(earlier.text)
    return tool == parse_rule(negation.text).tool and not str(content).startswith(("/", "~/"))
