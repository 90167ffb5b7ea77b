"""The commands that Claude Code runs unasked because they only read.

Its list is not published. This one was made by trying commands on the real runtime, so a program or
an option that was not tried counts as not read-only.

Some programs may have any arguments. The others may have only the options listed here, where
`--name=` takes a value, and no argument that the shell might expand.
"""

import re
from collections.abc import Callable

from workbench.engine.answers import Caveat
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import programs
from workbench.runtimes.claude_code.permissions.programs import Argv, words

CAVEAT = Caveat(
    "unknown",
    "This verdict rests on an approximate list of the commands that Claude Code takes for "
    "read-only. `workbench verify` asks the real runtime.",
)

_ANY_ARGUMENTS = words("""
    ls cat head tail wc stat strings hexdump od nl id uname free df du locale groups nproc basename
    dirname realpath readlink cut paste tr column tac rev fold expand unexpand fmt comm cmp numfmt
    diff true false sleep type expr seq tsort pr cal uptime echo
""")
_ANY_ARGUMENTS_WITH_A_GLOB = words("grep egrep fgrep md5sum sha1sum sha256sum cd")
_EXACT_COMMANDS = {
    "pwd",
    "whoami",
    "arch",
    "ip addr",
    "node -v",
    "node --version",
    "python --version",
    "python3 --version",
    "claude -h",
    "claude --help",
}

_GREP = """
    -E -F -G -P -i -v -w -x -c -l -L -o -q -s -b -H -h -n -T -Z -z -a -I -r -R -U -e= -f= -m= -A=
    -B= -C= -d= -D= --regexp= --file= --color --color= --colour --colour= --line-number --recursive
    --ignore-case --invert-match --word-regexp --line-regexp --count --quiet --silent --null --text
    --line-buffered --include= --exclude= --exclude-dir= --max-count= --context= --after-context=
    --before-context= --only-matching --files-with-matches --files-without-match --extended-regexp
    --fixed-strings --perl-regexp --binary-files= --no-filename --with-filename --no-messages
    --help --version
"""
_CHECKSUM = "-b -c -t -w -z --binary --check --text --tag --quiet --status --strict"
_GIT_COMMITS = """
    --all --branches --tags --remotes --since= --after= --until= --before= -n= --max-count= --skip=
    --author= --committer= --grep= --merges --no-merges --first-parent --reverse --ancestry-path
"""
_GIT_DISPLAY = "--oneline --graph --decorate --no-decorate --date= --relative-date"
_GIT_CHANGES = """
    -p --patch -s --no-patch --stat --numstat --shortstat --name-only --name-status --color
    --no-color --no-ext-diff --diff-filter=
"""
_GIT_FILTERS = "-l --list --contains= --no-contains= --points-at= --sort= -i --ignore-case"

# Case: permissions/read-only-commands-take-only-known-options
_OPTION_TEXTS = {
    "grep": _GREP,
    "egrep": _GREP,
    "fgrep": _GREP,
    "rg": """
        -i -S -F -w -v -c -l -n -o -H -h -q -u -L -a -e= -f= -A= -B= -C= -m= -g= -t= -T= -d=
        --regexp= --max-depth= --glob= --type= --type-not= --type-list --no-ignore --hidden --count
        --files-with-matches --files-without-match --line-number --heading --no-heading --column
        --color= --stats --json --follow --max-count= --context= --after-context= --before-context=
        --fixed-strings --ignore-case --smart-case --only-matching --word-regexp --invert-match
        --quiet --text --help --version
    """,
    "sort": """
        -n -r -h -u -V -f -b -d -g -i -M -R -s -c -C -m -z -k= -t= -S= --key= --field-separator=
        --reverse --unique --numeric-sort --human-numeric-sort --version-sort --ignore-case --stable
    """,
    "tree": """
        -a -d -f -h -s -p -u -g -t -r -D -C -n -F -i -J -L= -P= -I= --dirsfirst --gitignore --du
        --noreport --prune --charset= --filelimit= --sort=
    """,
    "fd": """
        -H -I -g -i -s -a -F -L -p -0 -t= -d= -e= -E= --hidden --no-ignore --glob --type=
        --extension= --max-depth= --exclude=
    """,
    "file": "-b -i -L -h -k -z --brief --mime --mime-type --mime-encoding",
    "base64": "-d -D -i -w= --decode --wrap=",
    "md5sum": _CHECKSUM,
    "sha1sum": _CHECKSUM,
    "sha256sum": _CHECKSUM,
    "date": "-u -R -I -d= -r= --utc --date= --iso-8601= --rfc-3339= --rfc-email",
    "hostname": "-f -s -i -I -d -a -A --fqdn --short",
    "ps": "-e -A -a -d -f -F -l -j -w -x -H -L -T -u= -U= -p= -g= -t= --sort= --forest",
    "pgrep": "-a -f -l -c -i -n -o -x -v -u= -P= -d=",
    "lsof": "-i -t -n -P -a -l -U -p= -u= -c=",
    "ss": "-t -u -l -p -n -a -s -e -x -4 -6",
    "netstat": "-a -n -l -r -s -i -v",
    "man": "-a -f -k -w",
    "help": "-d -m -s",
    "tput": "-T=",
    "docker ps": "-a -q -l -s -n= -f= --all --quiet --filter= --format= --no-trunc",
    "docker images": "-a -q -f= --all --quiet --filter= --format= --no-trunc --digests",
    "docker logs": "-f -t -n= --follow --timestamps --tail= --since= --until= --details",
    "docker inspect": "-s -f= --size --format= --type=",
    "git status": """
        -s -b -v -u= --short --branch --porcelain --long --verbose --ignored --untracked-files=
        --renames --no-renames --ignore-submodules=
    """,
    "git diff": f"""
        {_GIT_CHANGES} -u -M -R -S= -G= --cached --staged --summary --dirstat --word-diff --check
        --color-words --no-renames --find-renames --exit-code --quiet --ignore-all-space --patience
        --ignore-space-change --ignore-blank-lines --histogram --minimal --binary --no-index
        --function-context --relative=
    """,
    "git log": f"""
        {_GIT_COMMITS} {_GIT_DISPLAY} {_GIT_CHANGES} -S= -G= --pretty= --format= --follow --no-walk
        --abbrev-commit --full-history --left-right --cherry-pick --topo-order --date-order --source
    """,
    "git show": f"""
        {_GIT_DISPLAY} {_GIT_CHANGES} --pretty= --format= --quiet --abbrev-commit --word-diff --raw
        --color-words --first-parent
    """,
    "git shortlog": f"{_GIT_COMMITS} -s -n -e --summary --numbered --email",
    "git reflog": f"{_GIT_COMMITS} {_GIT_DISPLAY}",
    "git rev-list": f"{_GIT_COMMITS} --count --max-parents= --min-parents= --oneline",
    "git blame": "-w -e -s -l -M -C -p -n -f -L= --porcelain --line-porcelain --date=",
    "git branch": f"""
        {_GIT_FILTERS} -a -r -v --all --remotes --verbose --show-current --merged --no-merged
        --color --no-color
    """,
    "git tag": f"{_GIT_FILTERS} -n= --merged= --no-merged=",
    "git remote": "-v --verbose",
    "git remote show": "-n",
    "git ls-remote": "--heads --tags --refs",
    "git ls-files": """
        -m -o -d -c -s -u -z -i -t --cached --modified --deleted --others --ignored --stage --eol
        --unmerged --error-unmatch --full-name --directory --exclude-standard --exclude=
    """,
    "git rev-parse": """
        --short= --verify --abbrev-ref --show-toplevel --git-dir --git-common-dir --show-prefix
        --show-cdup --is-inside-work-tree --is-bare-repository --symbolic-full-name
        --absolute-git-dir
    """,
    "git describe": "--tags --always --dirty --long --exact-match --contains --abbrev= --match=",
    "git grep": """
        -i -l -L -c -n -w -E -F -P -h -H -v -o -q -e= -A= -B= -C= --cached --untracked --heading
        --line-number --ignore-case --count --files-with-matches
    """,
    "git merge-base": "--is-ancestor --fork-point --all",
    "git cat-file": "-p -t -s -e",
    "git for-each-ref": "--count= --sort= --contains= --merged= --no-merged= --points-at=",
    "git config --get": "--global --local --system --show-origin",
    "git stash list": f"{_GIT_DISPLAY} -n= --max-count=",
    "git stash show": _GIT_CHANGES,
    "git worktree list": "--porcelain -v --verbose",
}
_OPTIONS = {command: words(text) for command, text in _OPTION_TEXTS.items()}
_LONGEST_NAME = 3  # words, as in `git stash list`

_REFUSED_OPERANDS = {
    "date": r"[^+].*",  # it would set the clock
    "hostname": r".*",
    "git remote": r".*",
    "git ls-remote": r".*",
    "git reflog": r"expire|delete|exists",
}
_MAY_EXPAND = r"[$`]|\{[^{}]*(,|\.\.)"
_ATTACHED_NUMBER = r"(-[ABCm])\d+"
_GIT_FORMAT = r"oneline|short|medium|full|fuller|reference|email|raw|(?!.*%G)(t?format:|.*%).*"

# Case: permissions/xargs-is-read-only-before-a-few-programs
_XARGS_OPTIONS = words("-0 -r -t -x -n= -P= -L= -s= -d=")
_PRINTERS = words("echo printf")
_READERS_BEHIND_XARGS = words("wc grep egrep fgrep head tail")

_NEVER_READ_ONLY = programs.FILE_WRITERS | words("""
    chmod chown ln dd kill sudo curl wget make npm npx pnpm yarn pytest sh bash
""")
_GIT_CHANGES_THINGS = words("add commit push pull checkout switch reset restore merge rebase clean")


def is_read_only(command: shell.Command, *, restricts_reads: bool = False) -> bool:
    """Whether its program changes nothing. `restricts_reads`: there is a Read deny or ask rule."""
    argv = command.argv
    if argv[0] in ("command", "builtin") or (argv[0] == "timeout" and "-s" not in argv[1:2]):
        argv = programs.wrapped_command(argv) or argv
    program = argv[0]
    if program in _ANY_ARGUMENTS or " ".join(argv) in _EXACT_COMMANDS:
        return True
    if any(word.is_glob for word in command.words):
        return program in _ANY_ARGUMENTS_WITH_A_GLOB
    if program in ("find", "jq"):  # their dangerous forms are obstacles
        return program == "find" or not any(re.search(r"\benv\b|\$ENV", word) for word in argv)
    if any(re.search(_MAY_EXPAND, word) for word in argv):
        return False
    if program in ("grep", "rg") and any("\n" in word for word in argv):
        return False
    if program == "xargs":
        return _xargs_only_reads(argv, restricts_reads)
    if program in _FORMS:
        return _FORMS[program](argv)
    return _has_only_known_options(argv)


def is_doubtful(command: shell.Command) -> bool:
    """Whether the real list could hold a command that ours lacks."""
    program, *arguments = programs.innermost(command.argv)
    if program == "git":
        return _GIT_CHANGES_THINGS.isdisjoint(arguments[:1])
    return program not in _NEVER_READ_ONLY and "/" not in program


def _has_only_known_options(argv: Argv) -> bool:
    for length in range(_LONGEST_NAME, 0, -1):
        name = " ".join(argv[:length])
        if name in _OPTIONS:
            break
    else:
        return False
    arguments = argv[length:]
    operands = _operands(argv[0], arguments, _OPTIONS[name])
    if operands is None:
        return False
    if name in ("git branch", "git tag"):  # a name is created, unless it is something to list
        return not operands or not {"-l", "--list", "--merged", "--no-merged"}.isdisjoint(arguments)
    if name == "ps" and operands:  # `ps aux`, without the `e` that prints environments
        return all(re.fullmatch(r"[a-df-zA-Z]+|\d+|-w+", word) for word in arguments)
    if name == "git remote show":
        return "-n" in arguments  # without it, the remote is contacted
    refused = _REFUSED_OPERANDS.get(name)
    return not (refused and any(re.fullmatch(refused, operand) for operand in operands))


def _operands(program: str, arguments: Argv, options: frozenset[str]) -> list[str] | None:
    """The arguments that are no options, or None if there is an option that is not listed."""
    operands: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        name, equals, value = word.partition("=")
        if word == "--":
            operands += remaining
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        elif word in options and not equals:
            continue
        elif f"{name}=" in options:
            if not equals:
                value = next(remaining, "-")
                if value.startswith("-"):
                    return None
            is_git_format = program == "git" and name in ("--format", "--pretty")
            if is_git_format and not re.fullmatch(_GIT_FORMAT, value):
                return None
        elif not _is_short_form(program, word, options):
            return None
    return operands


def _is_short_form(program: str, word: str, options: frozenset[str]) -> bool:
    """Whether it is `git log -5`, `grep -A3`, or several options without values, as in `-rn`."""
    if program == "git" and word[1:].isdigit():
        return True
    if program in ("grep", "egrep", "fgrep", "rg") and re.fullmatch(_ATTACHED_NUMBER, word):
        return True
    return all(f"-{letter}" in options for letter in word[1:])


def _xargs_only_reads(argv: Argv, restricts_reads: bool) -> bool:
    command = programs.wrapped_command(argv)
    own_arguments = argv[1 : len(argv) - len(command)]
    if _operands("xargs", own_arguments, _XARGS_OPTIONS) is None:
        return False
    if not command or command[0] in _PRINTERS:
        return True
    # The files that it is fed cannot be checked against the rules.
    # Case: permissions/read-deny-rule-makes-unknown-reads-ask
    # Case: permissions/read-ask-rule-makes-xargs-ask
    return command[0] in _READERS_BEHIND_XARGS and not restricts_reads


def _sed_only_reads(argv: Argv) -> bool:
    is_filter = len(programs.operands(argv)) == 1 and "-i" not in argv
    return programs.sed_prints_lines(argv) or (is_filter and programs.sed_substitutes(argv))


def _test_only_reads(argv: Argv) -> bool:
    # The shell can evaluate `name[...]`, which can run commands.
    has_subscript = any("[" in word for word in argv)
    return not has_subscript and {"-v", "-R", "-a", "-o", "="}.isdisjoint(argv)


def _printf_only_reads(argv: Argv) -> bool:
    if len(argv) < 2 or argv[1].startswith("-v"):  # `-v` sets a variable
        return False
    _, template, *values = argv
    evaluates_numbers = re.search(r"%[-+ #\d.]*[diouxXeEfFgG]", template)
    return not evaluates_numbers or all(re.fullmatch(r"-?[\d.]+", value) for value in values)


def _matches(pattern: str) -> Callable[[Argv], bool]:
    """A test of a command's arguments, which are joined with a space before each."""
    return lambda argv: bool(re.fullmatch(pattern, "".join(f" {word}" for word in argv[1:])))


_FORMS: dict[str, Callable[[Argv], bool]] = {
    "sed": _sed_only_reads,
    "cd": lambda argv: len(argv) <= 2,
    "which": lambda argv: True,
    "test": _test_only_reads,
    "printf": _printf_only_reads,
    "uniq": _matches(r"( -[fsw] \d+| -[a-zA-Z]+| --[a-z-]+(=\S+)?)*"),  # a file would be written
    "history": _matches(r"( \d+)?"),
    "ifconfig": _matches(r"( [a-zA-Z][\w-]*)?"),
}
"""Programs that are read-only in some forms, each with the test of its form."""
