"""The commands that a command line would start: behind wrappers, in `sh -c`, `eval` and so on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from hookkit import PROJECT, read
from shelllistings import ListingReader, found_by, listed_by, with_paths
from shellsyntax import UNKNOWN, Command

_RUNNERS = (
    *("uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "pixi", "conda", "bundle"),
    *("npm", "pnpm", "yarn", "bun", "mise", "asdf", "volta", "fnm", "pyenv", "rbenv"),
)
"""Package and version managers, which start a program only after one of `_RUN_WORDS`."""
_RUN_WORDS = {"run", "exec", "dlx", "x"}

WRAPPERS = {
    **dict.fromkeys(("env", "sudo", "doas", "time", "command", "builtin", "exec", "nohup"), 0),
    **dict.fromkeys(("nice", "ionice", "xargs", "parallel", "stdbuf", "setsid", "caffeinate"), 0),
    **dict.fromkeys(("busybox", "unbuffer", "strace", "watch", "noglob", "chronic", "retry"), 0),
    **dict.fromkeys(("npx", "bunx", "uvx", "corepack", "cross-env"), 0),
    **dict.fromkeys(("timeout", "gtimeout", "flock", "chroot", "taskset", "ssh", *_RUNNERS), 1),
    **dict.fromkeys(("direnv", "aws-vault", "nvm"), 2),
}
"""Programs that start another, and how many words of their own, options aside, come first."""

_WRAPPER_VALUES = {
    "xargs": ("adEIJLnPRsS", "--arg-file", "--delimiter", "--max-args", "--max-procs"),
    "sudo": ("CDghprRtTuU", "--user", "--group", "--chdir"),
    "doas": ("aCu",),
    "env": ("aCPu", "--chdir", "--unset"),
    "time": ("fo", "--format", "--output"),
    "timeout": ("ks", "--kill-after", "--signal"),
    "nice": ("n", "--adjustment"),
    "stdbuf": ("eio",),
    "watch": ("nq", "--interval"),
    "ssh": ("BbcDEeFIiJLlmOoPpQRSWw",),
    "npx": ("pw", "--package"),
    "uv": ("CfiPpw", "--python", "--with", "--project", "--directory", "--group", "--extra"),
    "conda": ("np", "--name", "--prefix"),
}
"""The options of a wrapper that take a value: all the letters, then some long names."""

_GIT_VALUES = {
    "checkout": ("bB", "--orphan"),
    "switch": ("cC", "--create", "--force-create", "--orphan"),
    "restore": ("s", "--source"),
    "clean": ("e", "--exclude"),
    "commit": ("cCFmt", "--message"),
    "tag": ("Fmu", "--message"),
    "push": ("o", "--push-option"),
}
"""The same for git's subcommands."""

_GIT_OWN_VALUES = r"-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source)"
_TAKE_A_LINE = {"ssh", "watch", "parallel", "env", "flock"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "script", "source", "."}
_INTERPRETERS = r"python[\d.]*|node|deno|bun|ruby|perl|php|g?awk"
_STARTS_A_PROCESS = r"(?:system|run|call|check_\w+|[pP]open|exec\w*|spawn\w*)\(\s*\[?\s*"
_LARGEST_SCRIPT = 20_000  # bytes


def commands(line: str) -> list[Command]:
    """Every command of a line, in order. Raises ValueError if the line cannot be read."""
    known = {
        "HOME": os.path.expanduser("~"),
        "PWD": ".",
        "CLAUDE_PROJECT_DIR": PROJECT,
        "TMPDIR": "/tmp",
    }
    return list(_read(line, known, ()))


def with_folders(line: str, cwd: str) -> Iterator[tuple[Command, str]]:
    """Every command of a line, and the folder in which it runs."""
    stacks: dict[tuple[object, ...], list[str]] = {(): [cwd]}
    for command in commands(line):
        shells = command.shells
        while shells not in stacks:  # a subshell starts where the shell around it is
            shells = shells[:-1]
        yield command, stacks[shells][-1]
        stacks[command.shells] = _moved(command, stacks[shells])


def with_scripts(line: str, cwd: str) -> list[tuple[Command, str]]:
    """As `with_folders`, and then the commands of the small shell scripts that the line runs."""
    found = list(with_folders(line, cwd))
    seen = set()
    for command, folder in found:  # the list grows, so a script's own scripts are read too
        script = _script_of(command, folder)
        if script and script not in seen:
            seen.add(script)
            try:
                found += list(with_folders(read(script), folder))
            except ValueError:
                continue  # Syntax that the reader lacks must not make a script unusable.
    return found


def program(command: Command) -> str:
    return os.path.basename(command.words[0]).lower() if command.words else ""


def inline_code(command: Command) -> str:
    """The source and the arguments that an interpreter is given; empty for other programs."""
    if not re.fullmatch(_INTERPRETERS, program(command)):
        return ""
    return "\n".join(command.words[1:] + command.stdin)


# Options


def git_parts(words: list[str]) -> tuple[list[str], str, list[str]]:
    """Git's own options, its subcommand and that one's arguments, from the words after `git`."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if re.fullmatch(_GIT_OWN_VALUES, words[at]) else 1
    return words[:at], "".join(words[at : at + 1]), words[at + 1 :]


def without_git_values(action: str, arguments: list[str]) -> list[str]:
    """A subcommand's arguments, less its options' values: `-bfix` is `-b`, and holds no `-f`."""
    if action not in _GIT_VALUES:
        return arguments
    letters, *names = _GIT_VALUES[action]
    kept = []
    words = iter(arguments)
    for word in words:
        short = re.match(f"-[^-]*?[{letters}]", word)
        kept.append(short[0] if short else word)
        if word == "--":
            kept.extend(words)
        elif word in names or (short and short[0] == word):
            next(words, None)
    return kept


def has_option(arguments: list[str], letters: str, *names: str) -> bool:
    """Whether one of these options is given: alone, in a bundle, by its long name or its start."""
    for word in options(arguments):
        if word.startswith("--"):
            if any(name.startswith(word.partition("=")[0]) for name in names):
                return True
        elif set(word) & set(letters):
            return True
    return False


def options(arguments: list[str]) -> list[str]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [word for word in arguments[:end] if word.startswith("-")]


def operands(arguments: list[str]) -> list[str]:
    """The arguments that are not options."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [word for word in arguments[:end] if not word.startswith("-")] + arguments[end + 1 :]


# Commands within commands


def _read(line: str, variables: dict[str, str], shells: tuple[object, ...]) -> Iterator[Command]:
    reader = ListingReader(line, variables, shells)
    reader.script()
    for command in reader.commands:
        yield from opened(command, variables)


def opened(command: Command, variables: dict[str, str] | None = None) -> Iterator[Command]:
    """A command, and each that it starts."""
    variables = {} if variables is None else variables
    yield command
    for words in _started(command):
        yield from opened(command._replace(words=words), variables)
    shells = command.shells
    if program(command) not in ("eval", "source", "."):
        shells += (object(),)
    for line in _lines(command):
        yield from _read(line, variables, shells)


def _started(command: Command) -> Iterator[list[str]]:
    """The words of each command that this one starts."""
    name, arguments = program(command), command.words[1:]
    code = inline_code(command)
    if name == "find":
        for at, word in enumerate(arguments):
            if word in ("-exec", "-execdir", "-ok"):
                words = list(takewhile(lambda each: each not in (";", "+"), arguments[at + 1 :]))
                yield with_paths(words, found_by(arguments), "{}")
            elif word == "-delete":
                yield ["rm", *found_by(arguments)]
    elif name in ("xargs", "parallel"):
        fed = " ".join(command.stdin).split() or listed_by(command.piped_from)
        replaces = re.search(r"(?:^| )-I ?(\S+)|(\{\})", " ".join(arguments))
        for at in _program_places(name, arguments):
            yield with_paths(arguments[at:], fed, replaces[1] or replaces[2] if replaces else None)
    elif is_wrapper(name, arguments):
        for at in _program_places(name, arguments):
            yield arguments[at:]
    elif name.startswith("python") and arguments[:1] == ["-m"]:
        yield arguments[1:]
    elif re.search(r"system|subprocess|exec|spawn|popen", code):
        start = rf"""{_STARTS_A_PROCESS}["'`]|["'`](?=(?:git|rm)\b)"""
        for call in re.findall(rf"(?:{start})([^)\]\n]*)", code):
            yield re.findall(r"""[^\s"'`,\[]+""", call)


def is_wrapper(name: str, arguments: list[str]) -> bool:
    if name in ("npm", "pnpm", "yarn", "bun"):  # their `run` takes the name of a script
        return bool(_RUN_WORDS.intersection(arguments) - {"run"})
    if name in _RUNNERS:
        return bool(_RUN_WORDS.intersection(arguments))
    return name in WRAPPERS and [name, *arguments[:1]] != ["command", "-v"]


def _program_places(wrapper: str, arguments: list[str]) -> Iterator[int]:
    """Where a wrapper's program may be named. After an unknown option, both readings count."""
    own = WRAPPERS[wrapper]
    skipped = unsure = 0
    for at, word in enumerate(arguments):
        is_value = _takes_value(wrapper, arguments[at - 1]) if at else False
        if is_value or word.startswith("-") or re.match(r"\w+=", word):
            continue
        if skipped + unsure >= own and not word.isdigit():
            yield at
        if is_value is None:
            unsure += 1
        else:
            skipped += 1
        if skipped > own:
            return


def _takes_value(wrapper: str, word: str) -> bool | None:
    """Whether a word is an option whose value is the next word. None if that is not known."""
    if not word.startswith("-") or word == "--" or "=" in word:
        return False
    if wrapper not in _WRAPPER_VALUES:
        return None
    letters, *names = _WRAPPER_VALUES[wrapper]
    if word.startswith("--"):
        return True if word in names else None
    return bool(re.fullmatch(f"-[^{letters}]*[{letters}]", word))


def _lines(command: Command) -> list[str]:
    """The texts that this command has a shell read."""
    name, arguments = program(command), command.words[1:]
    if name in ("eval", "trap"):
        return [" ".join(arguments)]
    if name == "alias":
        return [word.partition("=")[2] for word in arguments]
    if name in _SHELLS:
        for at, word in enumerate(arguments):
            if re.fullmatch(r"-[a-z]*c[a-z]*|--command", word):
                return _with_arguments(arguments[at + 1 :])
        return command.stdin
    if name in _TAKE_A_LINE:
        return [arguments[at] for at in _program_places(name, arguments) if " " in arguments[at]]
    if name == "git":
        return _git_lines(*git_parts(arguments))
    return []


def _with_arguments(words: list[str]) -> list[str]:
    """The line of `sh -c LINE NAME ARGUMENTS...`, with the arguments in it."""
    words = list(dropwhile(lambda word: word.startswith("-"), words))
    return [re.sub(r'"?\$[@*]"?', lambda _: " ".join(words[2:]), line) for line in words[:1]]


def _git_lines(own_options: list[str], action: str, arguments: list[str]) -> list[str]:
    for option in own_options:
        if option.startswith(f"alias.{action}="):
            meaning = option.partition("=")[2]
            line = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
            return [" ".join([line, *arguments])]
    if action == "submodule" and "foreach" in arguments:
        return [" ".join(arguments[arguments.index("foreach") + 1 :]).removeprefix("--recursive")]
    if action == "rebase":
        after = [at + 1 for at, word in enumerate(arguments[:-1]) if word in ("-x", "--exec")]
        return [arguments[at] for at in after]
    return []


def _script_of(command: Command, cwd: str) -> str | None:
    """The small shell script that a command runs: `bash task.sh`, `sh < task.sh` or `./task.sh`."""
    by_shell = program(command) in _SHELLS
    if by_shell and has_option(command.words[1:2], "n"):  # only checks the syntax
        return None
    if by_shell:
        words = operands(command.words[1:])
        words += [file for operator, file in command.redirects if operator == "<"]
    else:
        words = [word for word in command.words[:1] if "/" in word]
    for word in words:
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(word)))
        if os.path.isfile(path) and os.access(path, os.R_OK):
            if os.path.getsize(path) > _LARGEST_SCRIPT:
                return None
            is_shell = by_shell or path.endswith(".sh") or re.match(r"#!.*sh\b", read(path))
            return path if is_shell else None
    return None


def _moved(command: Command, folders: list[str]) -> list[str]:
    """A shell's stack of folders after a command. The last is the current one."""
    name = program(command)
    if name == "popd":
        return folders[:-1] or folders
    if name not in ("cd", "pushd"):
        return folders
    default = PROJECT if "-" in command.words else "~"
    place = os.path.expanduser(next(iter(operands(command.words[1:])), default))
    if place.startswith(UNKNOWN):
        place = UNKNOWN
    else:
        place = os.path.normpath(os.path.join(folders[-1], place))
    return [*folders, place] if name == "pushd" else [*folders[:-1], place]
