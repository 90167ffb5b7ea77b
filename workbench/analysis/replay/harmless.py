"""Which allow rules a careful user could accept, and what else each of them would allow.

Only what is listed here is ever suggested: a list of dangers would always lack one. A wildcard
covers every option too, and many harmless programs have one that runs a command, as in
`go test -exec`, `make --eval`, `git fetch --upload-pack` and `npm test --script-shell`. So most
commands get an exact rule.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from workbench.engine.steps import Call
from workbench.engine.tables import RuleForm
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions.programs import innermost, words


class Candidate(NamedTuple):
    """What a rule is about, in no runtime's syntax. `allows` is a sentence for the user."""

    form: RuleForm
    subject: str
    allows: str


_ANY_ARGUMENTS = {
    r"git add": "Stages any file. With -f, an ignored one too.",
    r"git commit -m": "Commits locally, with any further option, such as --amend or --no-verify.",
    r"gh (pr (view|list|diff|checks|status)|issue (view|list|status)|run (view|list|watch))": (
        "Reads these from any repository that your GitHub account can see."
    ),
    r"mkdir -p": "Makes folders.",
    r"which|shellcheck": "Only reads and reports.",
    r"ruff format|black|gofmt": "Can reformat any source file.",
}

_PYTHON_RUNNER = r"((uv|poetry|pdm) run |python3? -m |(\./)?\.?venv/bin/(python3? -m )?)?"
_NODE_RUNNER = r"(npx |pnpm (exec )?|yarn |bunx |(\./)?node_modules/\.bin/)?"
_TASK = (
    r"(tests?|lint|check|type-?check|build|compile|format|fmt|coverage)"
    r"([:_-](all|api|app|backend|check|ci|client|cov|coverage|css|dev|docs|e2e|fast|fix|frontend"
    r"|integration|js|py|quick|run|server|ts|types|ui|unit|web))*"
)

# These take the files to work on, and no option of theirs takes a command line.
_ON_FILES = rf"{_PYTHON_RUNNER}(pytest|mypy|ruff check)|{_NODE_RUNNER}(vitest run|eslint)"
_OPTIONS_THEN_FOLDER = r"( -[qvxs]+)* (\./)?(tests?|spec|src|lib|app|packages)/"

_CHECKS = (
    rf"{_PYTHON_RUNNER}(pytest|unittest|mypy|pyright|ruff (check|format)|flake8|pylint|black)",
    rf"{_NODE_RUNNER}(tsc|jest|vitest|eslint|prettier|playwright test|biome (check|lint))",
    rf"(npm|pnpm|yarn|bun)( run)? {_TASK}",
    r"cargo (test|check|build|clippy|fmt)|go (test|build|vet|fmt)|golangci-lint run",
    r"(dotnet|swift) (test|build)|mix (test|compile|format)|(bundle exec )?(rspec|rubocop)",
    rf"((ba)?sh |python3? )?(\./)?((scripts?|bin|tools)/)?(run[_-])?{_TASK}\.(sh|py)",
    r"python3? manage\.py (test|check)",
)
# Every operand of these names another task.
_TASK_RUNNERS = rf"(make|just|task|rake|mvn|gradle|\./gradlew|\./mvnw)( -[qs]| -j\d*| {_TASK})+"
_FIXED_COMMANDS = r"git fetch( origin| --all)?|npm (ls|outdated)|pip3? (list|freeze|check)"

_PLAIN_WORD = r"[\w./:=,@+-]+"
_OUTSIDE_THE_PROJECT = r"(^|[ =])/|(^|[ =/])\.\.(/| |$)|://"
_RUNS_A_COMMAND = r" --?(\w*exec|eval|config|script-shell|node-options|\w*flags|vettool|require)\b"
_DANGERS = words("""
    apply basetemp clean clear delete deploy destroy drop force install kill live migrate prod
    production prune publish purge push release remove reset rm seed ship staging upload wipe
""")

_READING_VERBS = words("get list search read view describe find show resolve")
# With them, what no call should read unasked: secrets, any file, or any address.
_NOT_ONLY_READING = _DANGERS | words("""
    add and approve archive cancel click close code command create edit eval evaluate exec execute
    insert mark merge move or post put query replace run save send set shell sql start stop submit
    sync then update upsert write credential credentials env file files key keys password passwords
    secret secrets token tokens url
""")
_PUBLIC_HOST = r"([a-z0-9-]+\.)+(com|org|net|io|dev|rs|sh|ai|app|gov|edu|info|[a-z]{2})"
_COLLECTS_REQUESTS = r"hook|ngrok|requestbin|pipedream|paste|httpbin|nip\.io|internal|local"

_PROJECTS_CODE = "It runs the project's own code, which the agent may have changed."


def candidates_for(call: Call) -> Iterator[Candidate]:
    """The rules worth trying for a call, the narrowest first. A shell command comes as neutral."""
    if call.neutral:
        if call.tool == "bash":
            yield from _line_candidates(call.subject.strip())
    elif call.tool == "WebFetch":
        host = host_of(call)
        if re.fullmatch(_PUBLIC_HOST, host) and not re.search(_COLLECTS_REQUESTS, host):
            yield Candidate(
                "domain", host, "Fetches any page of this host, which sees the address."
            )
    elif call.tool == "WebSearch":
        yield Candidate("tool", call.tool, "Searches the web for any text.")
    elif call.tool.startswith("mcp__") and _only_reads(call.tool):
        allows = "Any call of this one tool. Only its name says that it just reads, so check that."
        yield Candidate("tool", call.tool, allows)


def host_of(call: Call) -> str:
    try:
        return urlsplit(str(call.input.get("url"))).hostname or ""
    except ValueError:
        return ""


def _only_reads(tool: str) -> bool:
    parts = tool.split("__", 2)
    if len(parts) < 3 or not re.fullmatch(r"[\w-]+", tool):
        return False
    name = _words_in(parts[2])
    # The product's name may come first, as in `jira_get_issue`.
    return not _READING_VERBS.isdisjoint(name[:2]) and _NOT_ONLY_READING.isdisjoint(name)


def _words_in(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def _line_candidates(line: str) -> Iterator[Candidate]:
    commands = [_unwrapped(command) for command in shell.read(line).commands if command.words]
    for command in commands:
        if _is_check(command):
            yield _exact(command)
        yield from _wide_candidates(command)
    # No rule for one of its commands would spare such a line its prompt.
    if len(commands) > 1 and line == " && ".join(commands) and all(map(_is_check, commands)):
        yield _exact(line)


def _unwrapped(command: shell.Command) -> str:
    """Without variables and wrappers such as `timeout`. A trial shows which ones rules ignore."""
    length = len(innermost(command.argv)) or len(command.words)
    return " ".join(word.source for word in command.words[-length:])


def _exact(line: str) -> Candidate:
    if re.fullmatch(_FIXED_COMMANDS, line):
        return Candidate("command", line, "Only this command.")
    return Candidate("command", line, f"Only this command. {_PROJECTS_CODE}")


def _is_check(command: str) -> bool:
    """Whether a command tests, lints or builds the project, and shows no sign of doing more."""
    if not all(re.fullmatch(_PLAIN_WORD, word) for word in command.split(" ")):
        return False
    if re.search(f"{_OUTSIDE_THE_PROJECT}|{_RUNS_A_COMMAND}", command):
        return False
    if not _DANGERS.isdisjoint(_words_in(command)):
        return False
    if re.fullmatch(f"{_TASK_RUNNERS}|{_FIXED_COMMANDS}", command):
        return True
    return any(re.match(f"({check})( |$)", command) for check in _CHECKS)


def _wide_candidates(command: str) -> Iterator[Candidate]:
    for pattern, allows in _ANY_ARGUMENTS.items():
        if found := re.match(f"({pattern})(?= |$)", command):
            yield Candidate("prefix", found[0], allows)
    if found := re.match(f"({_ON_FILES}){_OPTIONS_THEN_FOLDER}", command):
        allows = f"Any file in that folder, with any further arguments. {_PROJECTS_CODE}"
        yield Candidate("folder", found[0], allows)
