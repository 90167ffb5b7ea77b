"""Turning the log of a real agent's session into traces."""

from typing import Any

from workbench import limits
from workbench.engine.answers import NOBODY, STRENGTH, Answer, Ruling, hook_ruling
from workbench.engine.calls import open_call
from workbench.engine.conversation import LIMIT
from workbench.engine.jobs import Command, Result
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun, Stage
from workbench.engine.steps import Call
from workbench.engine.tables import EventSpec
from workbench.engine.trace import Trace
from workbench.runtimes.strands import answers
from workbench.runtimes.strands.bridge import AFTER, BEFORE, PROMPT, START, STOP

Json = dict[str, Any]


class Teller:
    """Writes a session's traces from its log. `held` is why the sandbox voids what providers said, if it does."""

    def __init__(
        self, session: Session, hooks: list[Hook], calls: dict[str, Call], held: str
    ) -> None:
        self.session, self.hooks, self.steps, self.held = session, hooks, calls, held
        self._calls: dict[str, Trace] = {}
        self._batch: list[Trace] = []
        self._speaker: Trace | None = None

    def tell(self, log: list[Json]) -> None:
        for entry in log:
            getattr(self, f"_on_{entry['is']}")(entry)
        for trace in self._calls.values():
            if trace.outcome == "blocked" and trace.decided_by is NOBODY:
                trace.why = "No hook objected, but the tool was never reached."

    def _on_prompt(self, entry: Json) -> None:
        self._batch = []
        self._speaker = self.session.begin("prompt", "Prompt", entry["text"])

    def _on_step(self, entry: Json) -> None:
        self._batch = []
        self.session.begin("event", entry["name"], str(entry["fields"].get("tool_name", "")))

    def _on_model(self, entry: Json) -> None:
        session = self.session
        session.model_calls += 1
        for call, text in entry["saw"]:
            session.resume(self._calls.get(call) or self._speaker or session.trace)
            session.tell("model", text, "tool result" if call else "prompt")
        session.model_reads()
        self._batch = [
            open_call(session, self.steps[call]).trace for call in entry.get("calls", ())
        ]
        self._calls |= zip(entry.get("calls", ()), self._batch, strict=True)
        for trace in self._batch:
            trace.outcome, trace.final_input = "blocked", trace.input
        if "say" in entry:
            self._speaker = session.begin("stop", "Reply", entry["say"])

    def _on_event(self, entry: Json) -> None:
        session, event = self.session, self.session.runtime.events.get(entry["name"])
        if event is None:
            return
        if event.name == START and not session.traces:
            session.begin("event", START)
        elif (
            event.name == "BeforeModelCallEvent" and entry["runs"] and session.trace.kind != "event"
        ):
            session.begin("model", "Model call")
        elif self._batch:
            session.resume(
                self._calls.get(entry["call"]) or self._batch[0 if "Before" in event.name else -1]
            )
        stage = session.stage(self._stage(event, entry["runs"]))
        if stage.answer.rewrite is not None and event.name == BEFORE:
            session.trace.final_input = stage.answer.rewrite
            session.stage(Stage("rewrite", "Rewrite", "A hook changed the call."))
        if stage.verdict and event.name == STOP and session.trace.kind == "call":
            self._batch, self._speaker = [], session.trace
        elif stage.verdict:
            for trace in (
                self._batch if event.name == "BeforeToolsEvent" and self._batch else [session.trace]
            ):
                self._rule(trace, stage, event)
        if stage.verdict == "block" and event.name == PROMPT:
            session.tell("user", stage.answer.reason, PROMPT)

    def _rule(self, trace: Trace, stage: Stage, event: EventSpec) -> None:
        """What is said after the user's answer, or after the tool has run, is no longer the call's verdict."""
        standing = None if trace.decided_by is NOBODY else trace.verdict
        if (
            not trace.asked
            and trace.outcome in (None, "blocked")
            and STRENGTH[stage.verdict] > STRENGTH[standing]
        ):
            trace.rule(
                hook_ruling(
                    stage.answer, what="it" if trace.kind == "call" else event.prevents or "it"
                ),
                stage,
            )

    def _stage(self, event: EventSpec, logged: list[Json]) -> Stage:
        runs = [self._run(event, run) for run in logged]
        started = [run for run in runs if run.result]
        merged = answers.merge(started)
        for run, entry in zip(runs, logged, strict=True):
            if run.hook.type == "provider":
                run.callback = entry["callback"]
                run.after_failure = "That ends the turn."
                if event.name == AFTER:
                    run.after_failure = "The error replaces the result; a second one ends the turn."
            if run.result and run.result.status == "withheld":
                self.session.caveat(
                    "unknown", f"The sandbox held {run.name} back, so its verdict is missing here."
                )
            if run.result and run.job and not run.answer.decision and not run.answer.effects:
                self.session.tell("log", (run.result.stdout + run.result.stderr).strip(), run.name)
        if started and event.evidence != "recorded":
            self.session.caveat(
                event.evidence, f"{event.name} is fired alone here, and was never recorded."
            )
        runs += [
            HookRun(hook)
            for hook in self.session.settings.hooks
            if hook.event == event.name and not hook.active
        ]
        summary = f"{len(started)} of {len(runs)} called." if runs else "No hooks."
        return Stage(
            "event",
            event.name,
            summary,
            merged.decision,
            event=event,
            runs=runs,
            answer=merged,
            rewrites_add_up=True,
        )

    def _run(self, event: EventSpec, logged: Json) -> HookRun:
        hook = self.hooks[logged["hook"]]
        run = HookRun(
            hook, selection=logged.get("passed", "An earlier callback raised before its turn.")
        )
        if "result" in logged:
            argv = [*self.session.runtime.shell, hook.action]
            run.job = Command(argv, logged["stdin"], self.session.setup.project, {}, hook.timeout)
            run.result = Result(**logged["result"])
            if run.result.status not in ("withheld", "abandoned"):
                run.answer = self.session.runtime.decode(hook, run.result)
            if (
                run.answer.decision == "ask" and "interrupt" not in logged
            ):  # it has the user's answer by now
                run.answer.decision = "block" if logged["wrote"].get("cancel_tool") else None
        elif "wrote" in logged:
            run.result = Result(
                "finished", None, stderr=logged.get("traceback", ""), duration=logged["duration"]
            )
            run.answer = answers.of_callback(event, logged)
        if self.held and run.result:
            run.result, run.answer = (
                run.result._replace(status="withheld", detail=self.held),
                Answer(),
            )
        return run

    def _on_tool(self, entry: Json) -> None:
        trace, failed = self._calls[entry["call"]], self.steps[entry["call"]].error is not None
        trace.outcome, trace.final_input = "failed" if failed else "ran", entry["input"]
        trace.stages.append(
            Stage("tool", entry["name"], "Would run, and fail." if failed else "Would run.")
        )

    def _on_asked(self, entry: Json) -> None:
        words = "Asked, and says yes." if entry["answer"] == "allow" else "Asked, and says no."
        for trace in [self._calls[call] for call in entry["calls"]] or [self.session.trace]:
            trace.asked = True
            trace.stages.append(Stage("ask", "User", words))

    def _on_aborted(self, entry: Json) -> None:
        self.session.stage(
            Stage("note", "Turn ends", f"An exception left the agent: {entry['error']}")
        )

    def _on_limit(self, entry: Json) -> None:
        why = f"The turn never ends: the workbench gave up after {limits.MODEL_CALLS} unscripted rounds."
        self._batch = []
        self.session.begin("event", "Limit").rule(Ruling("allow", LIMIT, why))
        self.session.halt(why)
