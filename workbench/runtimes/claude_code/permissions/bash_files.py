"""What the files that a command line names need, and what `cd` does to that.

Claude Code follows a `cd` only where it is sure of the result: the line starts with it, its folder
starts with `/` or `.` and lies within the session's, and only `&&` comes after. After any other
`cd`, it asks before a write. Under a Read deny rule it then asks before a read too, unless the
whole line only reads.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.answers import Decider
from workbench.engine.settings import Rule
from workbench.formats import shell
from workbench.limits import in_backticks
from workbench.runtimes.claude_code.permissions import paths, programs, read_only
from workbench.runtimes.claude_code.permissions.policy import Level, Need, Policy, prompt_need
from workbench.runtimes.claude_code.permissions.programs import FileAccess

_LEADING_HOME = r"^\$(HOME\b|\{HOME\})"
_ANCHORED = r"/|\.\.?(/|$)"  # the shell looks any other folder up in CDPATH
_THROUGH_PARENT = r"[^/.]/\.\.(/|$)"
_WILDCARD = r"[*?[\]]"
_WORKING_FOLDER = ("$PWD", "${PWD}", "$(pwd)")
_ROOT_IF_EMPTY = r"\$(\w+|\{\w+\})/($|[*$])"
_GOING_BACK = (("cd", "-"), ("popd",))
_GIT_INTERNALS = ("HEAD", "objects", "refs", "hooks")


def files_of(command: shell.Command) -> list[FileAccess]:
    """The files that a command names, as arguments and in redirections."""
    argv = _acting_argv(command)
    computed = {word.text for word in command.words if word.dynamic}
    globs = {word.text for word in command.words if word.is_glob}
    files = []
    for file in programs.files_of(argv) if argv else []:
        # As arguments, only these devices are free.
        if file.name != "/dev/stdin" and (argv[0], file.name) != ("tee", "/dev/null"):
            files.append(file._replace(computed=file.name in computed, is_glob=file.name in globs))
    # Case: permissions/redirect-target-is-checked-as-a-write
    for writes, target in command.redirects:
        if target.text != "/dev/null":
            files.append(FileAccess(target.text, writes, redirected=True, computed=target.dynamic))
    return files


def _acting_argv(command: shell.Command) -> programs.Argv:
    """The command whose files count: it is behind harmless wrappers and `env`, but not `sudo`."""
    argv = programs.innermost(command.argv)
    return programs.wrapped_command(argv) if argv[:1] == ("env",) else argv


def folder_after(policy: Policy, source: str) -> Path:
    """Where the shell is once the line has run. Outside the session's folders, it is put back."""
    script = shell.read(source)
    if script.constructs & {"a subshell", "a command substitution"}:
        return policy.cwd
    steps = [_with_home(policy, name) for name in map(_cd_target, script.commands) if name]
    cwd = paths.absolute(os.path.join("", *steps), policy.cwd, policy.home)
    return cwd if policy.is_inside(cwd) else policy.project


def _cd_target(command: shell.Command) -> str:
    """The folder that a command changes to. Empty for any other command, and for `cd -`."""
    if command.argv[:1] not in (("cd",), ("pushd",)):
        return ""
    files = programs.files_of(("cd", *command.argv[1:]))
    return files[0].name if files else ""


def _joins_only_with_and(line: str) -> bool:
    """A `;`, a line break or a single `&` counts even in quotes or in `2>&1`. A `|` does not."""
    # Case: permissions/any-other-separator-hides-the-cd
    return not re.search(r"[;\n&]", line.replace("&&", "")) and "|" not in shell.mask_quoted(line)


def _with_home(policy: Policy, name: str) -> str:
    return re.sub(rf"{_LEADING_HOME}|^~(?=/|$)", lambda _: str(policy.home), name)


class LineFiles:
    """The files of one command line.

    Attributes:
        cds: The folders that the line changes to, as written.
        folder: Where the first of them leads.
        followed: Claude Code is sure that the commands run in `folder`.
        reads_followed: It is sure enough to check the files that they read.
    """

    def __init__(self, policy: Policy, line: str) -> None:
        self.policy = policy
        self.commands = shell.read(line).commands
        # Case: permissions/cd-to-the-working-folder-is-ignored
        targets = map(_cd_target, self.commands)
        self.cds = [name for name in targets if name and name != str(policy.cwd)]
        self.folder = policy.cwd
        if self.cds:
            self.folder = self._path(self.cds[0], policy.cwd)
        # Case: permissions/cd-is-followed-only-when-certain
        starts_anchored = (
            len(self.cds) == 1
            and self.cds[0] == _cd_target(self.commands[0])
            and re.match(_ANCHORED, self.cds[0]) is not None
            # Case: permissions/cd-outside-the-session-is-not-followed
            and policy.is_inside(self.folder)
        )
        self.followed = not self.cds or (starts_anchored and _joins_only_with_and(line))
        # Case: permissions/read-after-cd-needs-a-read-only-line
        self.reads_followed = starts_anchored and all(
            read_only.is_read_only(command) for command in self.commands[1:] if command.words
        )

    def line_needs(self) -> Iterator[Need]:
        """What the line needs for its `cd`s and its use of git, whatever its commands need."""
        # Case: permissions/cd-with-git-or-another-cd-asks
        returns = [command for command in self.commands if command.argv in _GOING_BACK]
        if len(self.cds) + len(returns) > 1:
            yield prompt_need("the line changes folder more than once")
        if not any(programs.innermost(command.argv)[:1] == ("git",) for command in self.commands):
            return
        if self.folder != self.policy.cwd or any(".." in name for name in self.cds):
            yield prompt_need("the line changes folder and runs git, which may run hooks there")
        for command in self.commands:
            for file in files_of(command):
                if file.writes and file.name.removeprefix("./").split("/")[0] in _GIT_INTERNALS:
                    why = (
                        f"the line writes {in_backticks(file.name)}, which git may take for its own"
                    )
                    yield prompt_need(why)

    def rules(self) -> Iterator[Rule]:
        """The Read and Edit rules that cover one of the files."""
        for command in self.commands:
            for file in files_of(command):
                writes = file.writes and not file.copied
                for path in self._places(command, file):
                    yield from self.policy.path_rules(path, writes=writes, by_shell=True)

    def needs(self, command: shell.Command, *, allowed: bool) -> Iterator[Need]:
        """What a command's files need. `allowed`: an allow rule covers the command."""
        argv = programs.innermost(command.argv)
        # Case: permissions/cp-and-mv-with-options-ask
        has_options = argv[:1] in (("cp",), ("mv",)) and any(word[:1] == "-" for word in argv)
        # Case: permissions/writer-without-a-file-asks-after-cd
        if not self.followed and programs.writes_no_named_file(argv):
            yield prompt_need(
                f"the line changes folder, so {in_backticks(argv[0])} cannot be checked"
            )
        for file in files_of(command):
            if doubt := _doubt_about_name(file):
                yield prompt_need(f"{in_backticks(file.name)} {doubt}")
                # Case: permissions/redirect-to-home-meets-path-rules
                if file.writes and (not file.redirected or "$" in file.name):
                    continue  # not even a deny rule is tried on it
            path, *elsewhere = self._places(command, file)
            need, *other_needs = (
                self.policy.path_need(place, writes=file.writes, by_shell=True)
                for place in (path, *elsewhere)
            )
            denials = [found for found in (need, *other_needs) if found.level == Level.DENIED]
            if denials:
                if not file.copied:  # an Edit rule does not stop a file from being copied
                    yield denials[0]
            elif has_options and not file.redirected:
                yield prompt_need(
                    f"the options in {in_backticks(command.source)} hide what it changes"
                )
            elif doubt := self._doubt_about_folder(command, file):
                yield prompt_need(f"the line changes folder, so {in_backticks(file.name)} {doubt}")
            elif not (allowed and self._is_covered_by_allow_rule(file, path, need)):
                yield need

    def _is_covered_by_allow_rule(self, file: FileAccess, path: Path, need: Need) -> bool:
        """A rule that allows the command covers its arguments in the project, but no redirect."""
        return need.level == Level.PROMPT and not file.redirected and self.policy.is_inside(path)

    def critical_removals(self) -> Iterator[Need]:
        """The `rm`s that ask in every mode. They are found in unreadable lines too."""
        # Case: permissions/removing-the-project-always-asks
        for command in self.commands:
            argv = _acting_argv(command)
            is_script = argv[:2] in (("sh", "-c"), ("bash", "-c")) and len(argv) > 2
            for inner in shell.read(argv[2]).commands if is_script else [command]:
                if target := self._critical_target(_acting_argv(inner)):
                    why = (
                        f"{in_backticks(inner.source)} could remove {target}, "
                        "which nothing approves unasked"
                    )
                    yield Need(Level.CRITICAL, Decider("default", "a critical path"), why)

    def _critical_target(self, argv: programs.Argv) -> str:
        if argv[:1] not in (("rm",), ("rmdir",)):
            return ""
        # Case: permissions/removal-behind-a-variable
        names = programs.operands(argv)
        if any(re.match(_ROOT_IF_EMPTY, name) for name in names):
            return "the root folder if its variable is empty"
        names = [
            "." if name in _WORKING_FOLDER else _with_home(self.policy, name) for name in names
        ]
        if any("$" in name for name in names):
            return ""
        cwd = self.folder if self.followed else self.policy.cwd
        for name in names:
            path = self._path(name, cwd)
            if name in (".", "*", "./*") or self._is_critical(path):
                return self.policy.label(path)
        return ""

    def _is_critical(self, path: Path) -> bool:
        """Whether it is the root or a folder in it, the home folder, or the project or above."""
        if path.name == "*":
            path = path.parent
        policy = self.policy
        return len(path.parts) <= 2 or path == policy.home or policy.project.is_relative_to(path)

    def _places(self, command: shell.Command, file: FileAccess) -> list[Path]:
        """Where a file may be. The first counts; the other is only tried against deny rules."""
        before = self._path(file.name, self.policy.cwd)
        if not self.cds or _cd_target(command):
            return [before]
        after = self._path(file.name, self.folder)
        return [after] if self.followed else [before, after]

    def _doubt_about_folder(self, command: shell.Command, file: FileAccess) -> str:
        if self.followed or (_cd_target(command) and not file.redirected):
            return ""
        if file.writes or file.redirected:
            return "cannot be checked"
        is_relative = not _with_home(self.policy, file.name).startswith("/")
        # Case: permissions/glob-after-cd-asks-under-a-read-deny
        is_unsure = file.is_glob or not self.reads_followed
        if is_relative and is_unsure and self.policy.denies_reads:
            return "cannot be checked against the deny rules"
        return ""

    def _path(self, name: str, cwd: Path) -> Path:
        return paths.absolute(_with_home(self.policy, name), cwd, self.policy.home)


def _doubt_about_name(file: FileAccess) -> str:
    """Why Claude Code cannot tell which file a name stands for. Empty if it can."""
    name = re.sub(_LEADING_HOME, "", file.name) if file.computed else file.name
    # Case: permissions/wildcard-in-a-written-path-asks
    if file.writes and re.search(_WILDCARD, name):
        return "has a wildcard, so what it changes cannot be checked"
    if re.search(r"[$`]", name) and (file.writes or not file.computed):
        return "may be expanded by the shell"
    if file.redirected and file.writes and name.startswith("~"):
        return "may be expanded by the shell"
    if re.search(_THROUGH_PARENT, name):
        return "has `..` after a folder, which may be a symbolic link"
    return ""
