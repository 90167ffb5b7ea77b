"""`%%hook`: a cell is a hook of the variable `bench`."""

import shlex
from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.magic import no_var_expand

from workbench.bench import Workbench
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import kinds, value_of
from workbench.views import plain
from workbench.views.kit import render

_USAGE = "%%hook PreToolUse --matcher Bash --name my-guard"
_COMMON_OPTIONS = {key: FieldSpec(str, "") for key in ("matcher", "name", "layer")}


def register(shell: Any) -> None:
    cells = Cells(shell)
    shell.events.register("pre_run_cell", cells.note_cell)
    shell.register_magic_function(cells.hook, "cell", "hook")


class Cells:
    """Remembers, for each bench, which cell wrote which hook."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.cell_id: str | None = None
        self.written: WeakKeyDictionary[Workbench, dict[str, str]] = WeakKeyDictionary()

    def note_cell(self, info: Any) -> None:
        self.cell_id = info.cell_id

    @no_var_expand
    def hook(self, line: str, body: str) -> None:
        """Make this cell a hook of the variable `bench`. Running it again replaces the hook.

            %%hook EVENT [--matcher M] [--name N] [--layer L] [--FIELD VALUE ...]

        The body is bash unless it starts with `#!`. The fields are the runtime's own, such as
        `--timeout 5`, `--if "Bash(git *)"` or `--async`.
        """
        bench = self.shell.user_ns.get("bench")
        if not isinstance(bench, Workbench):
            raise WorkbenchError(
                "%%hook adds to the variable `bench`. "
                'Run this first: bench = Workbench("claude-code")'
            )
        event, arguments = parse(line, bench._workspace.runtime)
        existing = set(bench._workspace.policy.drafts)
        written = self.written.setdefault(bench, {})
        cell = self._identity(line)
        earlier = written.get(cell or "")
        # A copied cell shares its hook with the original, and must not replace it once edited.
        if earlier not in existing or list(written.values()).count(earlier) > 1:
            earlier = None
        name = bench.script(event, body, **{"name": earlier} | arguments).name
        drafts = bench._workspace.policy.drafts
        drafts[name] = drafts[name]._replace(origin="cell")
        if earlier and earlier != name:
            bench.remove(earlier)
        if cell:
            written[cell] = name

        if earlier and earlier != name:
            print(f"Replaced hook {name}, which was {earlier}, on {event}.")
        elif name in existing:
            print(f"Replaced hook {name} on {event}.")
        else:
            print(f"Added hook {name} on {event}.")
        self._show_findings(bench, name)

    def _show_findings(self, bench: Workbench, hook_name: str) -> None:
        found = [
            finding
            for finding in bench.check().findings
            if finding.hook == hook_name and finding.severity != "note"
        ]
        if found:
            shown = {
                "text/plain": "\n".join(map(plain.finding, found)),
                "text/html": render("found.html", found=found),
            }
            self.shell.display_pub.publish(shown)

    def _identity(self, line: str) -> str | None:
        """What identifies the running cell from one run to the next."""
        if self.cell_id:
            return self.cell_id
        if hasattr(self.shell, "kernel"):
            return None  # a kernel that gets no cell ids runs unattended, so no cell is edited
        return line.strip()  # a terminal has no cells, so the line stands for one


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
    if bool in kinds(spec):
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
