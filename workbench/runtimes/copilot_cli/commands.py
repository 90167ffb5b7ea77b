"""How Copilot CLI reads a shell command line: its parts, their paths and URLs, what it refuses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from workbench.formats import shell

if TYPE_CHECKING:
    from tree_sitter import Node


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Case: commands/what-only-reads
_READ_ONLY = _words("""
    basename cal cat cd cut date df diff dirname du echo expr false file find free grep groups head
    hostname id ls nl printenv ps pwd readlink realpath rg set sort stat tail top tr true type uname
    uniq uptime wc whatis whereis which whoami
""")
_UNSAFE_ARGUMENT = {
    "find": r"-(exec|execdir|ok|okdir|delete|fprint0?|fprintf|fls)",
    "sort": r"--?o.*",
    "date": r"-s|--set(=.*)?",
    "rg": r"--pre.*",
}
# Their arguments are not looked at, so `git branch -D x` runs unasked.
_READ_ONLY_GIT = _words("""
    blame branch describe diff grep log ls-files ls-remote rev-parse shortlog show status tag
""")
_READ_ONLY_GH = {
    "pr": ("list", "view", "status", "diff", "checks"),
    "issue": ("list", "view", "status"),
    **dict.fromkeys(("repo", "run", "workflow", "release", "gist"), ("list", "view")),
    "auth": ("status",),
}
_WITH_SUBCOMMANDS = _words("""
    bundle cargo composer dotnet gh git glab go gradle mvn npm npx pip pnpm poetry yarn
""")
_HARMLESS_GIT_OPTIONS = ("--no-pager", "-p", "-P", "--paginate", "--no-optional-locks")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--namespace", "--git-dir", "--work-tree")
_NOT_COMMANDS = ("export", "declare", "local", "readonly", "typeset", "unset", "[", "[[")

# Case: commands/paths-outside-ask
_TAKE_NO_PATHS = ("echo", "eval", "exit", "kill")
_PATTERN_FIRST = ("grep", "egrep", "fgrep", "rg", "sed", "awk", "gawk", "mawk", "nawk")
_FIND_PATTERNS = ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex", "-wholename")
_ROOT_FOLDERS = "bin boot dev etc home lib media mnt opt proc root run sbin srv sys tmp usr var"
_WINDOWS_SWITCH = rf"/(?!({_ROOT_FOLDERS.replace(' ', '|')}|Users|Library)$)[A-Za-z]+"

_FETCHERS = ("curl", "wget")
_URL = r"(?:https?|ftp)://[^\s\"'<>]+"
_SUBSTITUTION = r"\$\((?!\()|[<>]\("
_RISKY_EXPANSION = r"(?s)\$\{(!|\w+@|\w+:?=|.*(\$\(|`))"
_RISKY = (
    "Command blocked: contains dangerous shell expansion patterns (e.g., parameter "
    "transformation, indirect expansion, or nested command substitution)."
)


class Part(NamedTuple):
    """One command of a line.

    Attributes:
        text: As written, without its redirections.
        name: The program, with the subcommand if it is known to have them: `git push`.
        allowed_as: What an allow rule of the user's has to match.
    """

    text: str
    name: str
    allowed_as: str
    only_reads: bool = False


class Line(NamedTuple):
    """A command line. Its files are named as they are written.

    Attributes:
        paths: What may be a path, each after the targets of the `cd` commands before it.
        reads: The files against which managed Read rules are held; `writes`, Edit rules.
        redirects: Output goes into a file.
    """

    parts: tuple[Part, ...]
    paths: tuple[tuple[str, ...], ...] = ()
    urls: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    redirects: bool = False


class Refusal(NamedTuple):
    why: str
    model_text: str


def as_one_part(text: str) -> Part:
    """A line that is not taken apart."""
    return Part(text, text, text)


@lru_cache(maxsize=512)
def read_line(text: str) -> Line:
    commands = shell.read(text).commands
    named = [each for each in commands if each.words and each.argv[0] not in _NOT_COMMANDS]
    files = [
        redirect
        for command in commands
        for redirect in command.redirects
        if redirect.target.text != "/dev/null"
    ]
    # It takes the 2 of `>&2` for a file, though not that of `1>&2`.
    to_stderr = re.search(r"(?<!\d)>&\d", shell.mask_quoted(text))
    fetching = " ".join(" ".join(each.argv) for each in named if each.argv[0] in _FETCHERS)
    reads, writes = _files_for_rules(named, files)
    return Line(
        parts=tuple(map(_part, named)) or (as_one_part(text),),
        paths=tuple(_paths(commands)),
        urls=tuple(re.findall(_URL, fetching)),
        reads=reads,
        writes=writes,
        redirects=bool(to_stderr) or any(file.writes for file in files),
    )


def _files_for_rules(
    commands: Sequence[shell.Command], redirects: Sequence[shell.Redirect]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files that a line is seen to read, and to write."""
    # Case: managed/path-rules-see-few-commands
    # Case: managed/path-rules-need-a-plain-path
    plain = [redirect for redirect in redirects if _is_plain(redirect.target)]
    reads = [redirect.target.text for redirect in plain if not redirect.writes]
    writes = [redirect.target.text for redirect in plain if redirect.writes]
    for command in commands:
        program, *arguments = command.argv
        if not all(map(_is_plain, command.words)):
            continue
        if program == "cat":
            reads += _operands(arguments)
        elif program == "sed" and any(re.match(r"-i|--in-place", word) for word in arguments):
            reads += _operands(arguments)[1:]
            writes += _operands(arguments)[1:]
    if any(command.argv[0] == "cd" for command in commands):
        reads = [name for name in reads if name.startswith(("/", "~"))]
        writes = [name for name in writes if name.startswith(("/", "~"))]
    return tuple(reads), tuple(writes)


def _is_plain(word: shell.Word) -> bool:
    return not (word.dynamic or word.is_glob)


def _operands(arguments: Sequence[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _part(command: shell.Command) -> Part:
    # Quotes are not removed from a name, so `git "push"` is only `git`.
    program, *arguments = (word.source for word in command.words)
    if program == "git":
        name, allowed_as, only_reads = _read_git(arguments)
    else:
        name = allowed_as = _name(program, arguments)
        only_reads = _only_reads(program, command.argv[1:])
    substitutes = any(
        word.dynamic and re.search(_SUBSTITUTION, word.text) for word in command.words
    )
    return Part(command.source, name, allowed_as, only_reads and not substitutes)


def _name(program: str, arguments: Sequence[str]) -> str:
    if program in _WITH_SUBCOMMANDS and arguments and not re.search(r"[\"'$]", arguments[0]):
        return f"{program} {arguments[0]}"
    return program


def _read_git(arguments: list[str]) -> tuple[str, str, bool]:
    """Its name, the name for allow rules, and whether it only reads."""
    options = []
    while arguments and arguments[0].startswith("-") and arguments[0] != "--version":
        options.append(arguments[0])
        arguments = arguments[2 if arguments[0] in _GIT_OPTIONS_WITH_VALUE else 1 :]
    name = _name("git", arguments)
    risky = [option for option in options if option not in _HARMLESS_GIT_OPTIONS]
    if arguments[:1] == ["remote"]:
        only_reads = _operands(arguments[1:])[:1] in ([], ["show"], ["get-url"])
    else:
        only_reads = not arguments or arguments[0] in _READ_ONLY_GIT
    return name, f"git {risky[0]}" if risky else name, only_reads and set(options) <= {"--no-pager"}


def _only_reads(program: str, arguments: Sequence[str]) -> bool:
    if program == "sed":
        return len(arguments) == 3 and bool(re.match(r"-n \d+(,\d+)?p [^-]", " ".join(arguments)))
    if program == "gh":
        topic, action = [*arguments, "", ""][:2]
        if topic == "auth" and {"-t", "--show-token"} & set(arguments):
            return False
        actions = _READ_ONLY_GH.get(topic)
        return topic in ("search", "status", "help") or bool(actions and action in ("", *actions))
    unsafe = _UNSAFE_ARGUMENT.get(program)
    is_unsafe = unsafe and any(re.fullmatch(unsafe, word) for word in arguments)
    return program in _READ_ONLY and not is_unsafe


def _paths(commands: Sequence[shell.Command]) -> Iterator[tuple[str, ...]]:
    folders: list[str] = []
    for command in commands:
        words = [*_path_words(command.argv), *(each.target.text for each in command.redirects)]
        for word in words:
            if word != "/dev/null" and not re.fullmatch(_WINDOWS_SWITCH, word):
                yield (*folders, word)
        if command.argv[:1] == ("cd",):
            folders += _operands(command.argv[1:])[:1]


def _path_words(argv: Sequence[str]) -> list[str]:
    """The program and its arguments, but for those that are known to be something else."""
    if not argv or argv[0] in _TAKE_NO_PATHS:
        return []
    if argv[0] == "find":
        pairs = zip(argv[1:], argv, strict=False)
        return _operands([word for word, before in pairs if before not in _FIND_PATTERNS])
    operands = _operands(argv[1:])
    if argv[0] in _PATTERN_FIRST:
        return operands[1:]
    return [argv[0], *operands] if "/" in argv[0] else operands


# What the shell tool refuses by itself. Case: commands/the-tool-refuses-some


def refusal(text: str, sees_expansions: bool = True) -> Refusal | None:
    may_be_risky = sees_expansions and ("`" in text or "${" in text)
    if may_be_risky and any(map(_is_risky, shell.walk(shell.parse_line(text)))):
        why = "Copilot CLI itself refuses backticks, and ${...} that assigns, runs or is indirect."
        return Refusal(why, _RISKY)
    if "kill" not in text:
        return None
    for command in shell.read(text).commands:
        argv = command.argv
        if not argv or argv[0] in _READ_ONLY:
            continue
        if name := next((word for word in argv if word in ("pkill", "killall")), None):
            told = f"The '{name}' command is not allowed. Use 'kill <PID>' with a specific process"
            why = f"Copilot CLI itself refuses {name}."
            return Refusal(why, f"Command not executed. {told} ID instead.")
        after_kill = argv[argv.index("kill") + 1 :] if "kill" in argv else None
        if after_kill is not None and not re.search(r"\d", " ".join(_operands(after_kill))):
            told = "The 'kill' command must specify at least one numeric PID."
            why = "Copilot CLI itself refuses a kill without a process number."
            return Refusal(why, f"Command not executed. {told} Usage: kill <PID> or kill -9 <PID>")
    return None


def _is_risky(node: "Node") -> bool:
    text = shell.text_of(node).lstrip()
    if node.type == "command_substitution":
        return text.startswith("`")
    if node.type == "heredoc_redirect":
        return "`" in text and not re.match(r"<<-?\s*[\"'\\]", text)
    return node.type == "expansion" and bool(re.match(_RISKY_EXPANSION, text))
