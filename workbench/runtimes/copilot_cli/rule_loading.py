"""Gathering Copilot CLI's rules: managed settings, flags, saved approvals and lists of URLs."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from workbench.engine.findings import rule_blocks_more, settings_ignored
from workbench.engine.settings import BEHAVIORS, Rule, Setup, Source
from workbench.formats.json_text import without_comments
from workbench.formats.json_values import list_at, object_at
from workbench.formats.schema import TEXTS, FieldSpec
from workbench.runtimes.common import places
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_file,
    parse_document,
    parse_leniently,
)
from workbench.runtimes.copilot_cli import known, rules
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface
from workbench.runtimes.copilot_cli.tables import TITLE

_PERMISSIONS = FieldSpec(dict, fields=dict.fromkeys(BEHAVIORS, TEXTS))
_MANAGED = known.MANAGED_FIELDS | {"permissions": _PERMISSIONS}

_APPROVAL_KINDS = (
    *("commands", "read", "write", "mcp", "mcp-sampling", "memory", "custom-tool"),
    *("extension-management", "extension-permission-access"),
)
_APPROVAL = {
    "kind": FieldSpec(str, "It says what is approved.", choices=_APPROVAL_KINDS, required=True),
    "commandIdentifiers": TEXTS,
    "serverName": FieldSpec(str),
}
_LOCATION = {
    "tool_approvals": FieldSpec(list, each=FieldSpec(dict, fields=_APPROVAL)),
    "allowed_directories": TEXTS,
}
_SAVED = {"locations": FieldSpec(dict, each=FieldSpec(dict, fields=_LOCATION))}

_RULE_OPTIONS = ("deny_tool", "deny_url", "allow_tool", "allow_url")
_ONE_OF_SEVERAL = r"(?:\([^)]*\)|[^,])+"


# The administrator's rules


def read_managed(source: Source, settings: CopilotSettings) -> dict[str, Any]:
    """Add the rules of managed-settings.json. Returns what is in force of the file."""
    listed = list(_rules_under_permissions(source, parse_leniently(source)))
    settings.rules += listed
    try:
        document = parse_document(source)
        check_fields(source, (), document, _MANAGED)
        for rule in listed:
            if rules.pattern_of(rule) is None:
                fix = "Write Shell(...), Read(...), Edit(...) or Domain(...)."
                raise SettingsError(rule.where, f"`{rule.text}` is no rule that it knows", fix)
    except SettingsError as error:  # Case: managed/one-bad-rule-voids-the-file
        finding = drop_file(TITLE, source, error, listed)
        message = (
            f"{finding.message} Until it is fixed, every hook outside policy.d fails, and one on "
            "preToolUse denies every call."
        )
        settings.findings.append(finding._replace(message=message))
        settings.managed_error_at = error.where
        return {}

    permissions = object_at(document, "permissions")
    if key := next((key for key in BEHAVIORS if key in permissions), None):
        settings.managed_at = source.where(("permissions", key))
        if "allow" not in permissions:  # Case: managed/deny
            message = (
                f'With a "{key}" list and no "allow" list, {TITLE} asks before every other '
                "command, read and edit, even under allow-all. Under --prompt it blocks them."
            )
            fix = 'List what may run unasked, such as "allow": ["Read", "Shell(git status *)"].'
            settings.findings.append(rule_blocks_more(message, fix, settings.managed_at))
    return document


def _rules_under_permissions(source: Source, document: Mapping[str, Any]) -> Iterator[Rule]:
    for behavior in BEHAVIORS:
        for index, text in enumerate(list_at(document, "permissions", behavior)):
            if isinstance(text, str):
                yield Rule(behavior, text, source, ("permissions", behavior, index))


# The user's rules


def read_settings(
    source: Source, document: Mapping[str, Any], settings: CopilotSettings, setup: Setup
) -> None:
    """Add the URL lists of a user's or a project's settings file."""
    if misplaced := list(_rules_under_permissions(source, document)):
        # Case: managed/rules-elsewhere-do-nothing
        fix = "Use a preToolUse hook, or move them to /etc/github-copilot/managed-settings.json."
        error = SettingsError(misplaced[0].where, "it reads such rules only if managed", fix)
        settings.rules += misplaced
        settings.findings.append(drop(TITLE, f"the rules of {source.label}", error, misplaced))

    is_users = source.layer == "user-settings"
    for key, behavior in (("deniedUrls", "deny"), ("allowedUrls", "allow")):
        urls = enumerate(list_at(document, key))
        listed = [Rule(behavior, f"url({url})", source, (key, index)) for index, url in urls]
        settings.rules += listed
        if not listed or is_users:
            continue
        if behavior == "allow":
            problem, fix = "a project cannot allow URLs", "Move them to ~/.copilot/settings.json."
        elif interface(setup) != "interactive":  # Case: urls/denied-and-allowed
            problem, fix = "only a terminal session reads a project's", "Pass --deny-url."
        else:
            continue
        error = SettingsError(source.where((key,)), problem, fix)
        settings.findings.append(drop(TITLE, f'"{key}"', error, listed, "warning"))


def read_saved(source: Source, settings: CopilotSettings) -> None:
    """Add the approvals that permissions-config.json has for this repository or folder."""
    # The key is compared as text. Case: saved/only-for-the-very-folder
    at = ("locations", str(places.main_worktree(settings.root)))
    location = object_at(parse_leniently(source), *at)
    listed = [
        Rule("allow", text, source, (*at, "tool_approvals", index))
        for index, approval in enumerate(list_at(location, "tool_approvals"))
        for text in _approved(approval)
    ]
    settings.rules += listed
    try:
        check_fields(source, (), parse_document(source, without_comments(source.text)), _SAVED)
    except SettingsError as error:  # Case: saved/one-bad-entry-voids-the-file
        settings.findings.append(drop_file(TITLE, source, error, listed, "warning"))
        return
    folders = map(Path, list_at(location, "allowed_directories"))
    settings.folders += [folder for folder in folders if folder.is_absolute()]


def _approved(approval: object) -> list[str]:
    """A saved approval, as the flags would spell it."""
    fields = object_at(approval)
    kind = fields.get("kind")
    if kind == "commands":
        return [f"shell({name})" for name in list_at(fields, "commandIdentifiers")]
    if kind == "mcp":
        server, tool = fields.get("serverName"), fields.get("toolName")
        return [f"{server}({tool})" if tool else str(server)]
    return [kind] if kind in ("read", "write") else []


def read_flags(settings: CopilotSettings, setup: Setup) -> None:
    for option in _RULE_OPTIONS:
        behavior, _, what = option.partition("_")
        flag = f"--{behavior}-{what}"
        source = Source("command line", setup.project / flag, flag, "", locate=lambda _: {})
        for value in setup.options[option] or ():
            for text in map(str.strip, re.findall(_ONE_OF_SEVERAL, value)):
                rule = Rule(behavior, f"url({text})" if what == "url" else text, source, ())
                settings.rules.append(rule)
                if rules.pattern_of(rule) is None:
                    _refuse_to_start(rule, settings)

    reads_folder_flags = interface(setup) != "acp"  # Case: flags/acp-ignores-add-dir
    if reads_folder_flags:
        settings.folders += [setup.project / folder for folder in setup.options["add_dir"] or ()]
    if not (reads_folder_flags and setup.options["disallow_temp_dir"]):
        settings.folders.append(Path(setup.env.get("TMPDIR") or "/tmp"))


def _refuse_to_start(rule: Rule, settings: CopilotSettings) -> None:
    rule.unloaded = message = f"`{rule.text}` is no rule, so {TITLE} does not start."
    fix = "Write shell(git push), write(.env), url(example.com) or SERVER(TOOL)."
    settings.findings.append(settings_ignored(message, fix, rule.where, "error"))
    settings.refusal = f"{rule.where}: {message}"
