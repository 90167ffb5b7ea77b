"""Turns the log of a real agent's session into traces. agent.py describes the log."""

from workbench import limits
from workbench.engine.answers import NOBODY, STRENGTH, Answer, Ruling, hook_ruling
from workbench.engine.calls import open_call
from workbench.engine.conversation import LIMIT
from workbench.engine.jobs import Command, Result
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun, Stage
from workbench.engine.steps import Call
from workbench.engine.trace import Trace
from workbench.runtimes.strands import decoding
from workbench.runtimes.strands.bridge import BEFORE, PROMPT, START, STOP
from workbench.runtimes.strands.tables import BEFORE_BATCH, BEFORE_MODEL, EVENTS, Json, StrandsEvent


class TraceWriter:
    """Writes a session's traces from its log.

    Args:
        hooks: The active hooks, to which the log refers by index.
        calls: The tool steps, by their ids in the log.
        withheld: Why the sandbox withheld the providers' answers. Empty if it did not.
    """

    def __init__(
        self, session: Session, hooks: list[Hook], calls: dict[str, Call], withheld: str
    ) -> None:
        self._session = session
        self._hooks = hooks
        self._steps = calls
        self._withheld = withheld
        self._call_traces: dict[str, Trace] = {}
        self._batch: list[Trace] = []  # the calls of the model's latest reply
        self._text_source: Trace | None = None  # the prompt or stop whose text the model gets next

    def write(self, log: list[Json]) -> None:
        writers = {
            "prompt": self._on_prompt,
            "step": self._on_step,
            "model": self._on_model,
            "event": self._on_event,
            "tool": self._on_tool,
            "asked": self._on_asked,
            "aborted": self._on_aborted,
            "limit": self._on_limit,
        }
        for entry in log:
            writers[entry["kind"]](entry)
        for trace in self._call_traces.values():
            if trace.outcome == "blocked" and trace.decided_by is NOBODY:
                trace.why = "No hook objected, but the tool was never reached."

    # The conversation

    def _on_prompt(self, entry: Json) -> None:
        self._batch = []
        self._text_source = self._session.begin("prompt", "Prompt", entry["text"])

    def _on_step(self, entry: Json) -> None:
        self._batch = []
        self._session.begin("event", entry["name"], str(entry["fields"].get("tool_name", "")))

    def _on_model(self, entry: Json) -> None:
        session = self._session
        session.model_calls += 1
        for call_id, text in entry["saw"]:
            session.resume(self._call_traces.get(call_id) or self._text_source or session.trace)
            session.tell("model", text, "tool result" if call_id else "prompt")
        session.model_reads()

        self._batch = []
        for call_id in entry.get("calls", ()):
            trace = open_call(session, self._steps[call_id]).trace
            trace.outcome = "blocked"  # until the log shows that its tool was reached
            trace.final_input = trace.input
            self._call_traces[call_id] = trace
            self._batch.append(trace)
        if "say" in entry:
            self._text_source = session.begin("stop", "Reply", entry["say"])

    def _on_tool(self, entry: Json) -> None:
        trace = self._call_traces[entry["call"]]
        trace.final_input = entry["input"]
        if self._steps[entry["call"]].error is None:
            trace.outcome = "ran"
            summary = "Would run."
        else:
            trace.outcome = "failed"
            summary = "Would run, and fail."
        trace.stages.append(Stage("tool", entry["name"], summary))

    def _on_asked(self, entry: Json) -> None:
        summary = "Asked, and says yes." if entry["answer"] == "allow" else "Asked, and says no."
        traces = [self._call_traces[call_id] for call_id in entry["calls"]]
        for trace in traces or [self._session.trace]:
            trace.asked = True
            trace.stages.append(Stage("ask", "User", summary))

    def _on_aborted(self, entry: Json) -> None:
        summary = f"An exception left the agent: {entry['error']}"
        self._session.stage(Stage("note", "Turn ends", summary))

    def _on_limit(self, entry: Json) -> None:
        why = (
            "The turn never ends: "
            f"the workbench gave up after {limits.MODEL_CALLS} unscripted rounds."
        )
        self._batch = []
        self._session.begin("event", "Limit").rule(Ruling("allow", LIMIT, why))
        self._session.halt(why)

    # An event and its callbacks

    def _on_event(self, entry: Json) -> None:
        event = EVENTS.get(entry["name"])
        if event is None:
            return
        session = self._session
        self._choose_trace(event, entry)
        stage = session.stage(self._stage(event, entry["runs"]))
        if stage.answer.rewrite is not None and event.name == BEFORE:
            session.trace.final_input = stage.answer.rewrite
            session.stage(Stage("rewrite", "Rewrite", "A hook changed the call."))
        if not stage.verdict:
            return

        if event.name == STOP and session.trace.kind == "call":
            # The invocation ended in the middle of a call. To resume it is no verdict on the call.
            self._batch = []
            self._text_source = session.trace
        elif event.name == BEFORE_BATCH and self._batch:
            # Case: cancel/whole-batch-skips-per-call-events
            for trace in self._batch:
                _set_verdict(trace, stage, event)
        else:
            _set_verdict(session.trace, stage, event)
        if stage.verdict == "block" and event.name == PROMPT:
            session.tell("user", stage.answer.reason, PROMPT)

    def _choose_trace(self, event: StrandsEvent, entry: Json) -> None:
        """Open or resume the trace in which an event belongs, unless that is the current one."""
        session = self._session
        if event.name == START and not session.traces:
            session.begin("event", START)
        elif event.name == BEFORE_MODEL and entry["runs"] and session.trace.kind != "event":
            session.begin("model", "Model call")
        elif self._batch:
            # An event of the whole batch is shown with its first call or its last.
            nearest_call = self._batch[0] if event.before else self._batch[-1]
            session.resume(self._call_traces.get(entry["call"]) or nearest_call)

    def _stage(self, event: StrandsEvent, logged_runs: list[Json]) -> Stage:
        runs = [self._hook_run(event, logged) for logged in logged_runs]
        started = [run for run in runs if run.result]
        merged = decoding.merge(started)
        for run in started:
            self._report(run)
        if started and event.evidence != "recorded":
            text = f"{event.name} is fired alone here, and was never recorded."
            self._session.caveat(event.evidence, text)

        for hook in self._session.settings.hooks:
            if hook.event == event.name and not hook.active:
                runs.append(HookRun(hook))
        summary = f"{len(started)} of {len(runs)} called." if runs else "No hooks."
        return Stage(
            "event", event.name, summary, merged.decision, event=event, runs=runs, answer=merged
        )

    def _hook_run(self, event: StrandsEvent, logged: Json) -> HookRun:
        hook = self._hooks[logged["hook"]]
        selection = logged.get("skipped", "An earlier callback raised before its turn.")
        run = HookRun(hook, selection=selection)
        if hook.type == "provider":
            run.callback = logged["callback"]
            run.after_failure = event.after_failure

        if "result" in logged:
            self._read_script_run(run, logged)
        elif "wrote" in logged:
            stderr = logged.get("traceback", "")
            run.result = Result("finished", None, stderr=stderr, duration=logged["duration"])
            run.answer = decoding.decode_callback(event, logged)
            if not logged["wrote"]:
                run.returned = logged.get("returned", "")
        if self._withheld and run.result:
            run.result = run.result._replace(status="withheld", detail=self._withheld)
            run.answer = Answer()
        run.passed_on = run.answer.rewrite is not None  # all callbacks write to one event
        return run

    def _read_script_run(self, run: HookRun, logged: Json) -> None:
        run.job = Command(
            argv=[*self._session.runtime.shell, run.hook.action],
            stdin=logged["stdin"],
            cwd=self._session.setup.project,
            env={},
            timeout=run.hook.timeout,
        )
        run.result = Result(**logged["result"])
        if run.result.status not in ("withheld", "abandoned"):
            run.answer = decoding.decode(run.hook, run.result)
        if run.answer.decision == "ask" and "interrupt" not in logged:
            # This is its second run, in which the bridge has the user's answer.
            # Case: interrupts/callbacks-run-again-on-resume
            run.answer.decision = "block" if logged["wrote"].get("cancel_tool") else None

    def _report(self, run: HookRun) -> None:
        """Note a withheld result in the trace, and log a script's output that had no effect."""
        if run.result is None:
            return
        if run.result.status == "withheld":
            text = f"The sandbox held {run.name} back, so its verdict is missing here."
            self._session.caveat("unknown", text)
        if run.job and not run.answer.decision and not run.answer.effects:
            self._session.tell("log", (run.result.stdout + run.result.stderr).strip(), run.name)


def _set_verdict(trace: Trace, stage: Stage, event: StrandsEvent) -> None:
    """Make a stage's verdict the trace's, if it is the strongest so far and comes in time."""
    if trace.asked or trace.outcome not in (None, "blocked"):
        return  # the user has answered, or the tool has run
    if STRENGTH[stage.verdict] <= STRENGTH[trace.decision]:
        return
    what = "it"
    if trace.kind != "call" and event.prevents:
        what = event.prevents
    trace.rule(hook_ruling(stage.answer, what=what), stage)
