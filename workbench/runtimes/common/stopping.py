"""The cap that several runtimes put on blocked stops."""

from workbench.engine.answers import Decider, Ruling
from workbench.engine.session import Session
from workbench.engine.stages import Stage


def cap_stops(session: Session, why: str) -> None:
    """Let the turn end, though hooks have blocked its stop once more."""
    ruling = Ruling("allow", Decider("default", "the cap on blocked stops"), why)
    stage = session.stage(Stage("note", "Stop cap", why, "allow"))
    session.trace.rule(ruling, stage)
    session.trace.conclude(ruling)
