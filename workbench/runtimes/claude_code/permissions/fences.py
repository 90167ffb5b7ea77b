"""The settings that keep the file tools inside the working directories, in every mode."""

from pathlib import Path

from workbench.runtimes.claude_code.permissions import paths
from workbench.runtimes.claude_code.permissions.policy import Level, Need, Policy
from workbench.runtimes.common.places import real_path

_SETTINGS_FILES = ("settings.json", "settings.local.json")
_READABLE_IN_CONFIG = ("CLAUDE.md", "agents", "commands", "plugins", "rules", "skills")


def fence_need(policy: Policy, path: Path, *, writes: bool) -> Need | None:
    """The refusal of a file tool's call, if a fence is in its way. No rule or hook lifts it."""
    # Case: permissions/fences-stand-after-a-hooks-allow
    fence = policy.write_fence if writes else policy.read_fence
    if fence is None:
        return None
    if writes and any(map(_is_settings_file, (path, real_path(path)))):
        what = "a settings file"
    elif policy.is_inside(path, fence.extra_folders) or _is_claudes_own(policy, path, writes):
        return None
    else:
        what = "outside the working directories"
    why = f"{policy.label(path)} is {what}, and {fence.by.name} ({fence.by.where}) refuses that"
    return Need(Level.DENIED, fence.by, why)


def _is_settings_file(path: Path) -> bool:
    return path.parent.name == ".claude" and path.name in _SETTINGS_FILES


def _is_claudes_own(policy: Policy, path: Path, writes: bool) -> bool:
    # Case: permissions/read-fence-spares-instructions-and-skills
    rest = paths.below(real_path(path), real_path(policy.config_dir)) or ""
    return not writes and rest.partition("/")[0] in _READABLE_IN_CONFIG
