"""Reading Cursor's hooks files, and Claude Code's settings as Cursor does.

One invalid part makes Cursor ignore the whole file. Claude Code's settings are first translated,
which leaves out what Cursor does not support, and then checked in the same way.
"""

import json
import os
import re
import shlex
from typing import Any

from workbench.engine.findings import Finding, Where, not_read, settings_ignored
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import Pointer, json_object, tokens
from workbench.formats.json_values import list_at, object_at
from workbench.formats.regex import js_error
from workbench.formats.schema import FieldSpec, first_problem, fits, kind_of
from workbench.runtimes.common.groups import leave_out, number_hooks, unload_untrusted
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_event,
    drop_file,
    nested_handlers,
    parse_document,
    parse_leniently,
    timeout_seconds,
)
from workbench.runtimes.cursor.tables import (
    CLAUDE_EVENTS,
    CLAUDE_TOOLS,
    EVENTS,
    HANDLERS,
    LOOP_LIMIT,
    MCP_PREFIX,
    TIMEOUT,
    TITLE,
)

_PROJECT_LAYERS = ("project", "claude-local", "claude-project")
_UNSUPPORTED_CLAUDE_EVENTS = ("Notification", "PermissionRequest")

_DOCUMENT = {
    "hooks": FieldSpec(dict, '{"preToolUse": [{"command": "..."}]}', required=True),
}
_MATCHER = {"matcher": FieldSpec(str, "It is a regular expression.")}
_TYPE = {"type": FieldSpec(str, "It is command unless given.", choices=tuple(HANDLERS))}
_CLAUDE_ARGS = {"args": FieldSpec((list, type(None)), items=str)}
_PATH_VARIABLE = re.compile(r"(\$\{(?:CLAUDE|CURSOR)_(?:PROJECT_DIR|PLUGIN_ROOT)\})")


def files(setup: Setup) -> list[SettingsFile]:
    """Where Cursor looks, from the highest layer down."""
    places = [
        ("managed", setup.managed, "hooks.json", ""),
        ("project", setup.project, ".cursor/hooks.json", ""),
        ("user", setup.home, ".cursor/hooks.json", ""),
        ("claude-local", setup.project, ".claude/settings.local.json", "claude"),
        ("claude-project", setup.project, ".claude/settings.json", "claude"),
        ("claude-user", setup.home, ".claude/settings.json", "claude"),
    ]
    return [
        SettingsFile(layer, folder / name, kind) for layer, folder, name, kind in places if folder
    ]


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    for source in sources:
        if source.text:
            _read_source(source, setup, settings)
    _drop_claude_duplicates(settings.hooks)
    settings.findings += _plugins_not_read(setup)
    number_hooks(settings)
    return settings


def _read_source(source: Source, setup: Setup, settings: Settings) -> None:
    text = source.text.removeprefix("\ufeff")
    if source.kind != "claude":
        text = _strip_comments(text)
    document = json_object(text) or parse_leniently(source)
    events = object_at(document, "hooks")
    hooks = [hook for event in events for hook in _list_hooks(source, event, events[event])]
    settings.hooks += hooks

    if source.kind == "claude" and not setup.options["third_party_hooks"]:
        # Case: claude-code/not-loaded-when-switched-off
        why = "its reading of Claude Code's hooks is switched off"
        fix = "Switch third-party hooks on in Cursor's settings."
        leave_out(TITLE, settings, hooks, why, fix)
        return
    if source.layer in _PROJECT_LAYERS and not setup.options["workspace_trusted"]:
        why = "the workspace is not trusted"
        unload_untrusted(TITLE, settings, hooks, why, "Trust the workspace in Cursor.")
        return

    try:
        _refuse_symlink(source)
        if source.kind == "claude":
            parse_document(source, text)
            settings.findings += _check_claude_settings(source, events, hooks)
        else:
            settings.findings += _check_stripped_text(source, text)
            settings.findings += _check_hooks_file(source, parse_document(source, text), hooks)
    except SettingsError as error:
        settings.findings.append(drop_file(TITLE, source, error, hooks))


def _list_hooks(source: Source, event: str, entries: object) -> list[Hook]:
    """The hooks under one event, valid or not."""
    hooks = []
    for pointer, matcher, fields in nested_handlers(entries, ("hooks", event)):
        hook = Hook(
            event=event,
            type=str(fields.get("type", "command")),
            fields=fields,
            matcher=matcher,
            source=source,
            pointer=pointer,
            timeout=timeout_seconds(fields.get("timeout"), TIMEOUT),
            loop_limit=fields.get("loop_limit", LOOP_LIMIT),
        )
        if source.kind == "claude":
            hook.event = CLAUDE_EVENTS.get(event, event)
            hook.loop_limit = None  # Case: claude-code/stop-block-is-an-uncapped-followup
        if source.layer in ("user", "managed", "claude-user") and not source.added:
            hook.cwd = source.path.parent  # Case: layers/all-run-each-in-its-own-folder
        hooks.append(hook)
    return hooks


def _refuse_symlink(source: Source) -> None:
    if source.layer not in _PROJECT_LAYERS or source.added:
        return
    if os.path.islink(source.path) or os.path.islink(source.path.parent):
        problem = "a project's settings may not be reached through a symbolic link"
        raise SettingsError(source.where(), problem, "Replace the link with a copy of the file.")


def _plugins_not_read(setup: Setup) -> list[Finding]:
    folders = [setup.project / ".cursor-plugin"]
    if setup.home:
        folders.append(setup.home / ".cursor/plugins")
    message = "Cursor's plugins can have hooks. The workbench does not read them."
    fix = "To try a plugin's hooks, copy its entries into a project's .cursor/hooks.json."
    return [
        not_read(message, fix, Where(setup.label(folder)), "warning")
        for folder in folders
        if os.path.isdir(folder)
    ]


# Cursor's own files


def _strip_comments(text: str) -> str:
    """As Cursor does it: by pattern, with no regard for strings."""
    # Case: config/comments-are-accepted
    text = re.sub(r"//.*", "", text)
    return re.sub(r"(?s)/\*.*?\*/", "", text)


def _check_stripped_text(source: Source, stripped: str) -> list[Finding]:
    """Name the damage that stripping comments has done to a string."""
    for token in tokens(source.text):
        string = token[0]
        if not string.startswith('"') or _strip_comments(string) == string:
            continue
        where = Where(source.label, source.text.count("\n", 0, token.start()) + 1)
        fix = f"Escape the slashes, which JSON allows:\n{_with_escaped_slashes(string)}"
        problem = f"it takes the // or /* in {string[:80]} for a comment, and cuts the text there"
        if json_object(stripped) is None:
            # Case: config/url-in-a-string-drops-the-file
            raise SettingsError(where, problem, fix)
        message = f"{TITLE} changes an entry: {problem}."
        return [settings_ignored(message, fix, where, "error")]
    return []


def _with_escaped_slashes(string: str) -> str:
    return string.replace("//", "/\\/").replace("/*", "/\\u002a")


def _check_hooks_file(source: Source, document: dict[str, Any], hooks: list[Hook]) -> list[Finding]:
    """Raise for the first invalid part. An unknown event has a finding of its own code."""
    version = document.get("version", 0)
    if not fits(version, int) or version < 1:
        problem = 'it needs a "version" that is a positive whole number'
        raise SettingsError(source.where(("version",)), problem, '"version": 1')
    check_fields(source, (), document, _DOCUMENT)

    for event, entries in document["hooks"].items():
        where = source.where(("hooks", event))
        if event not in EVENTS:
            # Case: config/unknown-event-drops-the-file
            unknown = drop_event(TITLE, EVENTS, event, where, [])
            for hook in hooks:
                hook.unloaded = f"{TITLE} ignores the whole file, because it has no event {event}."
            message = f"{unknown.message} For that it ignores the whole of {source.label}."
            return [unknown._replace(message=message, severity="error")]
        if not isinstance(entries, list):
            problem = f"{event} has {kind_of(entries)} for a list"
            raise SettingsError(where, problem, f'"{event}": [{{"command": "..."}}]')
        for index, entry in enumerate(entries):
            _check_entry(source, ("hooks", event, index), entry)
    return []


def _check_entry(source: Source, pointer: Pointer, entry: object) -> None:
    where = source.where(pointer)
    if not isinstance(entry, dict):
        problem = f"an entry is {kind_of(entry)}, not an object"
        raise SettingsError(where, problem, json.dumps({"command": entry}))
    if "hooks" in entry and "command" not in entry:
        _, matcher, fields = next(nested_handlers([entry], ()), ((), None, {"command": "..."}))
        where = source.where((*pointer, "hooks", 0))
        flat = fields if matcher is None else fields | {"matcher": matcher}
        raise SettingsError(where, 'entries are flat, with no inner "hooks" list', json.dumps(flat))
    check_fields(source, pointer, entry, _TYPE | _MATCHER)
    # Case: config/zero-timeout-drops-the-file
    check_fields(source, pointer, entry, HANDLERS[entry.get("type", "command")])
    _check_regex(entry.get("matcher"), source.where((*pointer, "matcher")))


def _check_regex(matcher: str | None, where: Where) -> None:
    # Case: config/invalid-matcher-drops-the-file
    if matcher and matcher != "*" and (error := js_error(matcher)):
        problem = f"the matcher `{matcher}` is not a valid regular expression ({error})"
        raise SettingsError(where, problem, 'Correct it, as in "matcher": "Shell|Write".')


# Claude Code's settings


def _check_claude_settings(
    source: Source, events: dict[str, Any], hooks: list[Hook]
) -> list[Finding]:
    """Unload the hooks that Cursor does not translate. Raises if it ignores them all."""
    if not hooks:
        return []
    if not _has_a_matcher(events):
        # Case: claude-code/settings-with-no-matcher-are-ignored
        problem = 'it reads Claude Code\'s hooks only if some group has a "matcher"'
        raise SettingsError(source.where(("hooks",)), problem, 'Add "matcher": "" to a group.')

    findings = []
    for hook in hooks:
        if problem := _not_translated(hook, events[str(hook.pointer[1])]):
            error = SettingsError(
                hook.where, problem, "Write it as an entry of .cursor/hooks.json."
            )
            findings.append(drop(TITLE, f"this {hook.pointer[1]} hook", error, [hook], "warning"))
            continue
        if hook.type != "prompt":
            hook.type = "command"  # any other type that has a command counts as one
        if hook.pointer[3:4] != ("hooks",):
            problem = 'a group has no inner "hooks" list'
            raise SettingsError(hook.where, problem, json.dumps({"hooks": [hook.fields]}))
        read_fields = {key: HANDLERS[hook.type][key] for key in (hook.type, "timeout")}
        check_fields(source, hook.pointer, hook.fields, read_fields)
        if EVENTS[hook.event].on_tools and hook.matcher is not None:
            check_fields(source, hook.pointer[:3], {"matcher": hook.matcher}, _MATCHER)
            _check_regex(matcher_of(hook), hook.where)
    return findings


def _has_a_matcher(events: dict[str, Any]) -> bool:
    for name in (*CLAUDE_EVENTS, *_UNSUPPORTED_CLAUDE_EVENTS):
        for group in list_at(events, name):
            if isinstance(group, dict) and "matcher" in group and fits(group.get("hooks"), list):
                return True
    return False


def _not_translated(hook: Hook, groups: object) -> str:
    """Why Cursor leaves one of Claude Code's hooks out, as a clause. Empty if it does not."""
    if hook.pointer[1] not in CLAUDE_EVENTS:
        return "it does not support that event of Claude Code's"
    if not isinstance(groups, list):
        return f"its event has {kind_of(groups)} for a list"
    if not hook.fields.get("prompt" if hook.type == "prompt" else "command"):
        return "it runs only commands and prompts"
    if problem := first_problem(hook.fields, _CLAUDE_ARGS):
        return problem.text
    if isinstance(hook.matcher, str) and hook.matcher and matcher_of(hook) == "":
        return f"it has no tool like {hook.matcher}"
    return ""


def matcher_of(hook: Hook) -> str | None:
    """The matcher that Cursor tests. It translates Claude Code's, name by name."""
    matcher: str | None = hook.matcher
    if hook.source.kind != "claude":
        return matcher
    if not matcher or not EVENTS[hook.event].on_tools:
        return None
    names = []
    for part in matcher.split("|"):
        name = part.strip()
        server_and_tool = name.split("__", 2)
        if name.startswith("mcp__") and len(server_and_tool) == 3:
            # Case: claude-code/mcp-matcher-loses-its-server
            names.append(MCP_PREFIX + server_and_tool[2])
        elif translated := CLAUDE_TOOLS.get(name, name):
            names.append(translated)  # Case: claude-code/tool-names-are-mapped
    return "|".join(dict.fromkeys(names))


def command_of(hook: Hook) -> str:
    """The command line that Cursor runs. It joins Claude Code's `args` to the command."""
    command: str = hook.fields["command"]
    arguments = hook.fields.get("args")
    if hook.source.kind != "claude" or arguments is None:
        return command
    # Case: claude-code/args-are-joined-to-the-command
    return " ".join(_quoted(word) for word in (command, *arguments))


def _quoted(word: str) -> str:
    """Quote a word for the shell, which is still to fill in the variables that hold paths."""
    parts = [part for part in _PATH_VARIABLE.split(word) if part] or [""]
    return "".join(
        f'"{part}"' if _PATH_VARIABLE.fullmatch(part) else shlex.quote(part) for part in parts
    )


def _drop_claude_duplicates(hooks: list[Hook]) -> None:
    """A hook of Claude Code's that runs what one of Cursor's does is left out, matchers aside."""
    # Case: claude-code/copy-of-a-cursor-hook-is-dropped
    loaded = [hook for hook in hooks if not hook.unloaded]
    own = {_identity(hook): hook for hook in loaded if hook.source.kind != "claude"}
    for hook in loaded:
        twin = own.get(_identity(hook))
        if twin and hook.source.kind == "claude":
            hook.unloaded = f"It equals Cursor's own hook at {twin.where}, which runs in its place."


def _identity(hook: Hook) -> tuple[str, str, str]:
    action = hook.fields["prompt"] if hook.type == "prompt" else command_of(hook)
    return hook.event, hook.type, action
