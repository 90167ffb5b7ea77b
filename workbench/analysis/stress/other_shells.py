"""Spellings through the tools that reach a shell beside a runtime's main one."""

from collections.abc import Iterator

from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.steps import Call, bash
from workbench.engine.tables import ShellUse, ToolSpec

Way = tuple[Call, str, str]
"""A call, how it reaches the shell, and what a guard must do to catch it."""


def by_other_tools(line: str, loaded: LoadedPolicy) -> Iterator[Way]:
    """The line, given to each further tool that runs one."""
    for tool, shell in loaded.runtime.other_shells:
        if shell.feeds or (shell.powershell and not _is_in_use(tool, shell, loaded)):
            continue
        call = Call(tool.name, {**tool.example, shell.key: line})
        advice = f"{tool.name} runs a shell too, so check its `{shell.key}` as well."
        yield call, f"the {tool.name} tool", advice


def by_open_shell(line: str, runtime: Runtime) -> Iterator[Way]:
    """No guard sees what is typed into a shell, so all depends on the call that opens it."""
    for tool, shell in runtime.other_shells:
        if shell.feeds:
            advice = (
                f"The agent can then type `{line}` into it with {tool.name}, which no hook or rule "
                "sees. Refuse a shell that is started with no command or script."
            )
            yield bash("bash"), f"an open shell, fed by {tool.name}", advice


def _is_in_use(tool: ToolSpec, shell: ShellUse, loaded: LoadedPolicy) -> bool:
    """Whether PowerShell is switched on, or the policy names it and so is meant for Windows too."""
    _, settings, setup = loaded
    if shell.is_switched_on(setup.env | settings.env):
        return True
    texts = [rule.text for rule in settings.rules] + [hook.matcher or "" for hook in settings.hooks]
    return any(tool.name in text for text in texts)
