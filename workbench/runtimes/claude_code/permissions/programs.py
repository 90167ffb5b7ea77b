"""What Claude Code knows of programs: which wrap another, and which files they name.

Beyond the recorded commands, these tables are an approximation.
"""

import re
from collections.abc import Iterator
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
# Allow rules look through these only where their options have this form.
# Case: permissions/allow-rule-stops-at-unusual-wrapper-options
_USUAL_OPTIONS = {
    "time": r"",
    "nohup": r"",
    "nice": r"(-n -?\d+|-\d+)?",
    "stdbuf": r"(-[ioe][LN\d]+ ?)+",
}
_DEEPEST_WRAPPING = 32

SAFE_VARIABLES = words("""
    NODE_ENV LANG LANGUAGE LC_ALL LC_CTYPE LC_TIME CHARSET TERM COLORTERM NO_COLOR FORCE_COLOR TZ
    GOEXPERIMENT GOOS GOARCH CGO_ENABLED GO111MODULE RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED
    PYTHONDONTWRITEBYTECODE PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTEST_DEBUG LS_COLORS LSCOLORS
    GREP_COLOR GREP_COLORS GCC_COLORS TIME_STYLE BLOCK_SIZE BLOCKSIZE CI COLUMNS DEBIAN_FRONTEND
    GIT_TERMINAL_PROMPT LINES CLICOLOR ANTHROPIC_API_KEY
""")
"""Setting these before a command leaves it covered by its allow rule."""


def unwrapped(argv: Argv, *, harmless_only: bool = False) -> Iterator[Argv]:
    """The command, then what is left behind each of its wrappers in turn."""
    for _ in range(_DEEPEST_WRAPPING):
        yield argv
        if not argv:
            return
        if harmless_only and not _is_harmless_wrapper(argv):
            return
        argv = wrapped_command(argv)
        if not argv:
            return


def _is_harmless_wrapper(argv: Argv) -> bool:
    # It must be named bare, since `./timeout` could be any program.
    if argv[0] not in _HARMLESS_WRAPPERS:
        return False
    options = argv[1 : len(argv) - len(wrapped_command(argv))]
    usual = _USUAL_OPTIONS.get(argv[0])
    return usual is None or re.fullmatch(usual, " ".join(options)) is not None


def innermost(argv: Argv) -> Argv:
    """The command behind its harmless wrappers."""
    if not argv or argv[0] not in _HARMLESS_WRAPPERS:
        return argv
    *_, inner = unwrapped(argv, harmless_only=True)
    return inner


def wrapped_command(argv: Argv) -> Argv:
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


# sed. Its scripts can write files and run programs, so only two simple forms are trusted.
# Case: permissions/sed-is-trusted-in-two-forms

_SED_PRINT = r"(\d+(,\d+)?)?p(; ?(\d+(,\d+)?)?p)*"
_SED_SUBSTITUTE = r"s/(\\[^/]|[^/\\])*/(\\[^/]|[^/\\])*/[gpiImM1-9]*"
_SED_DOUBTFUL = r"[^ -~]|[{};#]|[/\d$]!|\s[wWeE]|\\[|%@]"
_SED_QUIET = r"-[Erz]*n[nErz]*|--quiet|--silent"
_SED_EXTENDED = words("-E -r --regexp-extended --posix")


def sed_prints_lines(argv: Argv) -> bool:
    """Whether it is of the form `sed -n 1,5p`."""
    options = [word for word in argv if word.startswith("-") and word not in _SED_EXTENDED]
    if not options or not all(re.fullmatch(_SED_QUIET, option) for option in options):
        return False
    scripts = operands(argv)[:1]
    return bool(scripts and re.fullmatch(_SED_PRINT, scripts[0]))


def sed_substitutes(argv: Argv) -> bool:
    """Whether it is of the form `sed s/a/b/`, in place or not."""
    options = {word for word in argv if word.startswith("-")}
    if options - _SED_EXTENDED - {"-i", "--in-place"}:
        return False
    script = next(iter(operands(argv)), "")
    return bool(re.fullmatch(_SED_SUBSTITUTE, script)) and not re.search(_SED_DOUBTFUL, script)


# The files that a command names


class FileAccess(NamedTuple):
    """A file that a command names.

    Attributes:
        copied: It is the source of a `cp`, which is judged as a write that no Edit rule denies.
        redirected: It is the target of a redirection.
        computed: Its name has a variable or a substitution.
        is_glob: Its name has a wildcard outside quotes.
    """

    name: str
    writes: bool
    copied: bool = False
    redirected: bool = False
    computed: bool = False
    is_glob: bool = False


FILE_READERS = words("""
    ls cat head tail grep egrep fgrep rg find wc diff stat sort cut jq sed uniq nl od hexdump awk
    strings file tac rev comm cmp paste column fold expand unexpand fmt pr md5sum sha1sum sha256sum
    base64 tr cd
""")
_EDITORS = words("touch mkdir cp rm rmdir")  # Case: permissions/accept-edits-asks-for-mv
FILE_WRITERS = _EDITORS | {"mv", "tee"}
GIT_FILE_READERS = (("git", "diff"), ("git", "grep"))
UNSAFE_BEHIND_XARGS = FILE_WRITERS | words("sed awk sort jq find rg uniq file")
_SCRIPT_COMES_FIRST = words("grep egrep fgrep rg sed jq awk")
_SCRIPT_OPTIONS = words("-e -f --regexp --expression")
_FIND_EXPRESSION = r"-[a-z]|[(!]"
_FIND_FILE_OPTIONS = words("-newer -anewer -cnewer -samefile")

_GREP_VALUE_OPTIONS = "-e -m -A -B -C --regexp --include --exclude --exclude-dir"
_VALUE_OPTIONS = {
    "grep": _GREP_VALUE_OPTIONS,
    "egrep": _GREP_VALUE_OPTIONS,
    "fgrep": _GREP_VALUE_OPTIONS,
    "rg": "-e -m -A -B -C -g -t -T --regexp --glob --type --max-depth",
    "sed": "-e --expression",
    "awk": "-F -v",
    "cut": "-d -f -c -b",
    "paste": "-d",
    "column": "-s",
}
"""The options whose next word is their value. After any other, it is taken for a file."""


def is_edit(argv: Argv) -> bool:
    """Whether acceptEdits mode runs the command without a prompt, inside the project."""
    inner = innermost(argv)  # Case: permissions/accept-edits-passes-harmless-wrappers
    if inner[0] == "sed":
        return sed_substitutes(inner)
    if inner[0] == "touch":  # Case: permissions/accept-edits-asks-for-touch-with-options
        return inner == argv and not any(word.startswith("-") for word in argv)
    return inner[0] in _EDITORS


def files_of(argv: Argv) -> list[FileAccess]:
    """The files that a command names. Empty for a program of which nothing is known."""
    if argv[:2] in GIT_FILE_READERS:
        argv = argv[1:]
    program = argv[0]
    if program not in FILE_READERS and program not in FILE_WRITERS:
        return []
    names = _file_operands(argv)
    read = [FileAccess(name, writes=False) for name in names]
    written = [FileAccess(name, writes=True) for name in names]
    if program in ("cp", "mv") and names:  # Case: permissions/rules-on-the-files-of-cp-and-mv
        *sources, target = names
        # The target may be a folder.
        within = [f"{target}/{without_folder(name.rstrip('/'))}" for name in sources]
        return [
            *(FileAccess(name, writes=True, copied=program == "cp") for name in sources),
            *(FileAccess(name, writes=True) for name in (target, *within)),
            *read[:-1],
        ]
    if program == "sed" and not sed_prints_lines(argv):
        return written + read
    return written if program in FILE_WRITERS else read


def writes_no_named_file(argv: Argv) -> bool:
    """Whether the program counts as one that writes, and is given no file, as in `sed 3d`."""
    if not argv or files_of(argv):
        return False
    if argv[0] == "sed":
        return not sed_prints_lines(argv) and not sed_substitutes(argv)
    return argv[0] in FILE_WRITERS and argv[0] != "tee"


def _file_operands(argv: Argv) -> list[str]:
    program = argv[0]
    if program == "find":
        starts = takewhile(lambda word: not re.match(_FIND_EXPRESSION, word), argv[1:])
        compared = [name for option, name in pairwise(argv) if option in _FIND_FILE_OPTIONS]
        return [word for word in starts if not word.startswith("-")] + compared or ["."]
    names = operands(argv)
    if program == "sed" and names[:1] == [""]:  # `-i ''`, as macOS needs it
        names = names[1:]
    if program == "tr":  # its one or two sets come first
        names = names[1:] if "-d" in argv else names[2:]
    if program in _SCRIPT_COMES_FIRST:
        # jq's `-e` sets its exit status.
        script_is_an_option = program != "jq" and not _SCRIPT_OPTIONS.isdisjoint(argv)
        if not script_is_an_option:
            names = names[1:]
    if names:
        return names
    if program == "cd":
        return [] if "-" in argv else ["~"]
    is_recursive = program == "grep" and any(re.match(r"-[a-zA-Z]*[rR]", word) for word in argv)
    return ["."] if program in ("ls", "rg") or is_recursive else []


def operands(argv: Argv) -> list[str]:
    """The arguments that are neither options nor their values."""
    value_options = _VALUE_OPTIONS.get(argv[0], "").split()
    found: list[str] = []
    remaining = iter(argv[1:])
    for word in remaining:
        if word == "--":
            found += remaining
        elif word in value_options:
            next(remaining, None)
        elif not word.startswith("-"):
            found.append(word)
    return found
