"""Policy files: where they are, which of them load, and the rules in each."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from workbench.engine.findings import settings_ignored
from workbench.engine.settings import Settings, SettingsFile, Setup, Source
from workbench.errors import nearest
from workbench.formats.json_values import as_list, list_at, value_at
from workbench.formats.regex import re2_error
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common import groups
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_file,
    parse_toml,
)
from workbench.runtimes.common.places import peek, with_home
from workbench.runtimes.gemini_cli.extensions import Extension
from workbench.runtimes.gemini_cli.merging import Layers, Value, expanded
from workbench.runtimes.gemini_cli.permissions.rules import (
    ADMIN,
    BEHAVIORS,
    EXTENSION,
    MODES,
    USER,
    PolicyRule,
    mcp_name,
)
from workbench.runtimes.gemini_cli.tables import POLICIES, POLICY, TITLE

_PATH_KEYS = ("adminPolicyPaths", "policyPaths")
_HIGHEST_PRIORITY = 999
_SAVED_APPROVAL = 950
_LONGEST_PATTERN = 2048
_NESTED_REPETITION = r"\([^)]*[*+?{].*\)[*+?{]"
_SAFE_REPETITIONS = 400  # in all; far below what makes a pattern too large for Gemini CLI

_TEXTS = (str, list)
_SELECTORS = {
    "toolName": FieldSpec(_TEXTS, 'A tool\'s name, or "*".', required=True, items=str),
    "mcpName": FieldSpec(str),
    "argsPattern": FieldSpec(str),
    "commandPrefix": FieldSpec(_TEXTS, items=str),
    "commandRegex": FieldSpec(str),
    "modes": FieldSpec(list, items=str),
    "toolAnnotations": FieldSpec(dict),
}
_RULE = _SELECTORS | {
    "decision": FieldSpec(str, "allow, ask_user or deny.", choices=(*BEHAVIORS,), required=True),
    "priority": FieldSpec(float, "A whole number from 0 to 999.", required=True),
    "subagent": FieldSpec(str),
    "interactive": FieldSpec(bool),
    **dict.fromkeys(("allowRedirection", "allow_redirection"), FieldSpec(bool)),
    **dict.fromkeys(("allowCommandSubstitution", "allow_command_substitution"), FieldSpec(bool)),
    **dict.fromkeys(("denyMessage", "deny_message"), FieldSpec(str)),
}
_CHECKER = _SELECTORS | {"checker": FieldSpec(dict, "Its type and name.", required=True)}
_TABLES = {"rule": _RULE, "safety_checker": _CHECKER}
_FOR_PEOPLE = ("name", "description", "comment")


# Finding them


def files(
    setup: Setup, settings_files: Sequence[SettingsFile], extensions: Sequence[Extension]
) -> list[SettingsFile]:
    """Every policy file that might load, and the project's, whose rules are reported as lost."""
    places = []
    if setup.managed:
        places.append(("managed", setup.managed / "policies"))
    if setup.home:
        places.append(("user", setup.home / POLICIES))
    places.append(("project", setup.project / POLICIES))
    for file in settings_files:
        for key in _PATH_KEYS:
            names = as_list(expanded(peek(file.path).get(key), setup))
            places += [(file.layer, _path(name, setup)) for name in names if isinstance(name, str)]
    places += [("extension", extension.root / "policies") for extension in extensions]

    found: dict[Path, SettingsFile] = {}
    for layer, place in places:
        for path in _toml_files(place):
            found.setdefault(path, SettingsFile(layer, path, POLICY))
    return list(found.values())


def _path(name: str, setup: Setup) -> Path:
    return Path(os.path.normpath(setup.project / with_home(name, setup.home)))


def _toml_files(place: Path) -> list[Path]:
    try:
        return [place / name for name in sorted(os.listdir(place)) if name.endswith(".toml")]
    except NotADirectoryError:
        return [place] if place.suffix == ".toml" else []
    except (OSError, ValueError):
        return []


# Which of them load


def read(
    sources: Sequence[Source], layers: Layers, extensions: Sequence[Extension], settings: Settings
) -> tuple[list[PolicyRule], list[PolicyRule]]:
    """The rules and the safety checkers of these files, lost ones included."""
    rules, checkers = [], []
    has_system_files = any(_is_system_file(source, layers.setup) for source in sources)
    for source in sources:
        try:
            tier = _tier(source, layers, extensions, has_system_files)
        except SettingsError as error:
            lost, _ = read_file(source, USER, Settings())
            finding = drop(TITLE, source.label, error, lost)
            rules += lost
            if lost and source.layer != "extension":  # the user has switched that one off
                settings.findings.append(finding)
            continue
        in_file = read_file(source, tier, settings)
        if tier == EXTENSION:
            _drop_what_extensions_may_not_say(in_file[0], settings)
        if layers.is_on("security.disableAlwaysAllow"):
            _drop_saved_approvals(in_file[0], settings)
        rules += in_file[0]
        checkers += in_file[1]
    return rules, checkers


def _is_system_file(source: Source, setup: Setup) -> bool:
    if source.added:
        return source.layer == "managed"
    return setup.managed is not None and source.path.parent == setup.managed / "policies"


def _tier(
    source: Source, layers: Layers, extensions: Sequence[Extension], has_system_files: bool
) -> int:
    """Raises `SettingsError` for a file that does not load."""
    setup, path = layers.setup, source.path
    admin_paths, user_paths = (layers.united(key) for key in _PATH_KEYS)

    def names_it(entries: list[Value]) -> bool:
        return any(_path(entry.value, setup) in (path, path.parent) for entry in entries)

    is_named_itself = any(_path(each.value, setup) == path for each in admin_paths + user_paths)
    if os.path.islink(path) and not is_named_itself:  # Case: policy/linked-files-are-skipped
        fix = "Copy the file there, or link the whole folder."
        raise SettingsError(source.where(), "it is a symbolic link", fix)
    # Case: policy/tiers-outrank-priorities
    if _is_system_file(source, setup) or (names_it(admin_paths) and not has_system_files):
        return ADMIN
    if names_it(user_paths):
        return USER
    if any(each.enabled and path.parent == each.root / "policies" for each in extensions):
        return EXTENSION

    if names_it(admin_paths):
        problem = "adminPolicyPaths counts only while the system's policies folder has no file"
        raise SettingsError(admin_paths[0].where, problem, "Move the file into that folder.")
    if source.layer == "user" and (source.added or path.parent.match(POLICIES)):
        if not user_paths:
            return USER
        # Case: policy/policy-paths-replace-user-folder
        problem = f"policyPaths takes the place of ~/{POLICIES}"
        raise SettingsError(user_paths[0].where, problem, f'Add "~/{POLICIES}" to policyPaths.')
    if path.parent == setup.project / POLICIES:  # Case: policy/project-policies-not-loaded
        fix = (
            f'Move it to ~/{POLICIES}, or set "policyPaths": ["{POLICIES}", "~/{POLICIES}"] in '
            "the settings of a trusted project."
        )
        raise SettingsError(source.where(), "it does not load a project's policies", fix)
    problem = "the extension or the project that brings it is not in use"
    raise SettingsError(source.where(), problem, "Enable the extension, or trust the folder.")


def _drop_what_extensions_may_not_say(rules: list[PolicyRule], settings: Settings) -> None:
    for rule in rules:  # Case: policy/extensions-can-only-restrict
        if not rule.unloaded and (rule.behavior == "allow" or "yolo" in rule.modes):
            problem = "an extension may neither allow a call nor name the mode yolo"
            error = SettingsError(rule.where, problem, f"Move the rule to ~/{POLICIES}.")
            settings.findings.append(drop(TITLE, "this rule", error, [rule], "warning"))


def _drop_saved_approvals(rules: list[PolicyRule], settings: Settings) -> None:
    """It knows a saved approval only by its priority, so a deny with that one goes too."""
    for rule in rules:  # Case: policy/priority-950-can-be-switched-off
        if not rule.unloaded and round(rule.rank % 1 * 1000) == _SAVED_APPROVAL:
            problem = f"security.disableAlwaysAllow is on, and its priority is {_SAVED_APPROVAL}"
            error = SettingsError(rule.where, problem, "Give it another priority.")
            finding = drop(TITLE, "this rule", error, [rule])
            if rule.behavior != "allow":
                settings.findings.append(finding)


# One file


def read_file(
    source: Source, tier: int, settings: Settings
) -> tuple[list[PolicyRule], list[PolicyRule]]:
    """A file's rules and its safety checkers. What is wrong with it goes into `settings`."""
    document: dict[str, Any] = {}
    try:
        document = parse_toml(source, "Fix the TOML.")
        _check_document(source, document)
    except SettingsError as error:  # Case: policy/one-invalid-rule-voids-the-file
        lost = [
            PolicyRule(_behavior(fields), _text(fields), source, ("rule", index), tools=(), rank=0)
            for index, fields in enumerate(list_at(document, "rule"))
            if isinstance(fields, dict)
        ]
        settings.findings.append(drop_file(TITLE, source, error, lost))
        return lost, []

    _report_unknown_keys(source, document, settings)

    def entries(table: str) -> list[PolicyRule]:
        listed = enumerate(document.get(table, []))
        return [_rule(source, table, index, fields, tier, settings) for index, fields in listed]

    return entries("rule"), entries("safety_checker")


def _check_document(source: Source, document: dict[str, Any]) -> None:
    if source.text.startswith("\ufeff"):
        problem = "it starts with a byte order mark"
        raise SettingsError(source.where(), problem, "Save it as UTF-8 without one.")
    for table, schema in _TABLES.items():
        entries = document.get(table, [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            problem = f'"{table}" is not a list of tables'
            raise SettingsError(source.where((table,)), problem, f"Start each with [[{table}]].")
        for index, fields in enumerate(entries):
            _check_entry(source, (table, index), fields, schema)


def _check_entry(
    source: Source, at: tuple[str, int], fields: dict[str, Any], schema: dict[str, FieldSpec]
) -> None:
    try:
        check_fields(source, at, fields, schema)
    except SettingsError as error:
        error.fix = re.sub(r'^"(\w+)": ', r"\1 = ", error.fix)  # TOML, not JSON
        raise
    if schema is _RULE and fields["priority"] not in range(_HIGHEST_PRIORITY + 1):
        problem = f'"priority" must be a whole number from 0 to {_HIGHEST_PRIORITY}'
        raise SettingsError(source.where((*at, "priority")), problem, "priority = 100")
    for mode in fields.get("modes", ()):
        if mode not in MODES:
            fix = f"Use one of: {', '.join(MODES)}."
            raise SettingsError(source.where((*at, "modes")), f"there is no mode {mode!r}", fix)


def _report_unknown_keys(source: Source, document: dict[str, Any], settings: Settings) -> None:
    """Gemini CLI passes over them, so a rule with a misspelt condition matches more."""
    # Case: policy/unknown-keys-are-passed-over
    for pointer, known in _unknown_keys(document):
        effect = "the rule holds without it" if len(pointer) > 1 else "nothing under it counts"
        message = f'{TITLE} does not know the key "{pointer[-1]}", so {effect}.'
        meant = nearest(pointer[-1], known)
        fix = f'Change it to "{meant}".' if meant else "Remove it."
        where = source.where(pointer)
        settings.findings.append(
            settings_ignored(message, fix, where, "error" if meant else "note")
        )


def _unknown_keys(document: dict[str, Any]) -> Iterator[tuple[tuple[Any, ...], list[str]]]:
    for key in document.keys() - _TABLES.keys() - set(_FOR_PEOPLE):
        yield (key,), list(_TABLES)
    for index, fields in enumerate(document.get("rule", [])):
        for key in fields:
            if key not in _RULE and key not in _FOR_PEOPLE:
                yield ("rule", index, key), list(_RULE)


# One rule


def _rule(
    source: Source, table: str, index: int, fields: dict[str, Any], tier: int, settings: Settings
) -> PolicyRule:
    server = fields.get("mcpName")
    names = _listed(fields["toolName"])
    rule = PolicyRule(
        _behavior(fields),
        _text(fields),
        source,
        (table, index),
        tools=tuple(mcp_name(server, name) if server else name for name in names),
        rank=tier + (fields["priority"] if table == "rule" else 0) / 1000,
        server=server,
        modes=tuple(MODES[mode] for mode in fields.get("modes", ())),
        interactive=fields.get("interactive"),
        subagent=fields.get("subagent"),
        allows_redirection=fields.get("allowRedirection", fields.get("allow_redirection", False)),
        allows_substitution=fields.get(
            "allowCommandSubstitution", fields.get("allow_command_substitution", False)
        ),
        deny_message=fields.get("denyMessage", fields.get("deny_message", "")),
    )
    if "toolAnnotations" in fields:  # only MCP tools have any
        rule.server = server or "*"
        if fields["toolAnnotations"]:
            rule.doubt = "It holds only for tools that their MCP server annotates so."
    try:
        _set_arguments(rule, fields)
    except SettingsError as error:  # Case: policy/invalid-patterns-are-dropped-singly
        settings.findings.append(drop(TITLE, "this rule", error, [rule]))
    if tier != EXTENSION and not rule.unloaded and "" in (*rule.tools, server, rule.subagent):
        message = "toolName, mcpName and subagent may not be empty."
        fix = 'Write "*" for every tool, and leave the other two out.'
        settings.findings.append(settings_ignored(message, fix, rule.where, "error"))
        groups.refuse_to_start(settings)
    return rule


def _set_arguments(rule: PolicyRule, fields: dict[str, Any]) -> None:
    """Of the three keys only the first counts, and an empty text is as none."""
    if fields.get("commandPrefix", "") != "":
        rule.prefixes = _listed(fields["commandPrefix"])
        if not rule.prefixes:
            raise SettingsError(rule.where, "its commandPrefix is an empty list", "Name a command.")
        return
    key = "commandRegex" if fields.get("commandRegex") else "argsPattern"
    if not (written := fields.get(key)):
        return
    rule.pattern = rf'\x00"command":"(?:{written})' if key == "commandRegex" else written

    where = rule.source.where((*rule.pointer, key))
    if error := re2_error(rule.pattern):
        fix = "Write it in RE2's syntax, which has no lookaround and no backreferences."
        raise SettingsError(where, f"its {key} is not valid ({error})", fix)
    if re.search(_NESTED_REPETITION, written) or len(rule.pattern) > _LONGEST_PATTERN:
        problem = f"its {key} is too long, or repeats a group that has *, +, ? or {{ in it"
        raise SettingsError(where, problem, "Write a simpler pattern, or several rules.")
    if sum(map(int, re.findall(r"(\d{1,4}),?\}", written))) > _SAFE_REPETITIONS:
        rule.doubt = f"Its counted repetitions may make it too large for {TITLE} to load."


def _listed(value: object) -> tuple[str, ...]:
    return tuple(map(str, as_list(value)))


def _behavior(fields: dict[str, Any]) -> str:
    decision = str(fields.get("decision"))
    return BEHAVIORS.get(decision, decision if decision == "ask" else "deny")


def _text(fields: dict[str, Any]) -> str:
    """A rule in one line, such as `run_shell_command(git push)`."""
    server = fields.get("mcpName")
    names = _listed(fields.get("toolName", "?"))
    text = ", ".join(mcp_name(str(server), name) if server else name for name in names)
    if prefixes := fields.get("commandPrefix"):
        text += f"({' | '.join(_listed(prefixes))})"
    elif pattern := fields.get("commandRegex") or fields.get("argsPattern"):
        text += f" /{pattern}/"
    if modes := list_at(fields, "modes"):
        text += f" in {', '.join(map(str, modes))}"
    if isinstance(interactive := value_at(fields, "interactive"), bool):
        text += " with a user" if interactive else " when headless"
    if subagent := fields.get("subagent"):
        text += f" for {subagent}"
    return text
