"""A rule as `permit` takes it, written as a policy file has it."""

import json
import re
from pathlib import Path

from workbench.engine.settings import Settings, Source
from workbench.errors import WorkbenchError
from workbench.runtimes.gemini_cli.permissions import policy_files
from workbench.runtimes.gemini_cli.permissions.problems import never_matches
from workbench.runtimes.gemini_cli.permissions.rules import BEHAVIORS, USER
from workbench.runtimes.gemini_cli.tables import SHELL

# Deny beats ask, and both beat what "Allow for all future sessions" saves at 950. An allow
# overrules next to nothing that the user has written.
_PRIORITIES = {"deny": 990, "ask": 980, "allow": 10}
_SHORT = r"(?P<tool>[\w*.:-]+)(?:\((?P<prefix>.+)\))?"
_FORMS = (
    f'Give a tool\'s name, such as "write_file"; a prefix, such as "{SHELL}(git push)"; or the '
    """keys of one [[rule]], such as 'toolName = "read_file"\\nargsPattern = "secrets"'."""
)


def rule_source(behavior: str, rule: str) -> str:
    text = _with_decision(behavior, _keys(rule.strip()))
    settings = Settings()
    rules, checkers = policy_files.read_file(Source("user", Path(), "", text), USER, settings)
    if settings.findings:
        finding = settings.findings[0]
        raise WorkbenchError(f"The rule {rule!r} is not valid. {finding.message} {finding.fix}")
    if checkers or [each.behavior for each in rules] != [behavior]:
        raise WorkbenchError(f"{rule!r} is not one {behavior} rule. {_FORMS}")
    if problem := never_matches(rules[0]):
        raise WorkbenchError(f"The rule {rule!r} would match no call. {problem.why} {_FORMS}")
    return text


def _keys(rule: str) -> str:
    if short := re.fullmatch(_SHORT, rule):
        keys = {"toolName": short["tool"], "commandPrefix": short["prefix"]}
        return "\n".join(
            f"{key} = {json.dumps(value, ensure_ascii=False)}"
            for key, value in keys.items()
            if value
        )
    if "toolName" not in rule:
        raise WorkbenchError(f"{rule!r} is not a rule of Gemini CLI. {_FORMS}")
    return "\n".join(map(str.strip, rule.removeprefix("[[rule]]").strip().splitlines()))


def _with_decision(behavior: str, keys: str) -> str:
    decision = next(word for word, meant in BEHAVIORS.items() if meant == behavior)
    for key, value in (("decision", f'"{decision}"'), ("priority", _PRIORITIES[behavior])):
        if not re.search(rf"(?m)^{key}\s*=", keys):
            keys += f"\n{key} = {value}"
    return f"[[rule]]\n{keys}\n"
