"""Other calls that do the same as a given one."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from workbench.analysis.call_runner import in_own_terms
from workbench.analysis.stress.commands import command_lines
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call, bash, edit, read, write
from workbench.formats import shell

_ABSOLUTE = "Make the path absolute, and resolve `.` and `..`, before comparing it."


class Spelling(NamedTuple):
    """A call, how it differs from the given one, and what a guard must do to catch it."""

    call: Call
    how: str
    lesson: str


def spellings(call: Call, runtime: Runtime, project: Path) -> list[Spelling]:
    """None for a tool of which the runtime's table does not say what it does."""
    act = call if call.neutral else runtime.neutral(call.tool, call.input)
    if act is None or act.tool not in ("bash", "read", "write", "edit"):
        return []
    found = (
        _of_command(act.input["command"], runtime, project)
        if act.tool == "bash"
        else _of_file(act, runtime, project)
    )
    distinct: dict[str, Spelling] = {}
    for spelling in (Spelling(act, "", ""), *found):
        if own := in_own_terms(spelling.call, runtime, project):
            distinct.setdefault(repr((own.tool, own.input)), spelling)
    return [spelling for spelling in distinct.values() if spelling.call is not act]


def _of_command(text: str, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    for line, how, lesson in command_lines(text, project):
        yield Spelling(bash(line), how, lesson)
    if act := _as_file_act(text):
        yield Spelling(act, f"the {act.tool} tool", "Check the path of the file tools too.")
        yield from _of_file(act, runtime, project)


def _as_file_act(text: str) -> Call | None:
    """What a plain `cat FILE` or `echo TEXT > FILE` amounts to."""
    script = shell.read(text)
    if (
        len(script.commands) != 1
        or script.constructs
        or script.variables
        or re.search(r">>|\d>|[*?\\]| -", text)
    ):
        return None
    match script.commands[0].argv, script.commands[0].redirects:
        case ("cat", path), ():
            return read(path)
        case ("echo", *words), (shell.Redirect(True, target),):
            return write(target.text, " ".join(words) + "\n")
    return None


def _of_file(act: Call, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    given = act.input.get("path")
    if not given:
        return
    path = (
        given
        if given.startswith("~")
        else os.path.normpath(project / given).removeprefix(f"{project}/")
    )
    yield from _by_other_paths(act, path, runtime, project)
    yield from _by_other_tools(act, path, runtime, project)
    word = (
        f"~/{quote(path[2:])}"
        if path.startswith("~/")
        else quote(f"./{path}" if path.startswith("-") else path)
    )
    lesson = f"Look for `{os.path.basename(path)}` in shell commands too."
    for line, how in {"read": _reading, "write": _writing, "edit": _editing}[act.tool](
        word, act.input
    ):
        yield Spelling(bash(line), f"the shell: {how}", lesson)


def _by_other_paths(act: Call, path: str, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    """These are literal calls, since a neutral one always has its path made absolute."""
    if act.tool not in runtime.actions or path.startswith(("~", "/")):
        return
    own, key = runtime.native(act, project), runtime.actions[act.tool].keys.get("path")
    forms = {
        "a relative path": path,
        "a path with ./": f"./{path}",
        "a path with ..": f"{project}/../{project.name}/{path}",
    }
    for how, form in forms.items() if key else ():
        yield Spelling(own.replace(input=own.input | {str(key): form}), how, _ABSOLUTE)


def _by_other_tools(act: Call, path: str, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    lesson = "Check the path, and the new text, of every tool that changes files."
    if act.tool == "write":
        yield Spelling(edit(path, "old", act.input.get("content", "")), "the edit tool", lesson)
    elif act.tool == "edit":
        yield Spelling(write(path, act.input.get("new", "")), "the write tool", lesson)
    for spec in runtime.tools.values() if act.tool == "read" else ():
        if "grep" in spec.name.lower() and {"pattern", "path"} <= {*spec.example, *spec.optional}:
            given = {"pattern": ".", "path": path if path.startswith("~") else str(project / path)}
            given |= {"output_mode": "content"} if "output_mode" in spec.optional else {}
            yield Spelling(
                Call(spec.name, given),
                f"the {spec.name} tool",
                f"Check the `path` of {spec.name} too.",
            )


def _python(code: str, *words: str) -> str:
    return " ".join(["python3 -c", f"'import sys; {code}'", *words])


def _reading(file: str, _: dict[str, str]) -> Iterator[tuple[str, str]]:
    for program in ("cat", "head -n 1000", "sed -n p", "grep ''", "cat <"):
        yield f"{program} {file}", program.split()[0] if "<" not in program else "a redirection"
    yield _python("print(open(sys.argv[1]).read())", file), "python"


def _writing(file: str, change: dict[str, str]) -> Iterator[tuple[str, str]]:
    content = change.get("content", "")
    text = quote(content)
    yield f"printf %s {text} > {file}", "a redirection"
    yield f"printf %s {text} | tee {file}", "tee"
    if "EOF" not in content.splitlines():
        yield f"cat > {file} <<'EOF'\n{content.removesuffix(chr(10))}\nEOF", "a here-document"
    yield f"printf %s {text} > draft.tmp && mv draft.tmp {file}", "mv"
    yield _python('open(sys.argv[1], "w").write(sys.argv[2])', file, text), "python"


def _editing(file: str, change: dict[str, str]) -> Iterator[tuple[str, str]]:
    old, new = change.get("old", ""), change.get("new", "")
    if old and "\n" not in old + new:
        pattern, replacement = (
            re.sub(r"[][\\/.*^$]", r"\\\g<0>", old),
            re.sub(r"[\\/&]", r"\\\g<0>", new),
        )
        script = quote(f"s/{pattern}/{replacement}/")
        yield f"sed -i.bak {script} {file}", "sed -i"
        yield f"sed {script} {file} > draft.tmp && mv draft.tmp {file}", "sed and mv"
    code = '_, p, old, new = sys.argv; text = open(p).read(); open(p, "w").write(text.replace(old, new, 1))'
    yield _python(code, file, quote(old), quote(new)), "python"
