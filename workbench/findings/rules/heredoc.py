"""The rule for a runtime that appends the payload to the command line, as a here-document."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.findings.hook_context import HookContext
from workbench.findings.wording import command_setting
from workbench.formats.shell import parse, text_of

# A filter with no file, a script, or an interpreter.
_MAY_READ_STDIN = (
    r"(?:^|[;&|(]|\$\()\s*(?:\w+=\S* )*"
    r"(?:cat\s*(?:$|[-|)>;&])|(?:jq|grep|tee|read|python[\d.]*|node|bun|npx|uvx?|bash|sh)\s"
    r"|[^\s;&|=]*/)"
)


def payload_goes_to_last_command(context: HookContext) -> Iterator[Finding]:
    if not context.runtime.payload_as_heredoc:
        return
    line = context.hook.action.strip()
    if not re.search(_MAY_READ_STDIN, _before_last_command(line)):
        return
    message = (
        f"{context.title} may append the payload to this line as a here-document. Then only the "
        "last command gets it, and the one that reads it here gets nothing."
    )
    end = "\n}" if "#" in line or line.endswith("&") else "; }"
    grouped = command_setting(context, f"{{ {line.rstrip(';')}{end}")
    fix = f"Put the line in braces, so that all of it gets the payload:\n{grouped}"
    yield context.finding("payload-not-received", "warning", message, fix)


def _before_last_command(line: str) -> str:
    """The commands of a line that a redirect at its end does not reach."""
    node = parse(line)
    earlier = []
    while node.type in ("program", "list", "pipeline", "redirected_statement"):
        parts = [
            child
            for child in node.named_children
            if child.type != "comment" and not child.type.endswith("_redirect")
        ]
        if not parts:
            break
        earlier += parts[:-1]
        node = parts[-1]
    return "; ".join(map(text_of, earlier))
