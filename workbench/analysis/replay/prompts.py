"""The calls that are left to the user or the classifier, in groups of like calls."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from workbench import limits
from workbench.analysis.call_results import CallResult
from workbench.analysis.replay.harmless import candidates_for, host_of
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call, bash
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions.programs import innermost, words

_MOST_DISTINCT_CALLS = 10_000
_LONGEST_EXAMPLE = 200
_OTHERS = "other calls"
# They stand around the command that a line is about.
_INCIDENTAL = words("cat cd echo export grep head ls sort tail true wc")
_HAVE_SUBCOMMANDS = words("""
    aws bun bundle cargo docker dotnet gcloud gh git go just kubectl make npm npx pip pnpm poetry
    python python3 ruff terraform uv yarn
""")
_HAVE_THIRD_WORDS = ("run", "exec", "compose", "pr", "issue", "-m")


@dataclass
class PromptGroup:
    """Like calls about which the user or the classifier is asked.

    Attributes:
        name: The program and its subcommand, or the tool.
        classified: How many of them a model decides, with nobody asked.
        chosen: How many a hook or an ask rule wants asked about.
        refused: How many were refused in the transcript.
        saved: How many the suggested rules would let run.
        example: One of the calls, and `why` it is asked about.
    """

    name: str
    example: str
    why: str
    count: int = 0
    classified: int = 0
    chosen: int = 0
    refused: int = 0
    saved: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Prompted(NamedTuple):
    """A call that a rule might spare its prompt, and how often it was made."""

    call: Call
    group: PromptGroup
    times: int


class Prompts:
    """Collects the prompts of a replay, and what the suggestions need of its calls."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._groups: dict[str, PromptGroup] = {}
        self._prompted: dict[object, Prompted] = {}
        self._refused: dict[object, Call] = {}

    @property
    def groups(self) -> list[PromptGroup]:
        """The commonest first."""
        return sorted(self._groups.values(), key=lambda group: (-group.count, group.name))

    @property
    def prompted(self) -> list[Prompted]:
        return list(self._prompted.values())

    @property
    def refused(self) -> list[Call]:
        """The calls that were refused in the transcript, whatever this policy makes of them."""
        return list(self._refused.values())

    def add(self, row: CallResult, refused: bool) -> None:
        if not refused and row.verdict != "ask":
            return
        calls = list(_as_judged(row))
        if refused:
            self._refused |= {self._key(call): call for call in calls}
        if row.verdict != "ask" or not calls:
            return
        call = calls[-1]
        neutral = as_command(call, self._runtime)
        group = self._group(_name_of(neutral), row)
        group.count += 1
        group.classified += row.trace.left_to_classifier
        group.refused += refused
        if row.got != "ask by default":
            group.chosen += 1
        elif neutral.neutral or any(candidates_for(neutral)):
            key = self._key(call)
            if known := self._prompted.get(key):
                self._prompted[key] = known._replace(times=known.times + 1)
            elif len(self._prompted) < _MOST_DISTINCT_CALLS:
                self._prompted[key] = Prompted(call, group, 1)

    def _group(self, name: str, row: CallResult) -> PromptGroup:
        if name not in self._groups and len(self._groups) >= limits.KEPT_ROWS:
            name = _OTHERS
        if name not in self._groups:
            self._groups[name] = PromptGroup(name, row.call[:_LONGEST_EXAMPLE], row.why)
        return self._groups[name]

    def _key(self, call: Call) -> object:
        """What rules can tell calls apart by. A command's description is no part of that."""
        told_apart = {key: value for key, value in call.input.items() if key != "description"}
        return call.tool, call.cwd, hash(repr(told_apart))


def as_command(call: Call, runtime: Runtime) -> Call:
    """A call of the main shell tool as a neutral one, and any other as it is."""
    spec = runtime.tools.get(call.tool)
    if not call.neutral and spec and spec.action == "bash":
        neutral = runtime.neutral(call.tool, call.input)
        return bash(neutral.subject) if neutral else call
    return call


def _as_judged(row: CallResult) -> Iterator[Call]:
    """The call as the model made it; then, if hooks changed it, as the rules met it."""
    trace = row.trace
    cwd = row.step.cwd if isinstance(row.step, Call) else None
    for input in (trace.input, trace.final_input):
        if input is not None:
            yield Call(trace.title, input, cwd=cwd)


def _name_of(call: Call) -> str:
    if not call.neutral:
        return f"WebFetch {host_of(call)}" if call.tool == "WebFetch" else call.tool
    commands = [innermost(each.argv) for each in shell.read(call.subject).commands]
    commands = list(filter(None, commands))
    main = [argv for argv in commands if argv[0] not in _INCIDENTAL] or commands[-1:]
    heads = list(dict.fromkeys(map(_head, main)))
    return ", ".join(heads[:3])[:_LONGEST_EXAMPLE] or "a line with no program"


def _head(argv: tuple[str, ...]) -> str:
    """A program with its subcommands, such as `npm run build`."""
    length = 1
    if argv[0] in _HAVE_SUBCOMMANDS and argv[1:] and re.fullmatch(r"-[cm]|\w[\w.:/-]*", argv[1]):
        length = 3 if argv[1] in _HAVE_THIRD_WORDS else 2
    return " ".join(argv[:length])
