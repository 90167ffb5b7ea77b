"""The files that a pack consists of, and how a pack is recognised in a project's settings.

A hook is a pack only if its command is one that an export writes, and each of its scripts is, byte
for byte, that of this release or of an earlier one. A name or a record proves nothing, since both
come with the repository. Even then the hook is one from disk: those files run, and are isolated.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.findings import Finding, Where, handler_cannot_start
from workbench.engine.settings import Hook
from workbench.formats.json_text import json_object
from workbench.workspace.drafts import ADAPTER
from workbench.workspace.record import digest, value_key

Read = Callable[[str], bytes | None]
"""Gives a file's content by its path in the project, or None if there is no such file."""

_PACKAGE = Path(__file__).parents[1]
_SOURCES = _PACKAGE / "packs" / "hook-scripts"
_ADAPTER_SOURCE = _PACKAGE / "adapter" / "script.py"
_IMPORT = re.compile(r"^from (\w+) import", re.MULTILINE)

# A guard has a fallback that blocks. Releases differ in the braces around it.
_BLOCKS = r"exit 2|echo '[^']*'|\{ echo '[^']*' >&2; exit 2; \}"
_COMMAND = re.compile(
    r"(?:\{ )?python3 -\w+ (?P<anchor>.*?)(?P<subfolder>/workbench(?:-\d+)?)?/"
    rf"(?:packs/(?P<module>\w+)\.py|{re.escape(ADAPTER)} (?P<table>[\w.-]+))"
    rf"(?: \|\| (?:{_BLOCKS}))?(?:; \}})?"
)

# Where a pack has several hooks, their names end in a role. The adapter's table names the event.
_ROLES = {
    "session-notes": {"Stop": "write", "SessionStart": "read"},
    "rule-injection": {"SessionStart": "start", "PostToolUse": "write", "Stop": "finish"},
}

# The digests of each script in the releases aa3062f and 1796b53.
_RELEASED = {
    ADAPTER: ("d3acd67bc190c995", "22b1bc237a3ec6cc"),
    "packs/block_commands.py": ("fd4a9c1b8c2206d7",),
    "packs/block_destructive_commands.py": ("2f2cb1dadddb77ff", "2a725e2d94b0f78c"),
    "packs/block_force_push.py": ("4bb9976941d9213a", "ebe40db3f332df71"),
    "packs/format_after_edit.py": ("28f3508cbf2cdfcc", "dcd0241fbd9ff09a"),
    "packs/hookkit.py": ("9c88a1d46abb69a9", "b154a4bf7139ab4b"),
    "packs/log_bash_commands.py": ("bdaf74b3e6dd6f0e",),
    "packs/protect_env_files.py": ("10dae3a1bf8506c8", "52838155e3ada35b"),
    "packs/protect_secrets.py": ("8f62a4a18421c990",),
    "packs/protectedfiles.py": ("5f6521fcb80627e0",),
    "packs/require_tests_on_stop.py": ("7782e23686a43843", "0c0602452baa7824"),
    "packs/rule_injection.py": ("cb718b7bf6688b75", "c0744b9c7feb8d2b"),
    "packs/session_notes.py": ("89849c53e2aaeca4", "cb4ee7b27571976c"),
    "packs/shellcommands.py": ("e680bb2da688fbf8", "8d9436942cc21cd1"),
    "packs/shellsyntax.py": ("dae2e842fff0646e", "615d19bd07134ab5"),
}


class ExportedPack(NamedTuple):
    """One hook of a pack, as it lies in a folder.

    Attributes:
        hook_name: As `use` names that hook.
        folder: That of its scripts, by its path in the project.
        files: Its scripts, its settings and its adapter, likewise.
    """

    name: str
    hook_name: str
    layer: str
    settings: dict[str, Any]
    folder: str
    files: tuple[str, ...]

    @property
    def settings_path(self) -> str:
        """Where its settings belong, by their path in the project."""
        return f"{self.folder}/{settings_file(self.name)}"

    @property
    def fingerprint(self) -> str:
        """The same for all hooks of this copy of the pack, for as long as its settings stay."""
        return value_key([self.name, self.layer, self.folder, self.settings])


def script_of(pack: str) -> str:
    """A pack's main script, by its path in the scripts' folder."""
    return f"packs/{pack.replace('-', '_')}.py"


def settings_file(pack: str) -> str:
    return f"packs/{pack}.json"


def scripts_of(pack: str) -> dict[str, str]:
    """The texts of a pack's script and of those that it imports, by path."""
    scripts = _with_imports(script_of(pack), _own_version) or {}
    return {name: content.decode() for name, content in scripts.items()}


def exported_pack(hook: Hook, folders: Mapping[str, str], read: Read) -> ExportedPack | None:
    """The pack that a hook runs, if any. One with damaged settings is none, so that they stay.

    Args:
        folders: The scripts' folders, each by the shell text that names it in a command.
    """
    pack = pack_without_settings(hook, folders, read)
    return pack and with_settings(pack, read)


def with_settings(pack: ExportedPack, read: Read) -> ExportedPack | None:
    """A recognised pack with its settings, if it has any. None if they are damaged."""
    file = pack.settings_path
    content = read(file)
    if content is None:
        return pack
    settings = _object(content)
    if settings is None:
        return None
    return pack._replace(settings=settings, files=(*pack.files, file))


def damaged_settings(hook: Hook, pack: ExportedPack, read: Read) -> Finding | None:
    """An error if the pack that a hook runs cannot read its settings."""
    if b"settings(" not in (read(f"{pack.folder}/{script_of(pack.name)}") or b""):
        return None  # this pack has none
    file = pack.settings_path
    content = read(file)
    if _object(content) is not None:
        return None
    problem, where = "is missing", hook.where
    if content is not None:
        problem, where = "is not a JSON object", Where(file)
        try:
            json.loads(content.decode("utf-8-sig", "replace"))
        except json.JSONDecodeError as error:
            problem, where = f"is not valid JSON ({error.msg})", Where(file, error.lineno)
        except RecursionError:
            problem = "is nested too deeply"
    message = f"The pack {pack.name} fails on every call, since `{file}` {problem}."
    fix = "Correct that file, or restore it from git."
    return handler_cannot_start(message, fix, where, hook.name)


def pack_without_settings(
    hook: Hook, folders: Mapping[str, str], read: Read
) -> ExportedPack | None:
    """As `exported_pack`, by the command and the scripts alone."""
    command = _COMMAND.fullmatch(hook.action)
    if not command or command["anchor"] not in folders:
        return None
    folder = folders[command["anchor"]] + (command["subfolder"] or "")

    def read_here(name: str) -> bytes | None:
        return read(f"{folder}/{name}")

    module, event = command["module"], hook.event
    files = []
    if command["table"]:
        files = [ADAPTER, f"ported/{command['table']}"]
        if not _is_ours(ADAPTER, read_here(ADAPTER)):
            return None
        module, event = _adapted_module(_object(read_here(files[1])) or {})

    name = module.replace("_", "-")
    scripts = _with_imports(script_of(name), read_here)
    if not scripts:
        return None
    files += scripts
    role = _ROLES.get(name, {}).get(event)
    hook_name = f"{name}:{role}" if role else name
    paths = tuple(f"{folder}/{file}" for file in files)
    return ExportedPack(name, hook_name, hook.layer, {}, folder, paths)


def _adapted_module(table: dict[str, Any]) -> tuple[str, str]:
    """The pack's script that an adapter's table runs, if any, and the event that it is for."""
    run = table.get("run")
    is_shell = isinstance(run, list) and run[:-1] == ["/bin/sh", "-c"]
    command = _COMMAND.fullmatch(str(table["run"][-1])) if is_shell else None
    if not command or command["anchor"] != '"$HOOK_SCRIPTS"' or command["subfolder"]:
        return "", ""
    return command["module"] or "", str(table.get("from")).rpartition(", ")[2]


def _with_imports(script: str, read: Read) -> dict[str, bytes] | None:
    """A script and those that it imports. None if any is missing, or is not one of ours."""
    found: dict[str, bytes] = {}
    waiting = [script]
    while waiting:
        name = waiting.pop(0)
        content = read(name)
        if content is None or not _is_ours(name, content):
            return None
        found[name] = content
        imported = [f"packs/{module}.py" for module in _IMPORT.findall(content.decode())]
        ours = [each for each in imported if each in _RELEASED or _own_version(each)]
        waiting = [each for each in dict.fromkeys(ours + waiting) if each not in found]
    return found


def _is_ours(name: str, content: bytes | None) -> bool:
    if not content:
        return False
    return digest(content) in (*_RELEASED.get(name, ()), digest(_own_version(name) or b""))


def is_released(name: str, content: bytes) -> bool:
    """Whether a file, at any path, is a script of ours that nobody has changed."""
    return _is_ours("/".join(name.split("/")[-2:]), content)


@cache
def _own_version(name: str) -> bytes | None:
    path = _ADAPTER_SOURCE if name == ADAPTER else _SOURCES / Path(name).name
    return path.read_bytes() if path.is_file() else None


def _object(content: bytes | None) -> dict[str, Any] | None:
    return json_object((content or b"").decode("utf-8-sig", "replace"))
