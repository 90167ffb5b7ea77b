"""Skills and permissions: the rules that name one, when one is asked about, and what it grants."""

import re
from typing import Any

from workbench.engine.settings import Rule
from workbench.runtimes.claude_code.documents import Definition
from workbench.runtimes.claude_code.permissions.policy import Need, Policy, prompt_need
from workbench.runtimes.claude_code.permissions.syntax import parameter_matches

_POWERS = ("allowed-tools", "disallowed-tools", "hooks")
_RULE_LISTS = {"allowed-tools": "allow", "disallowed-tools": "deny"}
_LISTED_RULE = r"[^\s,(]+(?:\([^)]*\))?"


def name_in(input: dict[str, Any]) -> str:
    return str(input.get("skill") or "").strip().removeprefix("/")


def named(name: str, definitions: list[Definition]) -> list[Definition]:
    """The skills and custom commands that a name invokes: their own, or else a declared one."""
    skills = [each for each in definitions if each.kind != "agent"]
    # Case: skills/declared-name-is-a-second-name
    own = [each for each in skills if each.name == name]
    return own or [each for each in skills if _declared_name(each) == name]


def _declared_name(skill: Definition) -> str:
    declared = skill.field("name") if skill.kind == "skill" else None
    plugin, colon, _ = skill.name.rpartition(":")
    return f"{plugin}{colon}{declared}" if declared else skill.name


def rule_matches(policy: Policy, behavior: str, content: str, input: dict[str, Any]) -> bool:
    """Whether the content of a Skill rule selects a call."""
    names = {name_in(input)}
    for skill in named(name_in(input), policy.definitions):
        names |= {skill.name} if behavior == "allow" else {skill.name, _declared_name(skill)}
    if behavior != "allow":
        spellings = [input, *(input | {"skill": name} for name in names)]
        if any(parameter_matches(content, "Skill", each) for each in spellings):
            return True
    # Case: permissions/ask-rule-for-one-agent-or-skill-does-not-ask
    return behavior != "ask" and any(_name_matches(content, name) for name in names)


def _name_matches(content: str, name: str) -> bool:
    """`review *` and `review:*` cover any name that starts with `review`. No other star counts."""
    # Case: skills/star-after-a-space-is-a-prefix
    pattern = content.removeprefix("/")
    if pattern.endswith((" *", ":*")):
        return name.startswith(pattern[:-2])
    return name == pattern


def need_of(policy: Policy, input: dict[str, Any]) -> Need | None:
    """The prompt for a skill that changes what the session may do. Any other skill is free."""
    # Case: skills/which-keys-make-a-skill-ask
    for skill in named(name_in(input), policy.definitions):
        for key in _POWERS:
            if skill.field(key):
                return prompt_need(f"the skill {skill.name} has `{key}`, and no rule allows it")
    return None


def rules_of(skill: Definition) -> list[Rule]:
    """The rules that hold from a skill's invocation until the user's next prompt."""
    # Case: skills/allowed-tools-last-for-the-turn
    rules = []
    for key, behavior in _RULE_LISTS.items():
        entries = skill.field(key) or []
        text = " ".join(map(str, entries)) if isinstance(entries, list) else str(entries)
        found = re.findall(_LISTED_RULE, text)
        rules += [Rule(behavior, each, skill.source, (key,)) for each in found]
    return rules
