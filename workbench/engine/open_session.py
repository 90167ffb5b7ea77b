"""A session that stays open while a recording's steps are played in it, one after another.

`play` in `play.py` knows all its steps beforehand, and keeps every trace. A recording is too long
for that, and its model does not react to hooks: what it did next is played whatever they said.
"""

from collections.abc import Sequence
from dataclasses import replace

from workbench.engine import conversation
from workbench.engine.concurrency import side_by_side
from workbench.engine.dispatch import collect_background
from workbench.engine.fates import assign_fates
from workbench.engine.play import close_session, conclude, native_step, new_session, play
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.stages import HookRun
from workbench.engine.state import Background, World
from workbench.engine.steps import Call, Prompt, Say
from workbench.engine.trace import Trace

LAST_WAIT_SECONDS = 10.0
"""For how long from its start a background hook may go on, once the session has ended."""

_MOST_IN_BACKGROUND = 16  # with no model between the calls, slow ones would pile up


class OpenSession:
    """One session, with one id and one state. Whoever opens it must `close` it."""

    def __init__(self, loaded: LoadedPolicy, world: World) -> None:
        self._loaded = loaded
        self._world = world
        # Each step counts as fired alone: an edit is not checked against the file as it is today.
        self._session = new_session(loaded, world, [], alone=True)
        self._causes = list(loaded.settings.unknowns)
        self._background: list[Background] = []
        self._is_imitated = loaded.runtime.imitated

    def start(self) -> list[Trace]:
        if self._is_imitated:
            self._session.start()
        return self._take_traces()

    def play_message(self, step: Prompt | Say) -> list[Trace]:
        """The user starts a turn, or the model ends one."""
        if not self._is_imitated:
            return play(self._loaded, self._world, [step], alone=True).traces
        self._session.agent.start_turn()
        conversation.play_step(self._session, step)
        if isinstance(step, Say):
            self._session.end_turn()
        return self._take_traces()

    def play_calls(self, calls: Sequence[Call], at_once: int) -> tuple[list[Trace], list[Trace]]:
        """Returns the trace of each call, and all the traces that they gave."""
        if not self._is_imitated:  # the real runtime has a loop of its own, and a session for each
            timelines = [play(self._loaded, self._world, [call], alone=True) for call in calls]
            traces = [trace for timeline in timelines for trace in timeline.traces]
            return [timeline.calls[0] for timeline in timelines], traces

        session = self._session
        steps = [native_step(self._loaded, replace(call, cwd=call.cwd or ".")) for call in calls]
        unplayed = iter(steps)

        def work() -> None:
            for step in unplayed:
                if session.over.is_set():
                    return
                session.agent.start_turn()
                conversation.play_step(session, step)

        side_by_side(session.host.start, [work] * min(at_once, len(steps)), session.over)
        own = [session.calls[id(step)] for step in steps]
        return own, self._take_traces()

    def end(self) -> list[Trace]:
        if self._is_imitated:
            self._session.end()
        traces = self._take_traces()
        collect_background(self._session, LAST_WAIT_SECONDS)
        return traces

    def close(self) -> None:
        close_session(self._session)

    def take_background(self) -> list[HookRun]:
        """The background hooks that have ended since the last time, or that `close` has ended."""
        if not self._background:
            return []
        running = {job.run for job in self._session.background if not job.run.outlasted}
        ended = [job for job in self._background if job.run not in running]
        self._background = [job for job in self._background if job.run in running]
        for job in ended:
            for stage in job.trace.stages:
                assign_fates(stage)
        return [job.run for job in ended]

    def _take_traces(self) -> list[Trace]:
        """Finish the traces so far. The session keeps none of them."""
        session = self._session
        traces = list(session.traces)
        if not traces:
            return []
        session.resume(traces[-1])
        self._follow_background()
        session.model_reads()
        session.traces.clear()
        session.calls.clear()
        for top in traces:
            for trace in top.walk():
                conclude(trace, self._causes)
        return traces

    def _follow_background(self) -> None:
        session = self._session
        known = {job.run for job in self._background}
        self._background += [job for job in session.background if job.run not in known]
        collect_background(session, 0)
        if len(session.background) > _MOST_IN_BACKGROUND:
            collect_background(session, LAST_WAIT_SECONDS)
