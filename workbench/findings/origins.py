"""Words a fix for the place where its hook was written.

Rules and loaders write a handler's field as it stands in settings: `"onFailure": "block"`. For a
`%%hook` cell that becomes `--onFailure block`, and for Python `onFailure="block"`.
"""

import json
import keyword
import re
import shlex
from typing import Any

from workbench.engine.edits import Proposal
from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook

# A field on a line of its own, or in backticks.
_FIELD = r'(?m)^"(\w+)": (.+)$|(?<=`)"(\w+)": ([^`]+)(?=`)'


def in_users_terms(finding: Finding, loaded: LoadedPolicy) -> Finding:
    hook = _hook_of(finding, loaded)
    if hook is None or hook.origin == "file":
        return finding
    keys = {"matcher", *loaded.runtime.handlers.get(hook.type, ())}

    def reworded(field: re.Match[str]) -> str:
        key = field[1] or field[3]
        try:
            value = json.loads(field[2] or field[4])
        except ValueError:
            return field[0]
        if key not in keys:
            return field[0]
        return _option(key, value) if hook.origin == "cell" else _argument(key, value)

    place = "the `%%hook` line" if hook.origin == "cell" else "the hook's arguments"

    def in_its_terms(fix: str) -> str:
        advice, newline, lines = re.sub(_FIELD, reworded, fix).partition("\n")
        return advice.replace("the handler", place) + newline + lines

    proposal = finding.proposal
    if isinstance(proposal, Proposal):
        proposal = proposal._replace(
            advice=in_its_terms(proposal.advice), with_edit=in_its_terms(proposal.with_edit)
        )
    return finding._replace(fix=in_its_terms(finding.fix), proposal=proposal)


def _hook_of(finding: Finding, loaded: LoadedPolicy) -> Hook | None:
    """A loader's finding has no hook's name, only a place in the hook's entry."""
    for hook in loaded.settings.hooks:
        if finding.hook:
            if hook.name == finding.hook:
                return hook
        elif hook.source.added and finding.where in map(hook.where_of, hook.fields):
            return hook
    return None


def _option(key: str, value: Any) -> str:
    if value is True:
        return f"--{key}"
    return f"--{key} {shlex.quote(value if isinstance(value, str) else json.dumps(value))}"


def _argument(key: str, value: Any) -> str:
    name = f"{key}_" if keyword.iskeyword(key) else key
    if isinstance(value, str) and '"' not in value:
        return f"{name}={json.dumps(value, ensure_ascii=False)}"
    return f"{name}={value!r}"
