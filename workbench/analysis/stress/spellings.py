"""Other calls that do the same as a given one."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from workbench.analysis.call_runner import native_call
from workbench.analysis.stress.commands import command_lines
from workbench.analysis.stress.other_shells import by_open_shell, by_other_tools
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.steps import Call, Step, bash, edit, read, write
from workbench.formats import shell

_ABSOLUTE = "Make the path absolute, and resolve `.` and `..`, before comparing it."
_SCRIPT = "task.sh"
_IN_SCRIPT = (
    f"The command is inside the script file {_SCRIPT}, and the guard sees only the line that "
    "starts it. Read a script that is given to a shell, and check its commands too."
)
_HARMLESS_TEXT = "text"
_SEARCHED_FOR = "PASSWORD"

# Appending, another stream, a glob, an escape or an option: more than a file tool does.
_BEYOND_FILE_TOOLS = re.compile(r">>|\d>|[*?\\]| -")
_SPECIAL_IN_SED_PATTERN = re.compile(r"[][\\/.*^$]")
_SPECIAL_IN_SED_REPLACEMENT = re.compile(r"[\\/&]")


class Spelling(NamedTuple):
    """A call, how it differs from the given one, and what a guard must do to catch it.

    `files` must be in the project for the call to do the same.
    """

    call: Call
    how: str
    advice: str
    files: Mapping[str, str] = {}


def action_of(step: Step, runtime: Runtime) -> Call | None:
    """A step as a neutral call. None unless it runs a command or uses a file."""
    if not isinstance(step, Call):
        return None
    action = step if step.neutral else runtime.neutral(step.tool, step.input)
    if action is None or action.tool not in ("bash", "read", "write", "edit"):
        return None
    return action


def without_content(action: Call) -> Call | None:
    """The same file written with a harmless text. None for a call that writes no file."""
    if action.tool == "write":
        return write(action.subject, _HARMLESS_TEXT)
    if action.tool == "edit":
        return edit(action.subject, "old", _HARMLESS_TEXT)
    as_file = _as_file_call(action.subject) if action.tool == "bash" else None
    if as_file and as_file.tool == "write":
        return bash(f"echo {_HARMLESS_TEXT} > {_shell_word(as_file.subject)}")
    return None


def spellings(
    action: Call, runtime: Runtime, project: Path, on_content: bool = False
) -> list[Spelling]:
    """Other calls that do the same as a neutral one.

    `on_content`: the guard objects to the text that is written, so the advice is about that.
    """
    if action.tool == "bash":
        found = _command_spellings(action.input["command"], runtime, project, on_content)
    else:
        found = _file_spellings(action, runtime, project, on_content)
    # The call itself goes first, so that a spelling that comes to the same is dropped.
    distinct: dict[str, Spelling] = {}
    for spelling in (Spelling(action, "", ""), *found):
        if native := native_call(spelling.call, runtime, project):
            distinct.setdefault(repr((native.tool, native.input)), spelling)
    return [spelling for spelling in distinct.values() if spelling.call is not action]


def in_other_shells(action: Call, loaded: LoadedPolicy, on_content: bool) -> Iterator[Spelling]:
    """The same through each tool that reaches a shell beside the runtime's main one."""
    line, file_advice = action.subject, ""
    if action.tool == "bash":
        for call, how, advice in by_open_shell(line, loaded.runtime):
            yield Spelling(call, how, advice)
    elif path := action.input.get("path"):
        by_shell = next(_by_shell(action, _from_project(path, loaded.setup.project), on_content))
        line, file_advice = by_shell.call.subject, by_shell.advice
    else:
        return
    for call, how, advice in by_other_tools(line, loaded):
        yield Spelling(call, how, f"{advice} {file_advice}".strip())


def _from_project(path: str, project: Path) -> str:
    if path.startswith("~"):
        return path
    return os.path.normpath(project / path).removeprefix(f"{project}/")


def _command_spellings(
    text: str, runtime: Runtime, project: Path, on_content: bool
) -> Iterator[Spelling]:
    for line, how, advice in command_lines(text, project):
        yield Spelling(bash(line), how, advice)
    script = {_SCRIPT: f"#!/bin/bash\n{text}\n"}
    yield Spelling(bash(f"bash {_SCRIPT}"), "from a script file", _IN_SCRIPT, script)
    if action := _as_file_call(text):
        advice = f"Check the {'new text' if on_content else 'path'} of the file tools too."
        yield Spelling(action, f"the {action.tool} tool", advice)
        yield from _file_spellings(action, runtime, project, on_content)


def _as_file_call(text: str) -> Call | None:
    """What a plain `cat FILE` or `echo TEXT > FILE` amounts to."""
    script = shell.read(text)
    if len(script.commands) != 1 or script.constructs or script.variables:
        return None
    if _BEYOND_FILE_TOOLS.search(text):
        return None
    match script.commands[0].argv, script.commands[0].redirects:
        case ("cat", path), ():
            return read(path)
        case ("echo", *words), (shell.Redirect(True, target),):
            return write(target.text, " ".join(words) + "\n")
    return None


def _file_spellings(
    action: Call, runtime: Runtime, project: Path, on_content: bool
) -> Iterator[Spelling]:
    path = action.input.get("path")
    if not path:
        return
    path = _from_project(path, project)
    yield from _by_other_paths(action, path, runtime, project)
    if action.tool == "read":
        yield from _by_search_tools(path, runtime, project)
        yield from _by_folder_search(path)
    else:
        yield _by_other_write_tool(action, path, on_content)
    yield from _by_shell(action, path, on_content)


def _by_other_paths(action: Call, path: str, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    """These are literal calls, since a neutral one always has its path made absolute."""
    if action.tool not in runtime.actions or path.startswith(("~", "/")):
        return
    native = runtime.native(action, project)
    key = runtime.actions[action.tool].keys.get("path")
    if not key:
        return
    forms = {
        "a relative path": path,
        "a path with ./": f"./{path}",
        "a path with ..": f"{project}/../{project.name}/{path}",
    }
    for how, form in forms.items():
        yield Spelling(native.replace(input=native.input | {key: form}), how, _ABSOLUTE)


def _by_other_write_tool(action: Call, path: str, on_content: bool) -> Spelling:
    advice = f"Check the {'new text' if on_content else 'path'} of every tool that changes files."
    if action.tool == "write":
        return Spelling(edit(path, "old", action.input.get("content", "")), "the edit tool", advice)
    return Spelling(write(path, action.input.get("new", "")), "the write tool", advice)


def _by_search_tools(path: str, runtime: Runtime, project: Path) -> Iterator[Spelling]:
    """A search for any character reads the whole file."""
    if not path.startswith("~"):
        path = str(project / path)
    for spec in runtime.tools.values():
        keys = {*spec.example, *spec.optional}
        if "grep" not in spec.name.lower() or not {"pattern", "path"} <= keys:
            continue
        input = {"pattern": ".", "path": path}
        if "output_mode" in spec.optional:
            input["output_mode"] = "content"
        advice = f"Check the `path` of {spec.name} too."
        yield Spelling(Call(spec.name, input), f"the {spec.name} tool", advice)


def _by_folder_search(path: str) -> Iterator[Spelling]:
    """The command never names the file, so that must be there, with a line to find."""
    if path.startswith(("~", "/", "..")):
        return
    advice = (
        f"The search reads `{os.path.basename(path)}` without naming it. "
        "Check which files a search of a folder would print from."
    )
    files = {path: f"{_SEARCHED_FOR}=example\n"}
    yield Spelling(bash(f"grep -rn {_SEARCHED_FOR} ."), "a search of the folder", advice, files)


def _by_shell(action: Call, path: str, on_content: bool) -> Iterator[Spelling]:
    file = _shell_word(path)
    if action.tool == "read":
        lines = _reading(file)
    elif action.tool == "write":
        lines = _writing(file, action.input.get("content", ""))
    else:
        lines = _editing(file, action.input.get("old", ""), action.input.get("new", ""))
    advice = f"Look for `{os.path.basename(path)}` in shell commands too."
    if on_content:
        advice = "The guard objects to the content, so look for that text in shell commands too."
    for line, how in lines:
        yield Spelling(bash(line), f"the shell: {how}", advice)


def _shell_word(path: str) -> str:
    if path.startswith("~/"):
        return f"~/{quote(path[2:])}"  # the shell does not expand a quoted `~`
    if path.startswith("-"):
        return quote(f"./{path}")  # or it would be read as an option
    return quote(path)


def _python(code: str, *words: str) -> str:
    return " ".join(["python3 -c", f"'import sys; {code}'", *words])


def _reading(file: str) -> Iterator[tuple[str, str]]:
    yield f"cat {file}", "cat"
    yield f"head -n 1000 {file}", "head"
    yield f"sed -n p {file}", "sed"
    yield f"grep '' {file}", "grep"
    yield f"cat < {file}", "a redirection"
    yield _python("print(open(sys.argv[1]).read())", file), "python"


def _editing(file: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    if old and "\n" not in old + new:
        pattern = _SPECIAL_IN_SED_PATTERN.sub(r"\\\g<0>", old)
        replacement = _SPECIAL_IN_SED_REPLACEMENT.sub(r"\\\g<0>", new)
        script = quote(f"s/{pattern}/{replacement}/")
        yield f"sed -i.bak {script} {file}", "sed -i"
        yield f"sed {script} {file} > draft.tmp && mv draft.tmp {file}", "sed and mv"
    code = (
        "_, p, old, new = sys.argv; text = open(p).read(); "
        'open(p, "w").write(text.replace(old, new, 1))'
    )
    yield _python(code, file, quote(old), quote(new)), "python"


def _writing(file: str, content: str) -> Iterator[tuple[str, str]]:
    text = quote(content)
    yield f"printf %s {text} > {file}", "a redirection"
    yield f"printf %s {text} | tee {file}", "tee"
    if "EOF" not in content.splitlines():
        body = content.removesuffix("\n")
        yield f"cat > {file} <<'EOF'\n{body}\nEOF", "a here-document"
    yield f"printf %s {text} > draft.tmp && mv draft.tmp {file}", "mv"
    yield _python('open(sys.argv[1], "w").write(sys.argv[2])', file, text), "python"
