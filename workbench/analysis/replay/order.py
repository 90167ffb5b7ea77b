"""Which calls of a session can be replayed side by side, and get what they would get in order.

That is so only where no hook can keep state. Watching would not tell: a hook may write for the
first time at any call, and anywhere. So a hook's code has to show it, and in doubt order is kept.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from workbench.analysis.transcripts import Recorded
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.steps import Call
from workbench.findings.review import review_of
from workbench.formats import shell
from workbench.reading.facts import Facts, Piece
from workbench.runtimes.claude_code.permissions.programs import words

_MOST_IN_A_RUN = 256

_PROGRAMS_THAT_WRITE_NOTHING = words("""
    : [ [[ basename cat cut dirname echo exit false grep head jq local printf read readonly realpath
    return set shift sleep tail test tr true wc
""")
_INTERPRETERS = ("bash", "sh", "python", "python3")
_DEVICES = ("/dev/null", "/dev/stderr", "/dev/stdout")
_MODULES_THAT_WRITE_NOTHING = ("fnmatch", "json", "re", "shlex", "sys", "typing")
_BUILT_INS_THAT_CAN_WRITE = ("open", "eval", "exec", "__import__")
# The engine's own state: its transcript, and the one call that can be deferred at a time.
_SESSION_STATE = re.compile("transcript|defer")


def hooks_keep_no_state(loaded: LoadedPolicy) -> bool:
    """Whether the hooks that calls start are all known to leave nothing for a later call."""
    for hook, context in review_of(loaded).contexts.items():
        event = loaded.runtime.events[hook.event]
        if event.moment in ("session_start", "prompt", "stop", "session_end"):
            continue  # calls never overlap these
        if event.moment == "permission":  # its answer can add rules
            return False
        if hook.type != "command" or hook.background or hook.fields.get("once"):
            return False
        if not _writes_nothing(context.facts):
            return False
    return True


def runs_of(steps: Iterable[Recorded], runtime: Runtime, overlap: bool) -> Iterator[list[Recorded]]:
    """The steps in order. Calls that may overlap come together, and every other step alone."""
    run: list[Recorded] = []
    has_shell_started = False  # the first command can change what later ones need
    for recorded in steps:
        call = _plain_call(recorded, runtime) if overlap else None
        if call and call.tool == "bash" and not has_shell_started:
            has_shell_started = True
            call = None
        if run and (not call or len(run) == _MOST_IN_A_RUN or _cwd(recorded) != _cwd(run[0])):
            yield run
            run = []
        if call:
            run.append(recorded)
        else:
            yield [recorded]
    if run:
        yield run


def _cwd(recorded: Recorded) -> str | None:
    return recorded.step.cwd if isinstance(recorded.step, Call) else None


def _plain_call(recorded: Recorded, runtime: Runtime) -> Call | None:
    """The step as a neutral call, if it changes nothing in the session that a later one meets."""
    step = recorded.step
    if not isinstance(step, Call) or recorded.refused:  # the classifier counts refusals
        return None
    call = step if step.neutral else runtime.neutral(step.tool, step.input)
    if call is None or call.tool not in ("bash", "read"):
        return None
    if call.tool == "bash" and re.search(r"\b(cd|pushd|popd)\b", call.subject):
        return None
    return call


def _writes_nothing(facts: Facts) -> bool:
    if not facts.pieces or facts.unread or facts.opaque:
        return False
    scripts = {piece.path.name for piece in facts.pieces if piece.path}
    return all(_is_stateless(piece, scripts) for piece in facts.pieces)


def _is_stateless(piece: Piece, scripts: set[str]) -> bool:
    if _SESSION_STATE.search(piece.text):
        return False
    if piece.language == "python":
        return _is_stateless_python(piece.text)
    if piece.language not in ("sh", "bash"):
        return False
    line = shell.read(piece.text)
    if "a syntax error" in line.constructs:
        return False
    return all(_is_stateless_command(command, scripts) for command in line.commands)


def _is_stateless_command(command: shell.Command, scripts: set[str]) -> bool:
    """`scripts` are the names of the hook's own files, each of which is judged by itself."""
    if any(each.writes and each.target.text not in _DEVICES for each in command.redirects):
        return False
    argv = command.argv
    if not argv or argv[0] in _PROGRAMS_THAT_WRITE_NOTHING:
        return True
    script = argv[1] if argv[0] in _INTERPRETERS and argv[1:] else argv[0]
    return PurePosixPath(script).name in scripts


def _is_stateless_python(code: str) -> bool:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return False
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                if any(alias.name not in _MODULES_THAT_WRITE_NOTHING for alias in names):
                    return False
            case ast.ImportFrom(module=module) if module not in _MODULES_THAT_WRITE_NOTHING:
                return False
            case ast.Name(id=name) if name in _BUILT_INS_THAT_CAN_WRITE:
                return False
    return True
