"""What Claude Code knows of programs: which wrap another, which only read, which files they name.

Beyond the recorded commands, these tables are an approximation.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

Argv = tuple[str, ...]


def words(text: str) -> frozenset[str]:
    """A set of names, written as running text to keep a long table short."""
    return frozenset(text.split())


def without_folder(program: str) -> str:
    return program.rpartition("/")[2]


# Wrappers


class Wrapper(NamedTuple):
    """A program that runs the rest of its line.

    Attributes:
        value_options: Its options that take a value.
        operands: How many arguments of its own stand between its options and the command.
        takes_assignments: `NAME=value` can stand among its options.
        harmless: Allow rules look through it. Deny rules, ask rules and `if` look through all.
    """

    value_options: str = ""
    operands: int = 0
    takes_assignments: bool = False
    harmless: bool = False


# Case: permissions/deny-looks-through-more-wrappers
_WRAPPERS = {
    "timeout": Wrapper("-k -s --kill-after --signal", operands=1, harmless=True),
    "time": Wrapper(harmless=True),
    "nice": Wrapper("-n --adjustment", harmless=True),
    "nohup": Wrapper(harmless=True),
    "stdbuf": Wrapper("-i -o -e", harmless=True),
    "command": Wrapper(harmless=True),
    "builtin": Wrapper(harmless=True),
    "noglob": Wrapper(harmless=True),
    "env": Wrapper("-u -C --unset --chdir", takes_assignments=True),
    "xargs": Wrapper("-I -n -P -L -d -E -s -a"),
    "exec": Wrapper("-a"),
    "sudo": Wrapper("-u -g -C -D -h -p -U --user --group", takes_assignments=True),
    "doas": Wrapper("-u -C"),
    "pkexec": Wrapper("--user"),
    "watch": Wrapper("-n --interval"),
    "setsid": Wrapper(),
    "ionice": Wrapper("-c -n"),
    "chrt": Wrapper(operands=1),
    "taskset": Wrapper(operands=1),
    "flock": Wrapper("-w -E", operands=1),
    "strace": Wrapper("-e -o -p -s"),
    "ltrace": Wrapper("-e -o -p -s"),
    "nsenter": Wrapper("-t"),
}
_HARMLESS_WRAPPERS = {name for name, wrapper in _WRAPPERS.items() if wrapper.harmless}
_DEEPEST_WRAPPING = 32

SAFE_VARIABLES = words("""
    NODE_ENV LANG LANGUAGE LC_ALL LC_CTYPE LC_TIME CHARSET TERM COLORTERM NO_COLOR FORCE_COLOR TZ
    GOEXPERIMENT GOOS GOARCH CGO_ENABLED GO111MODULE RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED
    PYTHONDONTWRITEBYTECODE PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTEST_DEBUG LS_COLORS LSCOLORS
    GREP_COLOR GREP_COLORS GCC_COLORS TIME_STYLE BLOCK_SIZE BLOCKSIZE CI
""")
"""Setting these before a command leaves it allowed, or read-only."""


def unwrapped(argv: Argv, *, harmless_only: bool = False) -> Iterator[Argv]:
    """The command, then what is left behind each of its wrappers in turn."""
    for _ in range(_DEEPEST_WRAPPING):
        yield argv
        if not argv:
            return
        # A harmless wrapper must be named bare, since `./timeout` could be any program.
        if harmless_only and argv[0] not in _HARMLESS_WRAPPERS:
            return
        argv = _wrapped_command(argv)
        if not argv:
            return


def _wrapped_command(argv: Argv) -> Argv:
    """The command that a wrapper runs. Empty if this is no wrapper, or runs none."""
    name = without_folder(argv[0])
    wrapper = _WRAPPERS.get(name)
    if wrapper is None:
        return ()
    if name == "command" and argv[1:2] in (("-v",), ("-V",)):  # this only looks a name up
        return ()
    index = 1
    while index < len(argv):
        word = argv[index]
        if word in wrapper.value_options.split():
            index += 2
        elif word.startswith("-") or (wrapper.takes_assignments and "=" in word):
            index += 1
        else:
            break
    return argv[index + wrapper.operands :]


# Read-only commands

_FILE_READERS = words("""
    ls cat head tail grep egrep fgrep rg find wc diff stat du sort cut jq sed uniq nl od hexdump
    strings file tac rev comm cmp paste column fold expand unexpand fmt pr tree md5sum sha1sum
    sha256sum base64 cd
""")
_READ_ONLY_WITHOUT_FILES = words("""
    echo printf pwd which true false whoami uname sleep basename dirname realpath readlink test tr
    id date hostname uptime cal free df locale groups nproc type expr getconf seq ps arch
""")

# An argument that matches makes the program write, or run another.
# Case: permissions/writing-forms-of-read-only-commands-ask
_UNSAFE_ARGUMENTS = {
    "find": r"-(delete|exec|execdir|ok|okdir|fprint0?|fls|fprintf|files0-from)",
    "sort": r"-[a-zA-Z]*o.*|--(output|compress-program).*",
    "sed": r"-[a-zA-Z]*[if].*|--(in-place|file).*",
    "jq": r"-[fL]|--(from-file|rawfile|slurpfile|run-tests|library-path).*",
    "rg": r"--(pre|hostname-bin)(=.*)?",
    "tree": r"-[a-zA-Z]*[oR].*",
    "date": r"-s.*|--set.*|\d+",
    "hostname": r"[^-].*",
    "printf": r"-v.*",
    "git": r"--(output|ext-diff|open-files-in-pager)(=.*)?|-O.*|expire|delete",
}

# Case: permissions/read-only-git-needs-no-prompt
_GIT_READS = words("""
    status diff log show blame shortlog reflog ls-files rev-parse rev-list describe cat-file
    for-each-ref grep merge-base
""")
_GIT_READING_FORMS = {"stash": ("list", "show"), "worktree": ("list",), "config": ("--get",)}
_GIT_LISTING_OPTIONS = words("-l --list --contains --merged --no-merged --points-at get-url")
_GIT_CHANGING_OPTION = (
    r"-[a-z]*[dDmMcCfu].*|--(delete|move|copy|force|set-upstream|unset-upstream|edit).*"
)

_SED_PRINT = r"(\d+(,(\d+|\$))?|\$)?p"
_SED_SUBSTITUTE = r"s/(\\.|[^/\\])*/(\\.|[^/\\])*/[gpiImM1-9]*"
_PLAIN_SED_SCRIPT = rf"{_SED_PRINT}(; ?{_SED_PRINT})*|{_SED_SUBSTITUTE}"
_SAFE_BEHIND_XARGS = words("echo printf wc grep head tail")


def is_read_only(argv: Argv) -> bool:
    name, *arguments = argv
    unsafe = _UNSAFE_ARGUMENTS.get(name)
    if unsafe and any(re.fullmatch(unsafe, argument) for argument in arguments):
        return False
    if name in _READ_ONLY_CHECKS:
        return _READ_ONLY_CHECKS[name](argv)
    return name in _FILE_READERS or name in _READ_ONLY_WITHOUT_FILES


def _git_only_reads(argv: Argv) -> bool:
    if len(argv) < 2:
        return False
    _, subcommand, *arguments = argv
    if subcommand in ("branch", "tag", "remote"):
        if any(re.fullmatch(_GIT_CHANGING_OPTION, argument) for argument in arguments):
            return False
        # A name would be created, unless an option makes it something to list.
        has_name = any(not argument.startswith("-") for argument in arguments)
        return not has_name or not _GIT_LISTING_OPTIONS.isdisjoint(arguments)
    if subcommand in _GIT_READING_FORMS:
        return bool(arguments) and arguments[0] in _GIT_READING_FORMS[subcommand]
    return subcommand in _GIT_READS


def _sed_only_reads(argv: Argv) -> bool:
    names_a_file = len(_operands(argv)) > 1
    return _sed_script_is_plain(argv) and ("-n" in argv or not names_a_file)


def _sed_script_is_plain(argv: Argv) -> bool:
    """Whether it only prints lines or substitutes. Other scripts can write, and run programs."""
    scripts = [script for option, script in pairwise(argv) if option in ("-e", "--expression")]
    if not scripts:
        scripts = _operands(argv)[:1]
    return all(re.fullmatch(_PLAIN_SED_SCRIPT, script) for script in scripts)


def _uniq_only_reads(argv: Argv) -> bool:
    return not _operands(argv)  # it can be given a file to write to


def _xargs_only_reads(argv: Argv) -> bool:
    command = _wrapped_command(argv)
    return bool(command) and command[0] in _SAFE_BEHIND_XARGS


def _only_prints_version(argv: Argv) -> bool:
    return argv[1:] == ("--version",)


_READ_ONLY_CHECKS: dict[str, Callable[[Argv], bool]] = {
    "git": _git_only_reads,
    "sed": _sed_only_reads,
    "uniq": _uniq_only_reads,
    "xargs": _xargs_only_reads,
    "python": _only_prints_version,
    "python3": _only_prints_version,
    "node": _only_prints_version,
}
"""Programs that are read-only in some forms, each with the test of its form."""


# The files that a command names


class FileAccess(NamedTuple):
    name: str
    writes: bool


_EDITORS = words("touch mkdir cp rm rmdir sed")  # Case: permissions/accept-edits-asks-for-mv
_FILE_WRITERS = _EDITORS | {"mv", "tee"}
_NAMING_FILES = _FILE_READERS | _FILE_WRITERS | {"awk"}
_SCRIPT_COMES_FIRST = words("grep egrep fgrep rg sed jq awk")
_SCRIPT_OPTIONS = words("-e -f --regexp --expression")
_FIND_EXPRESSION = r"-[a-z]|[(!]"
_SED_IN_PLACE = r"-[a-zA-Z]*i|--in-place"

_GREP_VALUE_OPTIONS = "-e -f -m -A -B -C --regexp --include --exclude --exclude-dir"
_VALUE_OPTIONS = {
    "grep": _GREP_VALUE_OPTIONS,
    "egrep": _GREP_VALUE_OPTIONS,
    "fgrep": _GREP_VALUE_OPTIONS,
    "rg": "-e -f -m -A -B -C -g -t -T --regexp --glob --type",
    "sed": "-e -f --expression",
    "cut": "-d -f -c -b",
    "sort": "-t -k",
    "head": "-n -c",
    "tail": "-n -c",
    "stat": "-c --format",
    "paste": "-d",
    "column": "-s",
    "mkdir": "-m",
    "touch": "-d -t",
}
"""The options whose next word is their value, and so no file."""


def is_edit(argv: Argv) -> bool:
    """Whether acceptEdits mode runs the command without a prompt, inside the project."""
    if argv[0] == "sed":
        return _sed_script_is_plain(argv)
    return argv[0] in _EDITORS


def files_of(argv: Argv) -> list[FileAccess]:
    """The files that a command names. Empty for a program of which nothing is known."""
    program = argv[0]
    if program not in _NAMING_FILES and argv[:3] != ("git", "diff", "--no-index"):
        return []
    names = _file_operands(argv)
    if program == "cp":  # only the last is written
        return [FileAccess(name, index == len(names)) for index, name in enumerate(names, start=1)]
    writes = program in _FILE_WRITERS
    if program == "sed":
        writes = any(re.match(_SED_IN_PLACE, word) for word in argv[1:])
    return [FileAccess(name, writes) for name in names]


def _file_operands(argv: Argv) -> list[str]:
    program = argv[0]
    if program == "find":
        starts = takewhile(lambda word: not re.match(_FIND_EXPRESSION, word), argv[1:])
        return [word for word in starts if not word.startswith("-")]
    operands = _operands(argv)
    if program == "cd":
        return operands or ["~"]
    if program in _SCRIPT_COMES_FIRST:
        # jq's `-e` sets its exit status.
        script_is_an_option = program != "jq" and not _SCRIPT_OPTIONS.isdisjoint(argv)
        if not script_is_an_option:
            return operands[1:]
    return operands


def _operands(argv: Argv) -> list[str]:
    """The arguments that are neither options nor their values."""
    value_options = _VALUE_OPTIONS.get(argv[0], "").split()
    operands: list[str] = []
    remaining = iter(argv[1:])
    for word in remaining:
        if word == "--":
            operands += remaining
        elif word in value_options:
            next(remaining, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands
