"""The tools, skills and agents that the model does not have, so that no hook sees their calls."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.engine.answers import Decider, Ruling
from workbench.engine.findings import Where
from workbench.engine.unknowns import Unknown
from workbench.runtimes.claude_code import handback, reach
from workbench.runtimes.claude_code.documents import Definition
from workbench.runtimes.claude_code.model_texts import tool_use_error
from workbench.runtimes.claude_code.permissions import paths, skills
from workbench.runtimes.claude_code.permissions.policy import Policy
from workbench.runtimes.claude_code.permissions.syntax import tool_matches
from workbench.runtimes.claude_code.tools import CURRENT_NAMES

if TYPE_CHECKING:  # the loader asks this module for the main agent
    from workbench.runtimes.claude_code.loading import ClaudeSettings

# Case: subagents/explore-agent-cannot-write
_READING_AGENTS = ("Explore", "Plan")
_NOT_FOR_READING_AGENTS = ("Agent", "Edit", "ExitPlanMode", "NotebookEdit", "Write")
BUILT_IN_AGENTS = (*_READING_AGENTS, "general-purpose", "claude-code-guide", "statusline-setup")

_PRECEDENCE = ("plugin", "user", "project", "managed")
_LISTED_TOOL = r"([\w*-]+)(?:\([^)]*\))?"


def agent_named(name: str | None, definitions: list[Definition]) -> Definition | None:
    named = [each for each in definitions if each.kind == "agent" and each.name == name]
    return max(named, key=lambda each: _PRECEDENCE.index(each.layer), default=None)


def refuse_tool(settings: "ClaudeSettings", agent_type: str | None, tool: str) -> Ruling | None:
    """The block of a tool that this agent lacks. `agent_type` is None for a plain session."""
    if tool == handback.TOOL:  # Case: auto-mode/subagents-own-mode-is-ignored
        return None
    if by := settings.removed_tools.get(tool) or _removed_from(agent_type, tool, settings):
        why = f"The model does not have the tool {tool}, because of {by.name}."
        return _block(by, why, f"Error: No such tool available: {tool}")
    return None


def refuse_name(settings: "ClaudeSettings", tool: str, input: dict[str, Any]) -> Ruling | None:
    """The block of a call for a skill or an agent that is hidden."""
    if tool not in ("Skill", "Agent"):
        return None
    name = str(input.get("skill" if tool == "Skill" else "subagent_type")).removeprefix("/")
    by = settings.hidden.get((tool, name))
    if tool == "Skill":
        by = by or _only_for_the_user(name, settings.definitions)
    if by is None:
        return None
    why = f"The model cannot use the {tool.lower()} {name}, because of {by.name}."
    return _block(by, why, f"{tool} {name} is not available.")


def refuse_waiting_skill(policy: Policy, name: str, files: Collection[str]) -> Ruling | None:
    """The block of a skill with `paths`, until the model has opened a file that they match."""
    # Case: skills/paths-hide-a-skill-until-a-file-matches
    anchors = paths.Anchors(policy.project, policy.home, policy.project)
    for skill in skills.named(name, policy.definitions):
        given = skill.field("paths") if skill.kind == "skill" else None
        patterns = given if isinstance(given, list) else str(given).split(",")
        if given and not any(
            paths.path_matches(str(pattern).strip(), Path(file), anchors, any_depth=True)
            for pattern in patterns
            for file in files
        ):
            by = Decider("default", f"the paths of {skill.name}", skill.source.where(("paths",)))
            why = f"The skill {name} is hidden until the model opens a file that its `paths` match."
            return _block(by, why, f"Unknown skill: {name}")
    return None


def deny_prompt(where: Where) -> Ruling:
    """The block in place of a prompt."""
    # Case: permissions/deny-instead-of-prompting
    by = Decider("default", "denyInsteadOfPrompting", where)
    why = f"The user would be asked, and denyInsteadOfPrompting ({where}) blocks the call instead."
    return Ruling("block", by, why, "Permission was denied, since nobody can be asked.")


def _block(by: Decider, why: str, error: str) -> Ruling:
    return Ruling("block", by, why, tool_use_error(error))


def _removed_from(agent_type: str | None, tool: str, settings: "ClaudeSettings") -> Decider | None:
    agent = agent_named(agent_type, settings.definitions)
    if agent is None:
        if agent_type in _READING_AGENTS and tool in _NOT_FOR_READING_AGENTS:
            return Decider("default", f"the limits of the {agent_type} agent")
        return None
    # Case: subagents/agents-lists-of-tools
    if _lists(agent.field("disallowedTools"), tool):
        return Decider("rule", "disallowedTools", agent.source.where(("disallowedTools",)))
    allowed = agent.field("tools")
    if allowed is not None and not _lists(allowed, tool):
        return Decider("rule", f"the tools of {agent.name}", agent.source.where(("tools",)))
    return None


def _lists(entries: object, tool: str) -> bool:
    """An entry such as `Bash(git *)` stands for the whole tool here."""
    text = " ".join(map(str, entries)) if isinstance(entries, list) else str(entries or "")
    names = [CURRENT_NAMES.get(name, name) for name in re.findall(_LISTED_TOOL, text)]
    return any(tool_matches(name, tool, globs=True) for name in names)


def _only_for_the_user(name: str, definitions: list[Definition]) -> Decider | None:
    key = "disable-model-invocation"
    for each in skills.named(name, definitions):  # Case: settings/skill-overrides-hide-a-skill
        if each.field(key) in (True, "true"):
            return Decider("rule", key, each.source.where((key,)))
    return None


def own_mode(subagent_type: str | None, definitions: list[Definition]) -> list[Unknown]:
    """A subagent's `permissionMode`, which counts or not by the mode of its parent."""
    agent = agent_named(subagent_type, definitions)
    mode = agent and agent.field("permissionMode")
    if agent is None or not mode:
        return []
    why = f"The `permissionMode` of the agent `{agent.name}` is not modelled. It can decide a call."
    where = agent.source.where(("permissionMode",))
    return [Unknown("permissionMode", why, where, reach.left_to_the_mode)]
