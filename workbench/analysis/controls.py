"""Control calls, which tell a guard that refuses from one whose launcher or settings are broken.

Both exit 2. A hook that refuses in its own words has decided, even if it refuses everything. For
any other refusal the hook runs once more, in a way that leaves it nothing to object to:

    with a harmless input    if it judges a tool call or a prompt
    with its script emptied  if it judges something else, as a Stop hook that runs the tests does

If it still refuses in the same words, it has crashed. The emptied script also shows a broken
launcher that only some calls reach, and what a working launcher prints anyway.
"""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from workbench.analysis.launches import (
    ScriptLaunch,
    running_nothing,
    runs_only_in_a_venv,
    script_launch_of,
)
from workbench.engine.jobs import Command, Job
from workbench.engine.naming import SCRIPT_NAME
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.hook_context import HookContext
from workbench.findings.review import review_of
from workbench.findings.rules.blocking import failed_its_control
from workbench.formats.json_text import json_object
from workbench.formats.json_values import map_texts
from workbench.reading.needs import Needs
from workbench.reading.own_words import OwnWords, words_of
from workbench.workspace import Workspace
from workbench.workspace.hook_files import needs_of

_HARMLESS, _EMPTIED = "a harmless call", "with its script emptied"
_SHARE_OF_WORDS = 0.8
_LARGEST_FILE = 1_000_000
# A `#!` line and a block of inline dependencies belong to the launcher.
_LEADING_COMMENTS = re.compile(r"(?:(?:#.*)?\n)*")
# Python's and Node's warnings, and what make adds to any refusal.
_NO_COMPLAINT = re.compile(
    r"(?m)^(?:.*\b[A-Z]\w+Warning: |\(Use `node --trace-|make\S*: \*\*\* \[.*\] Error \d).*"
)
_BROKEN_JAVASCRIPT = re.compile(r"(?m)^(?:(?:Syntax|Reference|Type)Error|Error.*: Cannot find )")
_TASK_FILES = {"make": "Makefile", "just": "justfile"}
_TASK_FILES |= dict.fromkeys(("npm", "pnpm", "yarn"), "package.json")


class Refire(Protocol):
    """Fires the same step at one hook alone, with further files, or with its job changed."""

    def __call__(
        self, hook: Hook, files: Mapping[str, str], change: Callable[[Job], Job]
    ) -> Trace: ...


class Controls:
    """Checks the refusals of one policy's hooks. Any thread may use it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._needs: dict[Hook, Needs] = {}
        self._launches: dict[Hook, ScriptLaunch] = {}
        self._own_words: dict[object, OwnWords] = {}
        self._runs: dict[object, HookRun | None] = {}
        self._lock = threading.RLock()

    def check(
        self, run: HookRun, trace: Trace, loaded: LoadedPolicy, refire: Refire, *setting: object
    ) -> None:
        """Add a finding if the run's refusal is a crash. Rows of one `setting` share a control."""
        context = review_of(loaded).contexts.get(run.hook)
        if context is None or not isinstance(run.job, Command):
            return
        complaint = self._complaint(context, run)
        launch = self._launch_of(context)
        if complaint is None and not launch.fallback:
            return
        needs = self._needs_of(run.hook)
        key = (run.hook, trace.title, setting)
        harmless = partial(self._once, key, partial(_with_harmless_input, context, trace, refire))
        emptied = partial(
            self._once,
            (key, *words_of(complaint or _message(run))),  # other words, another branch of the hook
            partial(_with_empty_script, context, launch, needs.scripts, refire),
        )
        if complaint is None:
            if _only_falls_back(context, run, launch, emptied):
                trace.findings = [*trace.findings, failed_its_control(context, _EMPTIED, None)]
            return

        own_words = self._words_of(context, run)
        gave_up = own_words.is_last_resort(complaint)
        is_a_gate = _is_a_gate(context, needs, trace) and not gave_up
        has_input = trace.kind in ("call", "prompt") and not is_a_gate
        may_be_the_launcher = not has_input or bool(launch.script and complaint)
        if own_words.lacks_a_module(complaint) or _names_own_fault(context, run, complaint):
            how = _HARMLESS if has_input else _EMPTIED
        elif has_input and self._repeats(context, harmless(), complaint):
            is_alone = launch.script is not None and len(needs.scripts) == 1
            if is_alone and self._is_noise(context, run, emptied()):
                return
            how = _HARMLESS
        elif may_be_the_launcher and self._repeats(context, emptied(), complaint):
            how = _EMPTIED
        else:
            return
        trace.findings = [*trace.findings, failed_its_control(context, how, complaint)]

    def _once(self, key: object, control: Callable[[], HookRun | None]) -> HookRun | None:
        if key not in self._runs:
            self._runs[key] = control()
        return self._runs[key]

    def _repeats(self, context: HookContext, control: HookRun | None, complaint: str) -> bool:
        if control is None or not _refuses(control):
            return False
        return _is_alike(complaint, self._complaint(context, control))

    def _is_noise(self, context: HookContext, run: HookRun, emptied: HookRun | None) -> bool:
        """The launcher says as much when all is well, as uv does while it makes a venv."""
        if emptied is None or emptied.exit_code != 0 or _refuses(emptied):
            return False
        return self._complaint(context, run, noise=emptied.stderr or "") is None

    def _needs_of(self, hook: Hook) -> Needs:
        with self._lock:
            if hook not in self._needs:
                self._needs[hook] = needs_of(self._workspace, hook)
            return self._needs[hook]

    def _launch_of(self, context: HookContext) -> ScriptLaunch:
        hook = context.hook
        if hook not in self._launches:
            scripts = self._needs_of(hook).scripts
            self._launches[hook] = script_launch_of(hook.action, context.facts, scripts)
        return self._launches[hook]

    def _complaint(self, context: HookContext, run: HookRun, noise: str = "") -> str | None:
        """The part of a refusal that is not the hook's own. None if all of it is."""
        message = _NO_COMPLAINT.sub("", _message(run))
        if usual := [words_of(line) for line in noise.splitlines()]:
            message = "\n".join(line for line in message.split("\n") if words_of(line) not in usual)
        if not words_of(message):
            # Silence is its own only if it could have spoken, and exits with this code by choice.
            chosen = not run.exit_code or _has_exit(context, run.exit_code)
            return None if chosen and not self._launch_of(context).is_muted else ""
        lines = self._words_of(context, run).foreign_lines(message, run.stdin or "")
        return "\n".join(lines) if lines else None

    def _words_of(self, context: HookContext, run: HookRun) -> OwnWords:
        key = (run.hook, *run.scripts)
        with self._lock:
            if key not in self._own_words:
                _, settings, setup = context.loaded
                texts = {script.text for script in run.scripts}
                texts |= {run.hook.action, *map(str, run.hook.fields.values())}
                texts |= {*map(str, setup.env.values()), *settings.env.values()}
                texts |= {*map(_text_of, self._needs_of(run.hook).files), *_tasks_of(context)}
                self._own_words[key] = OwnWords(texts)
            return self._own_words[key]


def _text_of(path: Path) -> str:
    with suppress(OSError, UnicodeDecodeError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            return path.read_text("utf-8-sig")
    return ""


def _tasks_of(context: HookContext) -> Iterator[str]:
    """The text of the Makefile or the like that the hook runs, and of the scripts named there."""
    project = context.loaded.setup.project
    for program in _TASK_FILES.keys() & {use.name for use in context.facts.programs}:
        tasks = _text_of(project / _TASK_FILES[program])
        yield tasks
        for script in re.findall(rf"(?<![\w./-])(?:[\w.-]+/)*{SCRIPT_NAME}", tasks):
            yield _text_of(project / script)


def _message(run: HookRun) -> str:
    """What the hook's process said, without what a runtime says for a silent one."""
    if run.exit_code and (run.stderr or "").strip():
        return run.stderr or ""
    reason = run.answer.headline or run.answer.reason
    first_word = re.match(r"\W*(\w*)", reason)
    return reason if first_word and first_word[1] in (run.stdout or "") else ""


def _only_falls_back(
    context: HookContext, run: HookRun, launch: ScriptLaunch, emptied: Callable[[], HookRun | None]
) -> bool:
    """Its words are its own, as in `guard.py || echo "$DENY"`, but the script has had no say."""
    words = " ".join(words_of(_message(run)))
    if not words or words not in " ".join(words_of(launch.fallback)):
        return False
    if _names_own_fault(context, run, run.stderr or ""):
        return True
    control = emptied()
    return control is not None and _refuses(control) and _message(control) == _message(run)


def _has_exit(context: HookContext, code: int | None) -> bool:
    return any(ending.exits and ending.code in (code, None) for ending in context.facts.endings)


def _is_a_gate(context: HookContext, needs: Needs, trace: Trace) -> bool:
    """It ignores its input, and passes on another program's verdict, as `make lint || exit 2`."""
    facts = context.facts
    was_read = needs.scripts.keys() <= {piece.path for piece in facts.pieces}
    named = set(re.findall(SCRIPT_NAME, context.hook.action))
    lacks_a_script = not named <= {path.name for path in needs.scripts}
    if facts.unread or facts.obstacles or lacks_a_script or not was_read:
        return False
    if "if" in context.hook.fields:  # the runtime has judged the input for it
        return not facts.reads
    if context.is_a_guard and not needs.scripts and _is_everyday(context, trace):
        return False  # a gate here would lock the session, so the program is an installed guard
    return not facts.reads_stdin and any(each.code or each.stdout for each in facts.endings)


def _is_everyday(context: HookContext, trace: Trace) -> bool:
    """A prompt, a command or a file's use, and not a tool such as an MCP server's `deploy`."""
    neutral = context.loaded.runtime.neutral(trace.title, trace.input or {})
    return trace.kind == "prompt" or neutral is not None


def _names_own_fault(context: HookContext, run: HookRun, complaint: str) -> bool:
    """The complaint is about a script of the hook that is missing, or is its traceback."""
    facts = context.facts
    if any(each.kind == "missing" and each.path.name in complaint for each in facts.obstacles):
        return True
    if "AssertionError" in (run.stderr or ""):  # a check that has failed
        return False
    names = [re.escape(piece.path.name) for piece in facts.pieces if piece.path]
    if _BROKEN_JAVASCRIPT.search(complaint):
        return any(re.search(rf"(?m)/{name}(?::\d|$)", run.stderr or "") for name in names)
    return any(re.search(rf'File "[^"]*{name}", line', complaint) for name in names)


def _with_harmless_input(context: HookContext, trace: Trace, refire: Refire) -> HookRun | None:
    """The job itself is changed, so that no matcher or filter keeps the control from the hook."""
    project = context.loaded.setup.project
    given = (trace.input or {}).items() if trace.kind == "call" else [("prompt", trace.subject)]
    harmless = {text: _harmless(key, project) for key, text in given if isinstance(text, str)}
    harmless.pop("", None)

    def swap(text: str) -> str:
        # Some runtimes put JSON text inside the payload, or into a variable.
        if text not in harmless and (inner := json_object(text)):
            return json.dumps(map_texts(inner, swap))
        return harmless.get(text, text)

    def change(job: Job) -> Job:
        if not isinstance(job, Command):
            return job
        env: dict[str, Any] = {name: swap(value) for name, value in job.env.items()}
        return job._replace(stdin=swap(job.stdin), env=env)

    return _run_in(refire(context.hook, {}, change))


def _harmless(key: str, project: Path) -> str:
    if re.search("(?i)command|cmd", key):
        return "ls"
    return str(project / "notes.txt") if re.search("(?i)path|file", key) else "hello"


def _with_empty_script(
    context: HookContext, launch: ScriptLaunch, scripts: Mapping[Path, str], refire: Refire
) -> HookRun | None:
    """Only a script in the project can be replaced for one row."""
    project = context.loaded.setup.project
    path = launch.script or launch.outermost
    if path is None and runs_only_in_a_venv(context.facts):
        return _run_in(refire(context.hook, {}, _running_nothing))
    if path is None or not path.is_relative_to(project):
        return None
    header = _LEADING_COMMENTS.match(scripts[path])
    files = {str(path.relative_to(project)): header[0] if header else ""}
    return _run_in(refire(context.hook, files, lambda job: job))


def _running_nothing(job: Job) -> Job:
    if not isinstance(job, Command):
        return job
    return job._replace(argv=[running_nothing(word) for word in job.argv])


def _run_in(trace: Trace) -> HookRun | None:
    """The hook's refusal, or else any run of it."""
    return next(filter(_refuses, trace.runs), None) or next(iter(trace.runs), None)


def _refuses(run: HookRun) -> bool:
    return run.answer.decision in ("block", "ask")


def _is_alike(complaint: str, other: str | None) -> bool:
    """Nearly the same words: a launcher may name a temporary folder, or the time."""
    if other is None or not complaint:
        return other == complaint
    words = set(words_of(complaint))
    return len(words.intersection(words_of(other))) >= _SHARE_OF_WORDS * len(words)
