"""The record of what exports wrote into a folder, so that later ones change that and no more.

It is made to be committed. Each bench has a file of its own, so that two branches merge. Entries
and scripts are known by their digests, so it holds no rule's text, no command and no value.

    workbench-export.json         the format's version; in version 1, the whole record
    workbench-export/BENCH.json   what one bench wrote
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from workbench.engine.runtime import RULES_KEY, Runtime
from workbench.engine.settings import Hook, Rule
from workbench.formats.documents import Node, read_document
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import Draft, as_text
from workbench.workspace.rule_files import is_rule_file

VERSION = 2
FILE_NAME = "workbench-export.json"

_ABOUT = (
    "The folder workbench-export lists what Hook Workbench exported here, and so may update. "
    "Commit both with the settings."
)
_UNNAMED = "unnamed"

Place = tuple[str, str]
"""A settings file, and the digest by which an entry is found in it."""


class Written(NamedTuple):
    """One thing that an export put into a settings file.

    Attributes:
        kind: `hook`; `item` of a list, such as a rule; single `setting`; or a whole `file`.
        key: The digest by which it is found in the file.
        name: A hook's name in its bench, unless that was made from its command.
        draft: The digest of the hook as it was added in its bench, with its scripts.
        scripts: The files that were written for it.
    """

    file: str
    kind: str
    key: str
    name: str = ""
    draft: str = ""
    scripts: tuple[str, ...] = ()

    @property
    def place(self) -> Place:
        return self.file, self.key

    @property
    def fingerprint(self) -> str:
        """Tells it from an entry in the same place whose scripts say something else."""
        return f"{self.file} {self.key} {self.draft}"


def written_from(fingerprint: str) -> Written:
    """As much of an entry as its fingerprint holds."""
    file, _, keys = fingerprint.partition(" ")
    key, _, draft = keys.partition(" ")
    return Written(file, "", key, draft=draft)


@dataclass(eq=False)
class Owner:
    """A bench, as the record knows it.

    Attributes:
        stem: Its file's name, without `.json`. It never changes, since git may not merge a rename.
        name: The one given to `export`, or that of the project which was ported or copied.
        support: The files that its runtime needs besides, such as Strands' bridge.
    """

    stem: str
    name: str = ""
    entries: list[Written] = field(default_factory=list)
    support: set[str] = field(default_factory=set)


@dataclass
class Record:
    """The benches of a folder, and the digest of each file as it was written.

    Attributes:
        version: The one that was read. 0 where there is no record.
    """

    owners: list[Owner] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    version: int = 0

    @property
    def entries(self) -> list[Written]:
        return [entry for owner in self.owners for entry in owner.entries]

    def add_owner(self, name: str, entries: list[Written]) -> Owner:
        """Different benches get different files, on whichever branch they are exported."""
        stem = name
        if not re.fullmatch(rf"(?!{_UNNAMED})[a-z0-9][a-z0-9-]{{0,39}}", name):
            words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40]
            identity = name or sorted(entry.fingerprint for entry in entries)
            stem = f"{words or _UNNAMED}-{value_key(identity)[:8]}"
        while any(owner.stem == stem for owner in self.owners):
            stem += "+"
        self.owners.append(Owner(stem, name, entries))
        return self.owners[-1]

    def texts(self, file: str) -> dict[str, str | None]:
        """The text of each of the record's files. None for that of a bench with nothing left."""
        texts: dict[str, str | None] = {}
        for owner in self.owners:
            name = f"{file.removesuffix('.json')}/{owner.stem}.json"
            texts[name] = self._text_of(owner) if owner.entries else None
        if self.version or self.entries:
            texts[file] = as_text({"about": _ABOUT, "version": VERSION})
        return texts

    def _text_of(self, owner: Owner) -> str:
        names = owner.support.union(*(entry.scripts for entry in owner.entries))
        document = _without_blanks(
            name=owner.name,
            entries=[_without_blanks(**entry._asdict()) for entry in owner.entries],
            files={name: self.files[name] for name in sorted(names & self.files.keys())},
        )
        return as_text(document)


def _without_blanks(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def record_file(runtime: Runtime) -> str:
    """It lies in the runtime's top folder. Further down, a runtime may read every JSON file."""
    return f"{PurePosixPath(runtime.script_folder).parts[0]}/{FILE_NAME}"


def bench_files(path: Path) -> list[Path]:
    """The file of each bench, given the record's main file."""
    return sorted(path.with_suffix("").glob("*.json"))


# Reading


def read_record(path: Path) -> Record:
    record = Record()
    document = read_document(path) if os.path.exists(path) else None
    if document:
        version = _required(document, "version")
        record.version = version.expect(int)
        if record.version > VERSION:
            raise version.error(
                f"is {version.value}, from a later release. Upgrade Hook Workbench."
            )
    for file in bench_files(path):
        _read_bench(record, file)
    if document and record.version == 1:
        _read_version_1(record, document)
    return record


def _read_bench(record: Record, path: Path) -> None:
    document = read_document(path)
    fields = document.fields(("name", "entries", "files"))
    entries = [_written(node) for node in _required(document, "entries").items()]
    files = _digests(fields["files"]) if "files" in fields else {}
    for name, written in files.items():
        # After a merge in git, two benches may each have written a part of one file.
        record.files[name] = written if record.files.get(name, written) == written else ""
    record.owners.append(Owner(path.stem, _name_in(document), entries, _support(files, entries)))


def _read_version_1(record: Record, document: Node) -> None:
    """It listed all benches in one file, with each rule's text as its `name`."""
    files = _digests(_required(document, "files"))
    for bench in _required(document, "benches").items():
        entries = [_written(node) for node in _required(bench, "entries").items()]
        entries = [each if each.kind == "hook" else each._replace(name="") for each in entries]
        record.add_owner(_name_in(bench), entries)
    record.files |= files
    for owner in record.owners:
        owner.support |= _support(files, record.entries)


def _support(files: dict[str, str], entries: list[Written]) -> set[str]:
    return set(files).difference(*(entry.scripts for entry in entries))


def _name_in(node: Node) -> str:
    return node.child("name").expect(str) if "name" in node.fields() else ""


def _written(node: Node) -> Written:
    fields = node.fields()
    scripts = fields["scripts"].items() if "scripts" in fields else []
    return Written(
        file=_inside(_required(node, "file").expect(str), node),
        kind=_required(node, "kind").expect(str),
        key=_required(node, "key").expect(str),
        name=_name_in(node),
        draft=fields["draft"].expect(str) if "draft" in fields else "",
        scripts=tuple(_inside(script.expect(str), script) for script in scripts),
    )


def _digests(files: Node) -> dict[str, str]:
    return {_inside(name, node): node.expect(str) for name, node in files.fields().items()}


def _required(node: Node, key: str) -> Node:
    if key not in node.fields():
        raise node.error(f"has no {key!r}.")
    return node.child(key)


def _inside(name: str, node: Node) -> str:
    """A record comes with a repository, so it must not lead an export to other files."""
    if not is_inside(name):
        raise node.error(f"{name!r} is not a path inside the project.")
    return name


def is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return not (path.is_absolute() or ".." in path.parts or "\0" in name)


# Digests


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


def draft_key(draft: Draft) -> str:
    """The same for two drafts that do the same, wherever their scripts are put."""
    return value_key([draft.event, draft.matcher, draft.layer, draft.handler, dict(draft.files)])


def hook_place(hook: Hook) -> Place:
    return hook.source.label, hook_key(hook)


def rule_place(runtime: Runtime, rule: Rule) -> Place:
    in_own_format = is_rule_file(runtime, rule.source.path)
    pointer = (RULES_KEY, rule.behavior) if in_own_format else rule.pointer[:-1]
    return rule.source.label, item_key(pointer, rule.text)
