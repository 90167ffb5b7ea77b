"""The record of what exports wrote into a folder, so that later ones change that and no more.

It is one JSON file for each runtime, made to be committed. Entries and scripts are known by their
digests, so it holds no handler's fields, no setting's value and no time.
"""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from workbench.engine.naming import name_for
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.formats.documents import Node, read_document
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import Draft, as_text

VERSION = 1
FILE_NAME = "workbench-export.json"


class Written(NamedTuple):
    """One thing that an export put into a settings file.

    Attributes:
        kind: `hook`; `item` of a list, such as a rule; single `setting`; or a whole `file`.
        name: A hook's name in its bench, or else the path in the file, with an item's text.
        key: The digest by which it is found in the file.
        on: A hook's event and matcher.
        runs: The digest of a hook's command and scripts, wherever they were put.
        scripts: The files that were written for it.
    """

    file: str
    kind: str
    name: str
    key: str
    on: str = ""
    runs: str = ""
    scripts: tuple[str, ...] = ()

    @property
    def place(self) -> tuple[str, str]:
        return self.file, self.key


@dataclass
class Owner:
    """A bench, as the record knows it.

    Attributes:
        name: The one given to `export`, or that of the project which was ported or copied.
        made_in: For a bench with no name, its script or notebook, if that is known.
    """

    name: str = ""
    made_in: str = ""
    entries: list[Written] = field(default_factory=list)

    def may_be_from(self, made_in: str) -> bool:
        return self.made_in == made_in or not (self.made_in and made_in)


@dataclass
class Record:
    """The benches of a folder, and the digest of each file as it was written."""

    owners: list[Owner] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    @property
    def entries(self) -> list[Written]:
        return [entry for owner in self.owners for entry in owner.entries]

    def as_text(self) -> str:
        owners = [owner for owner in self.owners if owner.entries]
        owners.sort(key=lambda owner: (owner.name, owner.made_in, owner.entries))
        benches = [
            _without_blanks(
                name=owner.name,
                made_in=owner.made_in,
                entries=[_without_blanks(**entry._asdict()) for entry in owner.entries],
            )
            for owner in owners
        ]
        about = "What Hook Workbench exported here, and so may update. Commit it with the settings."
        files = dict(sorted(self.files.items()))
        return as_text({"about": about, "version": VERSION, "benches": benches, "files": files})


def _without_blanks(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def record_file(runtime: Runtime) -> str:
    """It lies in the runtime's top folder. Further down, a runtime may read every JSON file."""
    return f"{PurePosixPath(runtime.script_folder).parts[0]}/{FILE_NAME}"


def read_record(path: Path) -> Record:
    if not os.path.exists(path):
        return Record()
    document = read_document(path)
    version = _required(document, "version")
    if version.expect(int) > VERSION:
        raise version.error(f"is {version.value}, from a later release. Upgrade Hook Workbench.")
    owners = [_owner(node) for node in _required(document, "benches").items()]
    files = {
        _inside(name, node): node.expect(str)
        for name, node in _required(document, "files").fields().items()
    }
    return Record(owners, files)


def _owner(node: Node) -> Owner:
    fields = node.fields(("name", "made_in", "entries"))
    texts = {key: value.expect(str) for key, value in fields.items() if key != "entries"}
    entries = [_written(item) for item in _required(node, "entries").items()]
    return Owner(texts.get("name", ""), texts.get("made_in", ""), entries)


def _written(node: Node) -> Written:
    fields = node.fields(Written._fields)
    scripts = fields.pop("scripts").items() if "scripts" in fields else []
    texts = {key: value.expect(str) for key, value in fields.items()}
    return Written(
        file=_inside(_required(node, "file").value, node),
        kind=_required(node, "kind").value,
        name=texts.get("name", ""),
        key=_required(node, "key").value,
        on=texts.get("on", ""),
        runs=texts.get("runs", ""),
        scripts=tuple(_inside(script.expect(str), script) for script in scripts),
    )


def _required(node: Node, key: str) -> Node:
    if key not in node.fields():
        raise node.error(f"has no {key!r}.")
    return node.child(key)


def _inside(name: str, node: Node) -> str:
    """A record comes with a repository, so it must not lead an export to other files."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\0" in name:
        raise node.error(f"{name!r} is not a path inside the project.")
    return name


# Recognising what was written


def digest(content: bytes) -> str:
    """A checkout may change a file's line ends, and it is still the same file."""
    from hashlib import sha256  # slow to import, and most projects have no record

    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def value_key(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())


def hook_key(hook: Hook) -> str:
    """The same for two hooks that do the same, however they are grouped."""
    return value_key([hook.event, hook.matcher or None, hook.fields])


def item_key(pointer: Pointer, value: Any) -> str:
    """For an item of the list at `pointer`, or for the single value there."""
    return value_key([pointer, value])


def registration(draft: Draft) -> str:
    return f"{draft.event} {draft.matcher or ''}".strip()


def runs_key(draft: Draft) -> str:
    return value_key([_action(draft), dict(draft.files)])


def _action(draft: Draft) -> str:
    action = next((value for key, value in draft.handler.items() if key != "type"), "")
    return action if isinstance(action, str) else draft.name  # a Python object has no text


def is_version_of(entry: Written, draft: Draft, *, same_maker: bool) -> bool:
    """Whether a recorded hook is this one, perhaps before an edit.

    Two benches easily get the same automatic name, such as `pretooluse`, so only a name that was
    chosen outlasts a change of the script.
    """
    if entry.kind != "hook":
        return False
    if _has_chosen_name(draft):
        return entry.name == draft.name and (same_maker or entry.runs == runs_key(draft))
    return entry.runs == runs_key(draft) and entry.on.partition(" ")[0] == draft.event


def _has_chosen_name(draft: Draft) -> bool:
    if draft.source is not None:
        return draft.name.rstrip("0123456789").removesuffix("-") != draft.event.lower()
    return draft.name.partition(" #")[0] != name_for(_action(draft)).partition(" #")[0]


def made_in() -> str:
    """The name of the script or notebook that is running. Empty under a prompt or a test runner."""
    main = sys.modules["__main__"]
    script = getattr(main, "__file__", "")
    if script.endswith(".py") and getattr(main, "__spec__", None) is None:
        return os.path.basename(script)
    notebook = getattr(main, "__vsc_ipynb_file__", os.environ.get("JPY_SESSION_NAME", ""))
    if "ipykernel" in sys.modules and notebook.endswith(".ipynb"):
        return os.path.basename(notebook)
    return ""


def copies_of(record: Record, drafts: Iterable[Draft]) -> set[tuple[str, str]]:
    """The places of the recorded hooks that an export of these drafts would replace."""
    maker = made_in()
    return {
        entry.place
        for draft in drafts
        for owner in record.owners
        for entry in owner.entries
        if not owner.name and is_version_of(entry, draft, same_maker=owner.may_be_from(maker))
    }
