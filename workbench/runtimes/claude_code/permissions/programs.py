"""What Claude Code knows about programs: which wrap another, which only read, and which files they name."""

import re
from collections.abc import Iterator

Argv = tuple[str, ...]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WRAPPERS = {
    "timeout": "-k -s --kill-after --signal",
    "time": "",
    "nice": "-n --adjustment",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "command": "",
    "builtin": "",
    "noglob": "",
    "env": "-u -C --unset --chdir",
    "xargs": "-I -n -P -L -d -E -s -a",
    "exec": "-a",
    "sudo": "-u -g -C -D -h -p -U --user --group",
    "doas": "-u -C",
    "pkexec": "--user",
    "watch": "-n --interval",
    "setsid": "",
    "ionice": "-c -n",
    "chrt": "",
    "taskset": "",
    "flock": "-w -E",
    "strace": "-e -o -p -s",
    "ltrace": "-e -o -p -s",
    "nsenter": "-t",
}
"""Programs that run the rest of their line, each with its options that take a value."""

HARMLESS_WRAPPERS = frozenset(
    {"timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob"}
)
ALL_WRAPPERS = frozenset(_WRAPPERS)

SAFE_ASSIGNMENTS = _words("""NODE_ENV LANG LANGUAGE LC_ALL LC_CTYPE LC_TIME CHARSET TERM COLORTERM NO_COLOR
    FORCE_COLOR TZ GOEXPERIMENT GOOS GOARCH CGO_ENABLED GO111MODULE RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED
    PYTHONDONTWRITEBYTECODE PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTEST_DEBUG LS_COLORS LSCOLORS GREP_COLOR
    GREP_COLORS GCC_COLORS TIME_STYLE BLOCK_SIZE BLOCKSIZE CI""")

_READ_FILES = _words("""ls cat head tail grep egrep fgrep rg find wc diff stat du sort cut jq sed uniq nl od hexdump
    strings file tac rev comm cmp paste column fold expand unexpand fmt pr tree md5sum sha1sum sha256sum
    base64 cd""")
_NO_FILES = _words("""echo printf pwd which true false whoami uname sleep basename dirname realpath readlink test
    tr id date hostname uptime cal free df locale groups nproc type expr getconf seq ps arch""")
_GIT_READS = _words("""status diff log show blame shortlog reflog ls-files rev-parse rev-list describe cat-file
    for-each-ref grep merge-base""")
_GIT_LISTS = {"stash": ("list", "show"), "worktree": ("list",), "config": ("--get",)}
_WRITING_OPTIONS = {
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
_VALUE_OPTIONS = {
    "grep": "-e -f -m -A -B -C --regexp --include --exclude --exclude-dir",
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
EDITING = frozenset({"touch", "mkdir", "cp", "rm", "rmdir", "sed"})
"""What acceptEdits mode runs unasked inside the project."""
_NAME_FILES = _READ_FILES | EDITING | {"mv", "tee", "awk"}


def unwrapped(argv: Argv, wrappers: frozenset[str]) -> Iterator[Argv]:
    """The command, then what is left behind each of its wrappers in turn."""
    for _ in range(32):
        yield argv
        name = argv[0] if argv else ""
        name = name.rpartition("/")[2] if wrappers is ALL_WRAPPERS else name
        if name not in wrappers or not (argv := _wrapped(name, argv)):
            return


def _wrapped(name: str, argv: Argv) -> Argv:
    at = 1
    if name == "command" and argv[1:2] in (("-v",), ("-V",)):
        return ()
    while at < len(argv) and (
        argv[at].startswith("-") or (name in ("env", "sudo") and "=" in argv[at])
    ):
        at += 2 if argv[at] in _WRAPPERS[name].split() else 1
    return argv[at + (name in ("timeout", "chrt", "taskset", "flock")) :]


def is_read_only(argv: Argv) -> bool:
    name, arguments = argv[0], argv[1:]
    if name in _WRITING_OPTIONS and any(
        map(re.compile(_WRITING_OPTIONS[name]).fullmatch, arguments)
    ):
        return False
    if name == "git":
        return _git_reads(arguments)
    if name == "sed":
        return sed_is_plain(argv) and ("-n" in arguments or len(_operands(argv)) < 2)
    if name == "uniq":
        return not _operands(argv)
    if name == "xargs":
        return _wrapped(name, argv)[:1] in (
            ("echo",),
            ("printf",),
            ("wc",),
            ("grep",),
            ("head",),
            ("tail",),
        )
    if name in ("python", "python3", "node"):
        return arguments == ("--version",)
    return name in _READ_FILES or name in _NO_FILES


def _git_reads(arguments: Argv) -> bool:
    action, *rest = arguments or ("",)
    if action in ("branch", "tag", "remote"):
        listing = {
            "-l",
            "--list",
            "--contains",
            "--merged",
            "--no-merged",
            "--points-at",
            "get-url",
        }
        changing = (
            r"-[a-z]*[dDmMcCfu].*|--(delete|move|copy|force|set-upstream|unset-upstream|edit).*"
        )
        named = any(not word.startswith("-") for word in rest)
        return not any(re.fullmatch(changing, word) for word in rest) and (
            not named or bool(listing & {*rest})
        )
    if action in _GIT_LISTS:
        return bool(rest) and rest[0] in _GIT_LISTS[action]
    return action in _GIT_READS


def sed_is_plain(argv: Argv) -> bool:
    """Whether sed's script only prints lines or substitutes: others can write files and run programs."""
    scripts = [argv[at + 1] for at, word in enumerate(argv[:-1]) if word in ("-e", "--expression")]
    printing = r"(\d+(,(\d+|\$))?|\$)?p"
    substituting = r"s/(\\.|[^/\\])*/(\\.|[^/\\])*/[gpiImM1-9]*"
    plain = rf"{printing}(; ?{printing})*|{substituting}"
    return all(re.fullmatch(plain, script) for script in scripts or _operands(argv)[:1])


def _operands(argv: Argv) -> list[str]:
    """The arguments that are neither options nor their values."""
    takes_value = _VALUE_OPTIONS.get(
        argv[0].replace("egrep", "grep").replace("fgrep", "grep"), ""
    ).split()
    operands: list[str] = []
    words = iter(argv[1:])
    for word in words:
        if word == "--":
            operands += words
        elif word in takes_value:
            next(words, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands


def files_of(argv: Argv) -> list[tuple[str, bool]]:
    """The files that a command names, each with whether it writes to it."""
    name = argv[0]
    if name not in _NAME_FILES and argv[:3] != ("git", "diff", "--no-index"):
        return []
    operands = _operands(argv)
    if name in ("grep", "egrep", "fgrep", "rg", "sed", "jq", "awk"):
        given = name != "jq" and {"-e", "-f", "--regexp", "--expression"} & {*argv}
        operands = operands if given else operands[1:]
    if name == "find":
        end = next(
            (at for at, word in enumerate(argv) if re.match(r"-[a-z]|[(!]", word)), len(argv)
        )
        operands = [word for word in argv[1:end] if not word.startswith("-")]
    if name == "cd":
        operands = operands or ["~"]
    if name == "sed":
        in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in argv[1:])
        return [(operand, in_place) for operand in operands]
    if name == "cp":
        return [(operand, at == len(operands)) for at, operand in enumerate(operands, 1)]
    return [(operand, name in EDITING or name in ("mv", "tee")) for operand in operands]
