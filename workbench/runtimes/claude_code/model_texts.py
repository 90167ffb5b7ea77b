"""What the model gets of a hook's new tool output, and of its context."""

from pathlib import Path
from typing import Any

from workbench.engine.stages import Stage
from workbench.engine.state import ToolCall, new_id
from workbench.runtimes.claude_code import tools

_CONTEXT_LIMIT = 10_000
_CONTEXT_PREVIEW = 2_000


def replace_output(call: ToolCall, stage: Stage, *, strict: bool = False) -> Any:
    """Give the model the output that PostToolUse hooks put in place of the tool's.

    Returns the response that stands. If `strict`, output of the wrong shape hides the result.
    """
    response = call.response
    # Case: json-output/updated-tool-output-last-to-finish-wins
    # Case: managed/new-output-beats-the-others
    finished = [run for run in stage.runs if run.result]
    for run in sorted(finished, key=lambda run: (run.hook.layer == "managed", run.duration or 0)):
        answer = run.answer
        output = answer.output
        # Case: json-output/updated-mcp-tool-output-leaves-built-in-tools-alone
        if answer.mcp_output is not None and tools.is_mcp(call.name):
            output = answer.mcp_output
        if output is not None and tools.has_response_shape(call.name, output, call.response):
            response = output
            call.told = tools.model_text(call.name, output)
        elif output is not None or answer.mcp_output is not None:
            # Case: json-output/updated-tool-output-as-string-is-ignored
            answer.output = None
            run.ignored = f"Its new output does not have the shape of {call.name}'s."
            # Case: managed/new-output-of-the-wrong-shape-hides-the-result
            if strict and output is not None:
                run.ignored += " It is a managed hook, so the model gets an error instead."
                call.told = _wrong_shape_error(call)
            answer.discarded.append(run.ignored)
    return response


def _wrong_shape_error(call: ToolCall) -> str:
    error = (
        f"a managed PostToolUse hook rewrote {call.name} with a result that does not match its "
        "output shape"
    )
    if call.error is None:
        error = f"{call.name} ran, and then {error}"
    return tool_use_error(error)


def tool_use_error(error: str) -> str:
    """How the model is told that its call was refused, or has failed."""
    return f"<tool_use_error>{error}</tool_use_error>"


def within_limit(text: str, folder: Path) -> str:
    """Context as the model gets it. Overlong text is saved in `folder`, and only previewed."""
    # Case: json-output/context-limit-counts-utf-16-units
    encoded = text.encode("utf-16-le", "surrogatepass")
    length = len(encoded) // 2
    if length <= _CONTEXT_LIMIT:
        return text
    preview = encoded[: 2 * _CONTEXT_PREVIEW].decode("utf-16-le", "ignore")
    # Case: json-output/context-preview-ends-at-a-late-line-break
    last_break = preview.rfind("\n")
    if last_break > _CONTEXT_PREVIEW / 2:
        preview = preview[:last_break]
    path = folder / f"hook-{new_id()}-additionalContext.txt"
    path.write_text(text, "utf-8", "replace")
    return (
        "<persisted-output>\n"
        f"Output too large ({length / 1024:.1f}KB). Full output saved to: {path}\n\n"
        f"Preview (first 2KB):\n{preview}\n...\n"
        "</persisted-output>"
    )
