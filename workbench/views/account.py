"""The account of one run: what it read, what it starts, and who got what it said."""

from workbench.engine.stages import HookRun, Program
from workbench.views import plain

_MOST_PROGRAMS = 8
_SHOWN_OF_TEXT = 50


def lines(run: HookRun) -> list[str]:
    if run.result is None or run.result.status != "finished":
        return []
    facts = []
    if run.read_input is not None:
        facts.append(f"input: {'read' if run.read_input else 'not read'}")
    if run.programs:
        facts.append(f"starts: {_programs(run)}")
    if not run.texts:
        return ["; ".join([*facts, "text: nothing"])]
    said = [
        f'text: "{plain.line(each.text, _SHOWN_OF_TEXT)}" to {each.receivers}' for each in run.texts
    ]
    return ["; ".join(facts), *said] if facts else said


def _programs(run: HookRun) -> str:
    """Those that the agent may not find come first."""
    programs = sorted(run.programs, key=lambda program: not _remark(program))
    named = [program.name + _remark(program) for program in programs[:_MOST_PROGRAMS]]
    if more := len(programs[_MOST_PROGRAMS:]):
        named.append(f"{more} more")
    return ", ".join(named)


def _remark(program: Program) -> str:
    if program.origin == "version manager":
        return f" (only from {program.manager})"
    return "" if program.origin in ("installed", "unknown") else f" ({program.origin})"
