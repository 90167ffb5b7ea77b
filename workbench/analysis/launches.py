"""How a hook starts its scripts, which decides what a control call can show about it."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from workbench.engine.naming import SCRIPT_NAME
from workbench.reading.facts import Facts
from workbench.reading.languages import SUFFIXES

_TEST_FILE = re.compile(r"(?:^|[._-])(?:test|spec)s?[._-]")  # a runner fails on an empty one
_AFTER_A_CONDITION = re.compile(r"(?:^|;|&&)(?!\s*cd )[^;&]*&&")
_ONLY_READS = re.compile(r"(?:^|\s)(?:\[\[?|test|cat|cmp|diff|echo|git|grep|head|sed|wc) ")
_GIT_AS_A_CHECK = re.compile(r"\bgit (?:grep|diff.* --(?:check|exit-code))")
_RUNS_IN_A_VENV = re.compile(r"\b(uv|poetry|pdm|pipenv) run\b")
_DISCARDS_STDERR = re.compile(r"2>\s*(?!&)|&>|2>&[1-]|\bp?npm (?:run )?(?:-s|--silent)\b")
# Unlike a linter or a test runner, these pass no judgement on a project.
_UTILITIES = {
    *("awk", "cut", "grep", "head", "jq", "sed", "sort", "tail", "tr", "wc"),
    *("basename", "cat", "dirname", "find", "ls", "mkdir", "mktemp", "realpath", "rm", "tee"),
    *("bash", "date", "env", "git", "sh", "timeout", "touch", "which", "xargs"),
}


class ScriptLaunch(NamedTuple):
    """What reading one hook shows.

    Attributes:
        outermost: The first of its scripts.
        script: The one that may have a launcher. None if another program could be what refuses.
        fallback: The shell code that runs when that script fails.
        is_muted: What a launcher complains of is discarded.
    """

    outermost: Path | None
    script: Path | None
    fallback: str
    is_muted: bool


def script_launch_of(command: str, facts: Facts, scripts: Mapping[Path, str]) -> ScriptLaunch:
    started = _started(facts, scripts)
    script = _launched(facts, scripts, started)
    lines = [command]
    fallback = ""
    if script:
        lines += [line for line in facts.text.splitlines() if script.name in line]
        fallback = _fallback(re.escape(script.name), facts.text)
    is_muted = any(map(_DISCARDS_STDERR.search, lines))
    return ScriptLaunch(next(iter(started), None), script, fallback, is_muted)


def runs_only_in_a_venv(facts: Facts) -> bool:
    """Its one program of note is started in the manner of `uv run pytest`."""
    launchers = _RUNS_IN_A_VENV.findall(facts.text)
    return len(launchers) == 1 and not _may_refuse_otherwise(facts, launchers)


def running_nothing(command: str) -> str:
    """`uv run true pytest` needs all that `uv run pytest` does, and runs no test."""
    return _RUNS_IN_A_VENV.sub(r"\g<0> true", command)


def _started(facts: Facts, scripts: Mapping[Path, str]) -> list[Path]:
    """The hook's scripts, each before those that it starts."""
    read = [piece.path for piece in facts.pieces if piece.path and piece.path in scripts]
    readers = list(filter(_ONLY_READS.search, _commands(facts)))
    others = [path for path in scripts if not any(path.name in command for command in readers)]
    # A launcher is given one script. A linter may be given several.
    named = [re.findall(SCRIPT_NAME, command) for command in _commands(facts)]
    unread = [path for path in others if path not in read and [path.name] in named]
    return [*read, *unread] or others


def _launched(facts: Facts, scripts: Mapping[Path, str], started: list[Path]) -> Path | None:
    paths = [path for path in started if SUFFIXES.get(path.suffix) in ("python", "node")]
    if not paths or _TEST_FILE.search(paths[-1].name):
        return None
    path = paths[-1]
    starts = [command for command in _commands(facts) if path.name in command]
    shebang = scripts[path].partition("\n")[0]
    own = re.findall(r"[\w.+-]+", " ".join([*starts, shebang]))
    own += [use.name for use in facts.programs if use.spot.piece.path == path]
    return None if _may_refuse_otherwise(facts, own) else path


def _fallback(name: str, code: str) -> str:
    if any(map(_AFTER_A_CONDITION.search, re.findall(f".*{name}", code))):
        return ""  # it also runs when that condition fails
    after_or = rf"{name}[^|;\n]*\|\|\s*(?:\{{[^}}]*|.*)"
    after_if = rf"\bif ! .*{name}[^|\n]*\n(?s:.*?)\b(?:fi|else|elif)\b"
    return "\n".join(re.findall(f"{after_or}|{after_if}", code))


def _commands(facts: Facts) -> list[str]:
    return re.split(r"[;&|\n]", facts.text)


def _may_refuse_otherwise(facts: Facts, known: Collection[str]) -> bool:
    """It starts a further program, whose failure could be its reason to refuse."""
    others = {use.name for use in facts.programs} - {*known, *_UTILITIES}
    return bool(others or _GIT_AS_A_CHECK.search(facts.text))
