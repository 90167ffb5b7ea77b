"""Fires each call in the engine, plays it on the real runtime, and compares the two.

Each call gets a new sandbox and a new start of the runtime, so none changes what the next meets.
"""

import json
import os
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from workbench.analysis.effects import Versions, unseen, wrong_file
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import PLAIN, Suite
from workbench.analysis.suites import Row, run_suite
from workbench.analysis.verify.cases import case_for
from workbench.analysis.verify.causes import require_own_verdict, shows_decider
from workbench.analysis.verify.drivers.script import Job, Json, text_of
from workbench.analysis.verify.installed import PRODUCTS, InstalledRuntime, find_program
from workbench.analysis.verify.result import Verification, VerifiedRow
from workbench.analysis.verify.scripts import (
    OPENING,
    Conversation,
    NotVerified,
    conversation_for,
    outcome_of,
)
from workbench.analysis.verify.staging import Staging
from workbench.engine.jobs import StopFlag
from workbench.errors import WorkbenchError
from workbench.limits import KEPT_CHARACTERS
from workbench.workspace import Workspace, as_path

TIMEOUT = 60.0
"""The seconds that the runtime may take over one call, besides the time that its hooks need."""

_ANSWER_SECONDS = 2.0
# What a runtime adds to its messages whatever the policy, and its preface to a hook's output.
_CONTEXT = re.compile(r"(?s)<(system-reminder|\w+_context|current_datetime)>(.*?)</\1>")
_FROM_A_HOOK = re.compile(r"\w hook (?:success|additional|feedback|blocking|error|stopped)")
_PREFACE = re.compile(r"The text below is the output of a hook.*")


def verify(
    workspace: Workspace,
    suite: Suite,
    program: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    *,
    timeout: float = TIMEOUT,
) -> Verification:
    runtime = workspace.runtime
    if runtime.name not in PRODUCTS:
        raise WorkbenchError(f"verify cannot drive {runtime.title}; only {', '.join(PRODUCTS)}.")
    if not isinstance(timeout, int | float) or not timeout > 0:
        raise WorkbenchError(f"timeout is a number of seconds above 0, not {timeout!r}.")
    product = PRODUCTS[runtime.name]
    found = find_program(product, None if program is None else as_path(program, "program"))
    with ExitStack() as stack:
        installed = stack.enter_context(closing(InstalledRuntime(product, found)))
        if workspace.locations.project and workspace.locations.sandbox is not True:
            locations = workspace.locations._replace(sandbox=True)
            sandboxed = workspace.copy(workspace.state.copy(locations=locations))
            workspace = stack.enter_context(closing(sandboxed))
        version = installed.version(timeout)
        staging = Staging(workspace, installed)

        # In the engine too each call gets a fresh sandbox, which shows whether that holds a hook.
        lists = {key: rows for key, rows in suite.wanted.items() if key != PLAIN}
        tested = run_suite(workspace, replace(suite, wanted=lists), jobs, sandboxed=True)
        rows = [VerifiedRow(row.wanted, row) for row in tested.rows]
        if plain := suite.wanted.get(PLAIN):
            fired = run_suite(workspace, Suite({"must_not_block": plain}), jobs, sandboxed=True)
            rows += [VerifiedRow(None, row) for row in fired.rows]

        player = _Player(installed, staging, version, timeout)
        reports = list(
            in_parallel(workspace.host, player.verify, rows, jobs, f"Verifying on {runtime.title}")
        )
        played = [report for report in reports if report]
        if played and not any(report["model_calls"] for report in played):
            player.require_model(rows)
    return Verification(
        about=staging.loaded.about,
        installed=version,
        program=found,
        shell="sandbox" if runtime.name == "copilot-cli" else "stub",
        rows=rows,
        vacuous=tested.vacuous,
        errors=tested.errors if suite.strict else [],
    )


@dataclass
class _Player:
    """Plays rows on the real runtime, from any thread."""

    installed: InstalledRuntime
    staging: Staging
    version: str
    timeout: float

    def verify(self, row: VerifiedRow, cancel: StopFlag) -> Json | None:
        """Fill in what the runtime does with a row. Returns the driver's report, if it ran."""
        report = None
        try:
            conversation = conversation_for(row.imitated, self.staging)
            report = self._play_row(row.imitated, conversation, cancel)
            row.told = _told(conversation, report)
            row.runtime = outcome_of(conversation, report, row.imitated)
            require_own_verdict(row, self.staging.withheld)
            if row.agrees is False:
                row.case = case_for(row, conversation, report, self.staging, self.version)
            _check_expectation(row, report)
            _check_effects(row, report)
        except NotVerified as reason:
            row.unverified = str(reason)
        return report

    def require_model(self, rows: list[VerifiedRow]) -> None:
        """No call reached the model. A runtime that starts no turn must not pass for a guard."""
        report = self._play(Conversation([{"prompt": OPENING}], {}, 0), self.timeout)
        if report["model_calls"]:
            return
        runtime, settings, _ = self.staging.loaded
        events = [runtime.events.get(hook.event) for hook in settings.hooks if hook.active]
        if not any(event and event.moment in ("prompt", "before_model") for event in events):
            raise self.installed.failure(
                "it never called the scripted model", report["last_output"]
            )
        for row in rows:
            if row.runtime:
                row.runtime = None
                row.unverified = f"Not even the prompt {OPENING!r} reaches the model."

    def _play_row(self, row: Row, conversation: Conversation, cancel: StopFlag) -> Json:
        runs = [run for trace in row.trace.walk() for run in trace.runs]
        hook_seconds = 2 * sum(run.duration or 0 for run in runs)  # with a margin
        # The scripted user answers at once, unless a hook may still settle the question.
        hooks = self.staging.loaded.settings.hooks
        answer_after = 0.0
        if any(hook.event == "PermissionRequest" for hook in hooks):
            answer_after = _ANSWER_SECONDS + hook_seconds
        try:
            seconds = self.timeout + hook_seconds + answer_after
            return self._play(conversation, seconds, answer_after, cancel)
        except WorkbenchError as error:
            raise type(error)(f"At the call {row.call!r}: {error}") from None

    def _play(
        self,
        conversation: Conversation,
        seconds: float,
        answer_after: float = 0.0,
        cancel: StopFlag | None = None,
    ) -> Json:
        staging = self.staging
        scenario = staging.scenario(conversation.steps)
        scenario["options"]["answer_after"] = answer_after
        job = Job(
            scenario,
            environment=staging.contents.variables(),
            files=staging.files | conversation.files,
            stub_shell=True,
            model_calls=conversation.model_calls,
            watched=list(conversation.watched),
        )
        return self.installed.play(job, staging.contents, staging.additions, seconds, cancel)


def _told(conversation: Conversation, report: Json) -> str:
    """What the model read after the step. Nothing, if it was not called again."""
    if report["model_calls"] <= conversation.model_calls:
        return ""

    def relevant(block: re.Match[str]) -> str:
        is_hooks = block[1] in ("hook_context", "untrusted_context") or _FROM_A_HOOK.search(
            block[2]
        )
        return block[2] if is_hooks else ""

    text = _PREFACE.sub("", _CONTEXT.sub(relevant, report["told"])).strip()
    return (text or str(report["told"]))[-KEPT_CHARACTERS:]


def _check_expectation(row: VerifiedRow, report: Json) -> None:
    """Hold a row's `reason` and `by` against the runtime's own words."""
    expected = row.imitated.expected
    if row.status != "passed":
        return
    # After a block the model reads the reason. A question's or a prompt's goes to the user.
    model_read_it = row.runtime == "block" and bool(row.told)
    words = row.told if model_read_it else report["shown"]
    if expected.reason and expected.reason not in words:
        if not model_read_it or row.imitated.decided_by.kind == "rule":
            raise NotVerified("The verdict is right, but the runtime does not show that reason.")
        row.mismatch = f"what the model was told does not contain {expected.reason!r}"
    elif expected.by and not shows_decider(row.imitated, words):
        raise NotVerified(
            f"The verdict is right, but the runtime does not show that {expected.by} gave it."
        )


def _check_effects(row: VerifiedRow, report: Json) -> None:
    """Hold what a row says must have happened against the runtime's files and messages."""
    expected, watched = row.imitated.expected, row.imitated.watched
    if row.status != "passed":
        return
    files = {
        name: Versions(watched[name].before, text)
        for name, text in zip(watched, report["watched"], strict=True)
    }
    told = [text_of(json.loads(message)) for message in report["model_saw"]]
    row.mismatch = wrong_file(expected, files) or unseen(expected.model_saw, told, "model")
    # Each runtime has its own ways to the user's screen, and a driver sees only some of them.
    if not row.mismatch and unseen(expected.user_saw, [report["shown"]], "user"):
        if missing := unseen(expected.user_saw, row.imitated.trace.user_saw, "user"):
            row.mismatch = missing
        else:
            raise NotVerified("The rest is right, but the driver cannot see what the user got.")
