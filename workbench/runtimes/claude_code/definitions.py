"""Skills, agents and custom commands: Markdown files whose frontmatter can hold hooks."""

import re
from typing import Any, NamedTuple

from workbench.engine.settings import Settings, Source
from workbench.errors import WorkbenchError
from workbench.runtimes.claude_code.entries import TITLE, read_document
from workbench.runtimes.common.loading import SettingsError, dropped

_FRONTMATTER = r"\A\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?(.*)"


class Definition(NamedTuple):
    """`kind` is `skill`, `agent` or `command`."""

    kind: str
    name: str
    body: str
    layer: str


def split(text: str) -> tuple[str, str]:
    """A Markdown file's frontmatter, and its body."""
    found = re.match(_FRONTMATTER, text, re.DOTALL | re.MULTILINE)
    return (found[1], found[2]) if found else ("", text)


def read_definition(
    source: Source, plugin: str, main_agent: str | None, into: Settings
) -> Definition:
    """Add a definition's hooks, each marked with the skill or agent to which it belongs."""
    head, body = split(source.text)
    declared = re.search(r"""^name:[ \t]*["']?(.*?)["']?[ \t]*\r?$""", head, re.MULTILINE)
    own = source.path.parent.name if source.kind == "skill" else source.path.stem
    name = declared[1] if declared and source.kind == "agent" else own
    definition = Definition(source.kind, f"{plugin}:{name}" if plugin else name, body, source.layer)
    first = len(into.hooks)
    if re.search(r"^hooks:", head, re.MULTILINE):
        read_document(source, {"hooks": _frontmatter(source, head, into).get("hooks")}, into)
    for hook in into.hooks[first:]:
        if source.kind == "agent":
            hook.agent = definition.name
        else:
            hook.skill = definition.name
        if source.kind == "agent" and hook.event == "Stop" and definition.name != main_agent:
            hook.event = "SubagentStop"
        if source.kind == "agent" and plugin:
            hook.unloaded = "Claude Code ignores the hooks of a plugin's agents."
    return definition


def _frontmatter(source: Source, head: str, into: Settings) -> dict[str, Any]:
    from workbench.formats.yaml_text import read_yaml

    try:
        value, lines = read_yaml("\n" + _quoted_description(head), source.label)
    except WorkbenchError as error:
        flaw = SettingsError(
            source.where(),
            f"it does not parse ({error})",
            "Mend the YAML; quote values that hold ': '.",
        )
        into.findings.append(dropped(TITLE, "the hooks of this frontmatter", flaw, []))
        return {}
    source.locate = lambda _: lines
    return value if isinstance(value, dict) else {}


def _quoted_description(head: str) -> str:
    """Claude Code forgives a colon or a bracket in a plain top-level value."""

    def quoted(line: re.Match[str]) -> str:
        return line[1] + "'" + line[2].replace("'", "''") + "'"

    return re.sub(
        r"""^((?:description|argument-hint): +)([^"'|>\s][^\r\n]*)(?=\r?\n\S)""",
        quoted,
        head,
        flags=re.M,
    )
