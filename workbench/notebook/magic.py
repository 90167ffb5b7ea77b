"""`%%hook`: a cell is a hook of a bench."""

import ast
import shlex
from functools import partial
from textwrap import dedent
from typing import Any

from IPython.core.magic import no_var_expand

from workbench.bench import Workbench, workspace_of
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import value_of
from workbench.views.cell_output import show_findings
from workbench.workspace.cells import cells_of

_USAGE = "%%hook PreToolUse --matcher Bash --name my-guard"
_COMMON_OPTIONS = {key: FieldSpec(str, "") for key in ("matcher", "name", "layer", "bench")}


def register(shell: Any) -> None:
    shell.register_magic_function(HookMagic(shell).hook, "cell", "hook")


class HookMagic:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.cells = cells_of(shell)

    @no_var_expand
    def hook(self, line: str, body: str) -> None:
        """Make this cell a hook of a bench. Running it again replaces the hook.

            %%hook EVENT [--matcher M] [--name N] [--layer L] [--bench B] [--FIELD VALUE ...]

        `--bench` names the bench's variable, which is `bench` by default. The body is bash unless
        it starts with `#!`. The fields are the runtime's own, such as `--timeout 5`,
        `--if "Bash(git *)"` or `--async`.
        """
        variable = _variable_in(line)
        bench = self._bench(variable)
        workspace = workspace_of(bench)
        event, arguments = parse(line, workspace.runtime)
        arguments.pop("bench", None)
        if _is_python(body):
            raise WorkbenchError(
                "This cell is Python, but %%hook would run it as bash. "
                "Put this line first, below the %%hook line: #!/usr/bin/env python3"
            )
        run = self.cells.run
        if not run.cell_id and not hasattr(self.shell, "kernel"):
            run.cell_id = line.strip()  # a terminal has no cells, so the line stands for one
        arguments.setdefault("name", next(iter(self.cells.earlier(workspace)), None))

        add = partial(bench.script, event, body, **arguments)
        hook = self.cells.write(workspace, add, variable=variable)
        drafts = workspace.state.drafts
        drafts[hook.name] = drafts[hook.name]._replace(origin="cell")
        show_findings(self.shell, bench.check().findings, hook.name)

    def _bench(self, variable: str) -> Workbench:
        namespace = self.shell.user_ns
        benches = {
            name: value
            for name, value in namespace.items()
            if isinstance(value, Workbench) and not name.startswith("_")
        }
        if variable in benches:
            return benches[variable]
        advice = f'Run this first: {variable} = Workbench("claude-code")'
        if benches:
            advice += f", or name another with --bench: {', '.join(benches)}."
        raise WorkbenchError(f"%%hook adds to the variable `{variable}`. {advice}")


def _variable_in(line: str) -> str:
    """The bench decides which other options there are, so its own is read first."""
    words = _words(line)
    for position, word in enumerate(words):
        if word.startswith("--bench="):
            return word.removeprefix("--bench=")
        if word == "--bench":
            return _pop_value(words[position + 1 :], word, _COMMON_OPTIONS["bench"])
    return "bench"


def _is_python(body: str) -> bool:
    """Whether a cell with no `#!` is Python. Some shell, such as `x=1` or `true`, parses too."""
    if body.lstrip().startswith("#!"):
        return False
    try:
        tree = ast.parse(dedent(body))
    except (SyntaxError, ValueError):
        return False
    only_python = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.If | ast.Raise | ast.Call
    return any(isinstance(node, only_python) for node in ast.walk(tree))


def parse(line: str, runtime: Runtime) -> tuple[str, dict[str, Any]]:
    """The event, and the arguments of `script`."""
    specs = _COMMON_OPTIONS | dict(runtime.handlers.get("command", {}))
    words = _words(line)
    events = []
    arguments = {}
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            events.append(word)
            continue
        flag, equals, text = word.partition("=")
        key = flag.removeprefix("--")
        if key not in specs:
            raise unknown("option", flag, [f"--{key}" for key in specs], "%%hook")
        if not equals:
            text = _pop_value(words, flag, specs[key])
        if key in arguments:
            raise WorkbenchError(f"%%hook: {flag} is given twice.")
        arguments[key] = value_of(flag, text, specs[key])
    if not events:
        raise WorkbenchError(f"%%hook needs an event, as in: {_USAGE}")
    if len(events) > 1:
        raise WorkbenchError(
            f"%%hook: {events[1]!r} belongs to no option. Quote a value that has spaces: {_USAGE}"
        )
    return events[0], arguments


def _pop_value(words: list[str], flag: str, spec: FieldSpec) -> str:
    """Take an option's value from the words that follow it. A boolean option needs none."""
    if bool in spec.kinds:
        if words and words[0] in ("true", "false"):
            return words.pop(0)
        return "true"
    if not words or words[0].startswith("--"):
        raise WorkbenchError(f"%%hook: {flag} needs a value.")
    return words.pop(0)


def _words(line: str) -> list[str]:
    """Quotes group words; backslashes stay, since matchers are regular expressions."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        raise WorkbenchError(f"%%hook: a quote is not closed in: {line}") from None
