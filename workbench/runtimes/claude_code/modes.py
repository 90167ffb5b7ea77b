"""The permission mode in which a session starts, and the settings that bear on auto mode."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.engine.findings import Finding, settings_ignored
from workbench.engine.settings import Setup
from workbench.runtimes.claude_code import models
from workbench.runtimes.claude_code.plugins import Documents
from workbench.runtimes.claude_code.switches import PROJECT_LAYERS, each_value

NOT_FROM_A_PROJECT = ("auto", "bypassPermissions")
"""The modes that a project's files cannot choose, since they come with a repository."""

_DISABLING_KEYS = (
    ("bypassPermissions", ("permissions", "disableBypassPermissionsMode")),
    ("auto", ("permissions", "disableAutoMode")),
    ("auto", ("disableAutoMode",)),
)


@dataclass
class ModeKeys:
    """What the settings of all layers say about modes.

    Attributes:
        default_mode: `permissions.defaultMode`, as far as it takes effect.
        disabled: The modes that `disableAutoMode` and `disableBypassPermissionsMode` forbid.
        model: `model`.
        agents_model: That of the agent as which the session starts.
        classifies_plans: `useAutoModeDuringPlan`.
        classifies_all_shell: `autoMode.classifyAllShell`.
    """

    default_mode: str | None = None
    disabled: set[str] = field(default_factory=set)
    model: str | None = None
    agents_model: str | None = None
    classifies_plans: bool = True
    classifies_all_shell: bool = False


class Start(NamedTuple):
    """How a session starts. `classifier_modes` is empty where there is no auto mode."""

    mode: str
    model: models.Model
    classifier_modes: tuple[str, ...]


def read_keys(loaded: Documents, findings: list[Finding]) -> ModeKeys:
    keys = ModeKeys(default_mode=_default_mode(loaded, findings))
    # Case: start-mode/any-layer-can-disable-auto-mode
    for mode, path in _DISABLING_KEYS:
        if each_value(loaded, *path):
            keys.disabled.add(mode)
    for model in each_value(loaded, "model"):
        keys.model = model.value
    # Case: auto-mode/project-cannot-take-the-classifier-out-of-plan-mode
    keys.classifies_plans = all(
        each.value or each.layer == "project"
        for each in each_value(loaded, "useAutoModeDuringPlan")
    )
    # Case: auto-mode/project-cannot-classify-all-shell
    keys.classifies_all_shell = any(
        each.value and each.layer not in PROJECT_LAYERS
        for each in each_value(loaded, "autoMode", "classifyAllShell")
    )
    return keys


def _default_mode(loaded: Documents, findings: list[Finding]) -> str | None:
    chosen = each_value(loaded, "permissions", "defaultMode")
    if not chosen:
        return None
    last = chosen[-1]
    # Case: permissions/project-cannot-choose-bypass
    # Case: start-mode/project-cannot-choose-auto
    if last.layer in PROJECT_LAYERS and last.value in NOT_FROM_A_PROJECT:
        message = f"A project's settings cannot choose the mode {last.value}, so it is ignored."
        fix = "Choose it in ~/.claude/settings.json, or with --permission-mode."
        findings.append(settings_ignored(message, fix, last.where, "warning"))
        chosen = [each for each in chosen if each.layer not in PROJECT_LAYERS]
    if not chosen:  # Case: start-mode/project-bypass-means-manual
        return "default" if last.value == "bypassPermissions" else None
    mode: str = chosen[-1].value
    return "default" if mode == "manual" else mode  # Case: settings/default-mode-manual


def start_of(keys: ModeKeys, setup: Setup, variables: Mapping[str, str]) -> Start:
    """`variables` are those that Claude Code has, its settings' `env` among them."""
    built_in = "auto" if setup.terminal else "default"  # Case: start-mode/terminal-starts-in-auto
    choices = [setup.options["permission_mode"], keys.default_mode, built_in]
    # Case: permissions/disabled-bypass-falls-back-to-the-settings
    if "bypassPermissions" in keys.disabled:  # Case: start-mode/disabled-bypass-is-passed-over
        choices = [choice for choice in choices if choice != "bypassPermissions"]
    mode = next(filter(None, choices))

    name = models.FIRST_RECORDED
    if setup.terminal or mode == "auto":
        # Case: start-mode/model-variable-outranks-the-setting
        name = keys.agents_model or variables.get("ANTHROPIC_MODEL") or keys.model or "default"
    model = models.model_named(setup.options["model"] or name, variables)

    if not model.has_auto_mode or "auto" in keys.disabled:
        # Case: start-mode/disabled-auto-means-manual
        return Start("default" if mode == "auto" else mode, model, ())
    # Case: auto-mode/plan-mode-without-the-classifier
    return Start(mode, model, ("auto", "plan") if keys.classifies_plans else ("auto",))
