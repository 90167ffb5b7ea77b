"""The approval policy and the sandbox mode with which a session starts.

Each comes from the first of these that has one: the options, the settings, the default. Then the
administrator's requirements replace one that they do not allow.
"""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.findings import Finding, Where, settings_ignored
from workbench.engine.settings import Setup
from workbench.errors import nearest
from workbench.formats.json_values import object_at
from workbench.formats.schema import FieldSpec, first_problem
from workbench.runtimes.codex.config import Config
from workbench.runtimes.codex.tables import FULL_ACCESS, SANDBOX_MODES, TITLE
from workbench.runtimes.common.loading import SettingsError
from workbench.runtimes.common.places import with_home

CUSTOM = "custom"
"""In place of a sandbox mode: a permission profile of the user's own, which is not modelled."""

_POLICIES = {
    "untrusted": "untrusted",
    "on-request": "on-request",
    "on-failure": "on-request",
    "never": "never",
}
_GRANULAR = {
    **dict.fromkeys(
        ("sandbox_approval", "rules", "mcp_elicitations"), FieldSpec(bool, required=True)
    ),
    **dict.fromkeys(("request_permissions", "skill_approval"), FieldSpec(bool)),
}
_BUILT_IN_PROFILES = {
    ":read-only": "read-only",
    ":workspace": "workspace-write",
    ":danger-full-access": FULL_ACCESS,
}
_WORKSPACE = "sandbox_workspace_write"


class ApprovalPolicy(NamedTuple):
    """An approval policy. `granular` has the kinds of question that such a policy lets through."""

    name: str
    granular: frozenset[str] = frozenset()

    def asks(self, kind: str) -> bool:
        """Whether the user can be asked about `rules`, or for `sandbox_approval`."""
        return kind in self.granular if self.name == "granular" else self.name != "never"

    def why_not(self, kind: str) -> str:
        """A clause on why it does not ask."""
        if self.name == "granular":
            return f"the granular approval policy has `{kind} = false`"
        return "the approval policy is `never`"


class Approvals(NamedTuple):
    """What decides a call that no hook and no rule decides.

    Attributes:
        policy_at: Where the policy is set. None for an option or the default.
        more_roots: The folders, besides the start folder, that `workspace-write` may write in.
        login_shell: Commands may run in a login shell.
    """

    policy: ApprovalPolicy = ApprovalPolicy("never")
    sandbox: str = FULL_ACCESS
    policy_at: Where | None = None
    more_roots: tuple[Path, ...] = ()
    login_shell: bool = True


class _Allowed(NamedTuple):
    """The values that the administrator allows, and where that is said."""

    values: list[Any]
    where: Where


def resolve(
    config: Config, requirements: Config, setup: Setup, untrusted: bool, findings: list[Finding]
) -> Approvals:
    """Raises `SettingsError` for what keeps Codex from starting."""
    policy, policy_at = _chosen_policy(config, setup)
    allowed = _allowed_policies(config, requirements)
    # Case: modes/untrusted-project
    default = ApprovalPolicy("untrusted" if untrusted else "on-request")
    if allowed and (policy or default) not in allowed.values:
        if policy:  # Case: modes/requirements-replace-the-policy
            first = allowed.values[0].name
            findings.append(_replaced("approval policy", policy.name, first, policy_at, allowed))
        policy, policy_at = allowed.values[0], allowed.where
    policy = policy or default

    sandbox, sandbox_at = _chosen_sandbox(config, setup)
    allowed = _allowed_sandboxes(config, requirements)
    if allowed and sandbox != CUSTOM and (sandbox or "workspace-write") not in allowed.values:
        if sandbox == FULL_ACCESS and policy.name == "never":
            problem = f"`{FULL_ACCESS}` is not allowed, and under `never` nobody can be asked"
            fix = "Choose another approval policy, or an allowed sandbox mode."
            raise SettingsError(sandbox_at or allowed.where, problem, fix)
        if sandbox:  # Case: modes/requirements-replace-the-sandbox
            findings.append(_replaced("sandbox mode", sandbox, "read-only", sandbox_at, allowed))
        sandbox = "read-only"

    login_shell = requirements.get("allow_login_shell")
    if login_shell is None:
        login_shell = config.get("allow_login_shell") is not False
    roots = _more_roots(config, setup)
    return Approvals(policy, sandbox or "workspace-write", policy_at, roots, login_shell)


def _replaced(what: str, chosen: str, instead: str, at: Where | None, allowed: _Allowed) -> Finding:
    message = (
        f"{TITLE} ignores the {what} `{chosen}`, which {allowed.where} does not allow, "
        f"and uses `{instead}`."
    )
    fix = f"Choose an allowed {what}, or ask the administrator."
    return settings_ignored(message, fix, at or allowed.where, "warning")


# The approval policy


def _chosen_policy(config: Config, setup: Setup) -> tuple[ApprovalPolicy | None, Where | None]:
    key = "approval_policy"
    in_settings = None
    if config.get(key) is not None:
        in_settings = parse_policy(config.get(key), config.where(key))
        if in_settings.name == "untrusted":
            fix = 'Remove it. A project with trust_level = "untrusted" gets that policy.'
            raise config.error((key,), f'{key} = "untrusted" is no longer supported', fix)
    if given := setup.options[key] or (None if setup.terminal else "never"):
        return ApprovalPolicy(given), None
    return in_settings, config.where(key) if in_settings else None


def parse_policy(value: str | dict[str, Any], where: Where) -> ApprovalPolicy:
    """Raises `SettingsError`."""
    if isinstance(value, str):
        if value in _POLICIES:
            return ApprovalPolicy(_POLICIES[value])
        meant = nearest(value, ("on-request", "never")) or "on-request"
        raise SettingsError(where, f"{json.dumps(value)} is no approval policy", f'Use "{meant}".')
    schema = {"granular": FieldSpec(dict, required=True, fields=_GRANULAR)}
    problem = first_problem(value, schema)
    if problem or len(value) > 1:
        fix = "{ granular = { sandbox_approval = true, rules = true, mcp_elicitations = true } }"
        text = problem.text if problem else '"granular" must be the only key'
        raise SettingsError(where, f"in the approval policy, {text}", fix)
    asks = frozenset(key for key in _GRANULAR if value["granular"].get(key))
    return ApprovalPolicy("granular", asks)


def _allowed_policies(config: Config, requirements: Config) -> _Allowed | None:
    key = "allowed_approval_policies"
    allowed = None
    if (listed := requirements.get(key)) is not None:
        if not listed:
            raise requirements.error((key,), f"`{key}` is empty", "Remove it.")
        where = requirements.where(key)
        allowed = _Allowed([parse_policy(value, where) for value in listed], where)
    if where_managed := _in_managed_config(config, "approval_policy"):
        return _Allowed([parse_policy(config.get("approval_policy"), where_managed)], where_managed)
    return allowed


def _in_managed_config(config: Config, key: str) -> Where | None:
    """A value in managed_config.toml is also a requirement. Case: modes/managed-config-requires"""
    if config.get(key) is not None and config.source_of(key).path.name == "managed_config.toml":
        return config.where(key)
    return None


# The sandbox


def _chosen_sandbox(config: Config, setup: Setup) -> tuple[str | None, Where | None]:
    if given := setup.options["sandbox_mode"] or (None if setup.terminal else FULL_ACCESS):
        return given, None
    key = _sandbox_key(config)
    if key is None:
        if config.get("permissions"):
            problem = "there are [permissions] profiles, and `default_permissions` names none"
            raise config.error(("permissions",), problem, 'default_permissions = "NAME"')
        return None, None
    name = config.get(key)
    if key == "sandbox_mode" or name in _BUILT_IN_PROFILES:
        return _BUILT_IN_PROFILES.get(name, name), config.where(key)
    if config.get("permissions", name) is None:
        fix = f"Define [permissions.{name}], or use one of {', '.join(_BUILT_IN_PROFILES)}."
        raise config.error((key,), f"there is no permission profile {json.dumps(name)}", fix)
    return CUSTOM, config.where(key)


def _sandbox_key(config: Config) -> str | None:
    """Of the two keys that choose a sandbox, the later layer's. Case: modes/permission-profiles"""
    for table in reversed(config.layers.values()):
        for key in ("default_permissions", "sandbox_mode"):
            if key in table:
                return key
    return None


def _allowed_sandboxes(config: Config, requirements: Config) -> _Allowed | None:
    if where := _in_managed_config(config, "sandbox_mode"):
        return _Allowed(["read-only", config.get("sandbox_mode")], where)
    key = "allowed_sandbox_modes"
    if (listed := requirements.get(key)) is None:
        return None
    if "read-only" not in listed or set(listed) - {*SANDBOX_MODES, "external-sandbox"}:
        problem = f"`{key}` must have read-only, and may have only {', '.join(SANDBOX_MODES)}"
        raise requirements.error((key,), problem, f'{key} = ["read-only", "workspace-write"]')
    return _Allowed(listed, requirements.where(key))


def _more_roots(config: Config, setup: Setup) -> tuple[Path, ...]:
    # Case: patches/writable-roots
    table = object_at(config.merged, _WORKSPACE)
    if not setup.options["sandbox_mode"] and _sandbox_key(config) == "default_permissions":
        table = {}
    names = []
    if not table.get("exclude_slash_tmp"):
        names += ["/tmp", os.path.realpath("/tmp")]  # on macOS it is a link
    if not table.get("exclude_tmpdir_env_var") and os.path.isabs(setup.env.get("TMPDIR", "")):
        names.append(setup.env["TMPDIR"])
    for name in table.get("writable_roots", ()):
        # A relative one starts at the file that names it.
        folder = config.source_of(_WORKSPACE, "writable_roots").path.parent
        names.append(str(folder / with_home(name, setup.home)))
    return tuple(Path(os.path.normpath(name)) for name in names)
