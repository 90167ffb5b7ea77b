"""The ruling on a call, from what it needs, the hooks' decision and the session's mode."""

import os
from pathlib import Path
from typing import Any

from workbench.engine.answers import Caveat, Decider, Ruling, Verdict
from workbench.engine.settings import Rule, strictest_first
from workbench.runtimes.claude_code.model_texts import tool_use_error
from workbench.runtimes.claude_code.permissions import (
    bash,
    fences,
    paths,
    powershell,
    skills,
    updates,
)
from workbench.runtimes.claude_code.permissions.policy import (
    DEFAULT_PROMPT,
    Level,
    Need,
    Policy,
    highest,
    prompt_need,
    rule_need,
)
from workbench.runtimes.claude_code.permissions.programs import words
from workbench.runtimes.claude_code.permissions.syntax import (
    EDITORS,
    FILE_TOOLS,
    NAME_PARAMETERS,
    content_matches,
    is_skipped,
    parameter_matches,
    parse_rule,
    tool_matches,
)
from workbench.runtimes.claude_code.tools import bash_command, is_like_bash, is_mcp

_FREE_TOOLS = words("""
    Agent TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop ToolSearch LSP Skill
    EnterPlanMode EnterWorktree ExitWorktree CronCreate CronDelete CronList ScheduleWakeup
    SendMessage SubagentHandback ListMcpResourcesTool ReadMcpResourceTool
""")
_READ_ONLY_TOOLS = words("""
    Read Glob Grep Agent WebFetch WebSearch ToolSearch LSP TaskGet TaskList TaskOutput CronList
""")
DIALOG_TOOLS = ("AskUserQuestion", "ExitPlanMode")


def removes_tool(policy: Policy, tool: str) -> bool:
    """Whether a deny rule takes the whole tool away from the model."""
    return bool(_whole_tool_denials(policy, tool))


def refuse_early(policy: Policy, tool: str, input: dict[str, Any]) -> Ruling | None:
    """The block that comes before any hook: of a removed tool, or of a file under a deny rule."""
    denials = _whole_tool_denials(policy, tool)
    if denials:  # Case: permissions/bare-deny-removes-the-tool
        need = rule_need(denials[0], f"all of {tool}, so the model does not have that tool")
        error = f"Error: No such tool available: {tool}"
    elif tool in ("Read", "Write", "Edit") and policy.rules:
        # Case: permissions/path-deny-comes-before-pre-tool-use
        need = policy.path_need(_path(policy, input), writes=tool != "Read")
        # Case: permissions/bare-read-deny-and-other-tools
        if denials := _whole_tool_denials(policy, "Read"):
            need = rule_need(denials[0], "all of Read, which also stops every change to a file")
        error = "File is in a directory that is denied by your permission settings."
    else:
        return None
    if need.level != Level.DENIED:
        return None
    ruling = ruling_on(policy, tool, input, "block", need)
    return ruling._replace(model_text=tool_use_error(error))


def decide(policy: Policy, tool: str, input: dict[str, Any], hooks: Ruling | None) -> Ruling:
    """Allow, ask or block. `hooks` is the hooks' allow or ask, and is returned where it stands."""
    return weigh(policy, tool, input, hooks, call_need(policy, tool, input))


def weigh(
    policy: Policy, tool: str, input: dict[str, Any], hooks: Ruling | None, need: Need
) -> Ruling:
    """As `decide`, for a call whose `need` is known."""
    if hooks and _hooks_stand(hooks, need, policy.mode):
        return hooks
    verdict, need = _apply_mode(need, policy.mode)
    if verdict == "ask":
        lead = "the user is asked"
        if hooks:
            lead += ", although a hook allowed the call"
        need = need._replace(why=f"{lead}: {need.why}")
    return ruling_on(policy, tool, input, verdict, need)


def matching_rules(policy: Policy, tool: str, input: dict[str, Any]) -> list[Rule]:
    """Every rule that matches a call: deny rules first, then ask, then allow."""
    if not policy.rules:
        return []
    found = _whole_tool_rules(policy, tool) + _content_rules(policy, tool, input)
    if (command := bash_command(tool, input)) is not None:
        found += bash.matching_rules(policy, command)
    elif tool == "PowerShell":
        found += powershell.matching_rules(policy, _command(input))
    elif tool in FILE_TOOLS:
        path = _path(policy, input)
        found = [rule for rule in found if not policy.stops_short(rule, path)]
        found += policy.path_rules(path, writes=tool in EDITORS)
    return strictest_first(found)


def suggestions(policy: Policy, tool: str, input: dict[str, Any]) -> list[dict[str, Any]]:
    """The updates that a prompt offers, so as not to be asked again."""
    if call_need(policy, tool, input).level not in (Level.PROMPT, Level.PLANNING):
        return []
    return updates.suggested(policy, tool, input)


def is_read_only(tool: str, input: dict[str, Any]) -> bool:
    if tool == "Bash":
        return bash.is_read_only(_command(input))
    return tool in _READ_ONLY_TOOLS


# Weighing a need


def _hooks_stand(hooks: Ruling, need: Need, mode: str) -> bool:
    """Whether the hooks' allow or ask is the last word."""
    if need.level == Level.DENIED:  # Case: permissions/hook-allow-yields-to-rules-in-default-mode
        return False
    # Case: permissions/hook-ask-and-protected-paths-in-bypass-mode
    if mode == "bypassPermissions" and need.level == Level.PROTECTED:
        return False
    # Case: permissions/hook-allow-does-not-open-protected-paths
    if _requires_user(need, mode):
        return hooks.verdict == "ask" and mode != "dontAsk"
    return True


def _requires_user(need: Need, mode: str) -> bool:
    """Whether neither a hook's allow nor the mode can spare the prompt."""
    if mode == "bypassPermissions":  # Case: permissions/bypass-mode-keeps-ask-and-deny-rules
        return need.level >= Level.CRITICAL
    return need.level >= Level.PLANNING


def _apply_mode(need: Need, mode: str) -> tuple[Verdict, Need]:
    """The verdict that a need comes to in a mode, and the need with its final cause."""
    if need.level == Level.DENIED:
        return "block", need
    if need.level <= Level.ALLOWED:
        return "allow", need

    by = Decider("mode", mode)
    if mode == "bypassPermissions" and not _requires_user(need, mode):
        what = "whatever no rule objects to"
        if need.level == Level.PROTECTED:  # Case: permissions/bypass-writes-protected-paths
            what = f"even a call with {need.by.name}"
        return "allow", need._replace(by=by, why=f"bypassPermissions mode runs {what}, unasked")
    if mode == "dontAsk":  # Case: permissions/dont-ask-mode-runs-only-what-is-allowed
        why = f"dontAsk mode blocks what it would have to ask about: {need.why}"
        return "block", need._replace(by=by, why=why)
    return "ask", need


def ruling_on(
    policy: Policy, tool: str, input: dict[str, Any], verdict: Verdict, need: Need
) -> Ruling:
    why = need.why
    starts_with_mode = need.by.kind == "mode" and why.startswith(policy.mode)
    if not starts_with_mode:  # a mode's name keeps its spelling
        why = why[:1].upper() + why[1:]
    return Ruling(
        verdict,
        need.by,
        f"{why}.",
        model_text=_denial_text(need, tool, input) if verdict == "block" else "",
        rules=tuple(matching_rules(policy, tool, input)),
        caveats=need.caveats,
    )


def _denial_text(need: Need, tool: str, input: dict[str, Any]) -> str:
    if need.by.kind == "mode":
        return (
            f"Permission to use {tool} has been denied because Claude Code is running in "
            "don't ask mode."
        )
    if (command := bash_command(tool, input)) is not None:
        return f"Permission to use Bash with command {command} has been denied."
    if tool == "PowerShell":
        return f"Permission to use PowerShell with command {_command(input)} has been denied."
    return f"Permission to use {tool} has been denied."


# What a call needs


def call_need(policy: Policy, tool: str, input: dict[str, Any]) -> Need:
    # Case: permissions/deny-beats-ask-beats-allow
    needs = []
    allow = None
    for rule in _whole_tool_rules(policy, tool) + _content_rules(policy, tool, input):
        if rule.behavior != "allow":
            needs.append(rule_need(rule, f"this {tool} call"))
        elif allow is None or rule.text == tool:  # a bare name reaches furthest
            allow = rule
    needs.append(_tool_need(policy, tool, input, allow))
    need = highest(needs)

    if policy.mode != "plan" or need.level > Level.PROMPT:
        return need
    # Case: permissions/plan-mode-asks-for-every-write
    # Case: permissions/plan-mode-asks-for-an-allowed-mcp-tool
    changes = tool in EDITORS or is_mcp(tool)
    if changes or (need.level == Level.PROMPT and not is_read_only(tool, input)):
        why = "plan mode lets nothing be changed unasked"
        return Need(Level.PLANNING, Decider("mode", "plan"), why, need.caveats)
    return need


def _tool_need(policy: Policy, tool: str, input: dict[str, Any], allow: Rule | None) -> Need:
    """What the tool itself asks for. `allow` is a rule that allows the call, if one does."""
    if (command := bash_command(tool, input)) is not None:
        return bash.line_need(policy, command, allow)
    if tool == "PowerShell":
        return powershell.line_need(policy, _command(input), allow)
    if tool in FILE_TOOLS:
        return _file_need(policy, _path(policy, input), tool in EDITORS, allow)
    if tool in DIALOG_TOOLS:
        caveat = Caveat("documented", f"{tool} always needs the user's answer.")
        why = f"{tool} is itself a question to the user"
        return Need(Level.CRITICAL, DEFAULT_PROMPT, why, (caveat,))
    if allow:
        return rule_need(allow, f"this {tool} call")
    if tool == "Skill" and (prompt := skills.need_of(policy, input)):
        return prompt
    if tool in _FREE_TOOLS:
        by = Decider("default", "no permission needed")
        return Need(Level.FREE, by, f"{tool} needs no permission")
    return prompt_need(f"no rule allows this {tool} call")


def _file_need(policy: Policy, path: Path, writes: bool, allow: Rule | None) -> Need:
    needs = [policy.path_need(path, writes=writes, tool_allow=allow)]
    if refusal := fences.fence_need(policy, path, writes=writes):
        needs.append(refusal)
    if writes and os.path.islink(path):  # Case: permissions/file-tools-do-not-write-to-a-link
        why = f"{policy.label(path)} is a symbolic link, and only its target can be written"
        needs.append(Need(Level.DENIED, Decider("input", "a symbolic link"), why))
    return highest(needs)


def _whole_tool_rules(policy: Policy, tool: str) -> list[Rule]:
    """The rules about every call of a tool."""
    found = []
    for rule in policy.rules:
        if is_skipped(rule.text):
            continue
        name, content = parse_rule(rule.text)
        restricts = rule.behavior != "allow"
        # Case: shell-tools/bare-bash-allow-does-not-cover-monitor
        # Case: shell-tools/bare-bash-deny-removes-monitor
        names = (tool, "Bash") if restricts and is_like_bash(tool) else (tool,)
        if content is None and any(tool_matches(name, each, globs=restricts) for each in names):
            found.append(rule)
    return found


def _whole_tool_denials(policy: Policy, tool: str) -> list[Rule]:
    """The rules that take a tool away. One that a skill brings only refuses its calls."""
    # Case: skills/disallowed-tools-refuse-after-hooks
    return [
        rule
        for rule in _whole_tool_rules(policy, tool)
        if rule.behavior == "deny" and not rule.source.kind
    ]


def _content_rules(policy: Policy, tool: str, input: dict[str, Any]) -> list[Rule]:
    """The rules that match by something other than a command or a path."""
    if tool == "Skill":
        return [
            rule
            for rule, content in policy.patterns(tool)
            if skills.rule_matches(policy, rule.behavior, content, input)
        ]
    found = []
    for rule, content in policy.patterns(tool):
        by_name = content_matches(content, tool, input)
        # Case: permissions/ask-rule-for-one-agent-or-skill-does-not-ask
        if rule.behavior == "ask" and tool in NAME_PARAMETERS:
            by_name = False
        if by_name or (rule.behavior != "allow" and parameter_matches(content, tool, input)):
            found.append(rule)
    return found


def _command(input: dict[str, Any]) -> str:
    return str(input.get("command", ""))


def _path(policy: Policy, input: dict[str, Any]) -> Path:
    return paths.path_in(input, policy.cwd, policy.home)
