"""Looks on disk for what a hook's code names, and decides which of that it needs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from glob import escape, glob
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench.formats.json_text import json_object
from workbench.reading.facts import UNKNOWN
from workbench.reading.following import MAX_BYTES
from workbench.reading.languages import SUFFIXES, language_of_script
from workbench.reading.needs import Need, Needs, Start, Why
from workbench.reading.needs.commands import read_code, read_json
from workbench.reading.needs.exclusions import exclusion, files_in, may_be_secret
from workbench.reading.needs.references import HERE, References, Use

MOST_FILES = 200
_MOST_FOLDERS = 32
_CONFIGURATION = (".yaml", ".yml", ".toml", ".conf", ".cfg", ".ini")
_JAVASCRIPT_SUFFIXES = [suffix for suffix, language in SUFFIXES.items() if language == "node"]
_WILDCARD = re.compile(f"[*{UNKNOWN}]+")


class _Folder(NamedTuple):
    """A folder in which a relative path may start, and how the hook gets there."""

    path: Path
    by: Path | None
    start: Start

    def finder(self, script: Path | None) -> Path | None:
        """The script whose place leads to a file here, when `script` names that file."""
        is_beside = script is not None and script.parent == self.path
        return self.by if self.start == "script" and not is_beside else script


class Search:
    """One search for one hook.

    Attributes:
        read: Gives a file's text, or None if it may not be read.
        own_folder: What the hook names in it is its own, as is what lies with its scripts.
        takes_folders: The files of a folder are needed where the hook may need any of them.
        tops: Folders that hold much besides hooks. They are never taken whole.
        settings_files: The runtime's, which are no script's data.
    """

    def __init__(
        self,
        starts: Iterable[Path],
        variables: Mapping[str, str],
        read: Callable[[Path], str | None],
        own_folder: Path,
        settings_files: Iterable[Path] = (),
        takes_folders: bool = True,
    ) -> None:
        self.variables = variables
        self.read = read
        self.own_folder = own_folder
        self.takes_folders = takes_folders
        self.starts = list(dict.fromkeys(starts))
        self.home = Path(variables.get("HOME") or "/nonexistent")
        self.tops = {top for each in (*self.starts, self.home) for top in (each, *each.parents)}
        self.settings_files = set(settings_files)
        self.found = Needs()
        self.code: dict[Path | None, References] = {}
        self.folders = [_Folder(path, None, "project") for path in self.starts]
        self.named_folders: list[_Folder] = []
        self.considered: set[tuple[Need, Use]] = set()
        self.run: set[Path] = set()
        self.walked: set[Need] = set()

    def needs_of(self, handler: object) -> Needs:
        self.code[None] = References(self.variables)
        read_json(self.code[None], handler)
        # A script leads to folders, and a folder to scripts, so go on until nothing is new.
        done: set[tuple[References, _Folder | None]] = set()
        while waiting := [
            (script, folder)
            for script, code in self.code.items()
            for folder in (None, *self.folders)
            if (code, folder) not in done
        ]:
            done.update((self.code[script], folder) for script, folder in waiting)
            for script, folder in waiting:
                self.look_for_paths(script, folder)
            for script in list(self.code):
                self.look_for_modules(script)
        self.drop_mere_names()
        return self.found

    # From names to places

    def look_for_paths(self, script: Path | None, folder: _Folder | None) -> None:
        """Try a script's relative paths in a folder; with no folder, its other paths."""
        references = dict.fromkeys(self.code[script].paths)
        for text, use in references:
            if use == "names" and (text, "writes") in references:
                continue  # its own output
            if use == "imports" and text.startswith("."):
                text = f"{HERE}/../{text}"
            if folder is None:
                self.look_from_its_start(text, use, script)
            elif not text.startswith((HERE, "~")):
                self.look_in(folder, text, use, script)

    def look_from_its_start(self, text: str, use: Use, script: Path | None) -> None:
        if script and text.startswith(HERE):
            self.look_at(script, f".{text[1:]}", use, script, "script")
        elif text.startswith("~/"):
            self.look_at(self.home, text[2:], use, script, "root")
        elif text.startswith("/"):
            self.look_at(Path("/"), text.lstrip("/"), use, script, "root")
        elif script and use == "imports" and text.startswith(("@/", "#")):
            self.take_helpers(script)  # an alias, which tsconfig.json or package.json defines

    def look_in(self, folder: _Folder, text: str, use: Use, script: Path | None) -> None:
        # `$(git rev-parse --show-toplevel)/policy.txt` may start in any folder.
        rest = re.sub(f"^{UNKNOWN}?/+", "", text)
        is_start = folder.path in self.starts and folder.by is None
        # Only the project can be meant by `.` or `*` alone, or by `/`, as on the Gemini API.
        if not is_start and (text.startswith("/") or not re.search(r"\w", rest)):
            return
        if use == "names" and rest == text and _WILDCARD.search(rest.partition("/")[0]):
            return  # a pattern for the call's file, such as `*.py` in a `case`
        self.look_at(folder.path, rest, use, folder.finder(script), folder.start)
        if use == "imports" and is_start:
            self.look_at(folder.path, f"node_modules/{rest}", use, script, "project")

    def look_at(self, base: Path, rest: str, use: Use, by: Path | None, start: Start) -> None:
        text = os.path.normpath(os.path.join(base, rest))
        places = [text]
        if wildcard := _WILDCARD.search(rest):
            fixed = rest[: rest.rfind("/", 0, wildcard.start()) + 1]
            folder, pattern = os.path.normpath(os.path.join(base, fixed)), rest[len(fixed) :]
            if "/" in pattern or _WILDCARD.fullmatch(pattern):  # it may be any file there
                places = [folder]
                use = "reads" if use == "names" and base == by else use
            else:
                pattern = "*".join(map(escape, _WILDCARD.split(pattern)))
                places = sorted(glob(f"{escape(folder)}/{pattern}"))[:MOST_FILES]
                if use in ("runs", "imports", "reads") and not self.is_own(Path(folder, "any")):
                    self.found.left |= {Need(Path(each), by, start): "folder" for each in places}
                    use = "quotes"
        elif use == "imports" or (use == "runs" and not os.path.isfile(text)):
            places = list(_javascript_files(text)) or places
        for place in places:
            if by and base == by and rest != ".":
                self.found.reached.setdefault(by, set()).add(Path(place))
            if start == "root" or os.path.lexists(place):
                self.consider(Need(Path(place), by, start), use)

    def look_for_modules(self, script: Path | None) -> None:
        """Python looks beside the script that was started, and where the hook tells it to."""
        code = self.code[script]
        edited = any(each.edits_search_path for each in self.code.values())
        # Any script may be the one that was started.
        owners = {each.parent: each for each in reversed(self.found.scripts)}
        folders = [_Folder(path, owner, "script") for path, owner in owners.items()]
        for module in dict.fromkeys(code.modules):
            name = module.lstrip(".")
            if name == module:
                searched = folders + self.named_folders * edited
            elif script:
                above = os.path.join(script, *[".."] * (len(module) - len(name)))
                searched = [_Folder(Path(os.path.normpath(above)), script, "script")]
            else:
                continue
            ways = [
                Need(path, folder.finder(script), folder.start)
                for folder in searched
                for path in _python_files(folder.path, name)
            ]
            for need in ways:
                self.consider(need, "runs")
            # A package of the project itself may have been installed, as by `pip install -e`.
            for folder in () if ways else (self.starts[-1], self.starts[-1] / "src"):
                for path in list(_python_files(folder, name))[-1:]:
                    self.found.left[Need(path, script, "project")] = "project's"

    def add_folder(self, new: _Folder) -> None:
        if not any((each.path, each.start) == (new.path, new.start) for each in self.folders):
            self.folders.append(new)

    # Which of them the hook needs

    def consider(self, need: Need, use: Use) -> None:
        path, by, start = need
        self.found.named.add(path)
        if use == "writes":
            self.found.written.add(path)
        if use == "writes" or (need, use) in self.considered or not os.path.exists(path):
            return
        self.considered.add((need, use))
        is_used = use not in ("names", "quotes")
        if start == "script" and path == by:
            # It passes its own path on, and what is made of that is not known.
            if use == "reads" and path in self.found.scripts:
                self.take_helpers(path)
        elif why := self.exclusion(path, is_run=use in ("runs", "imports")):
            is_worked_out = by is not None and path in self.found.reached.get(by, ())
            if is_used or is_worked_out:
                self.found.left[need] = why
        elif os.path.isdir(path):
            self.consider_folder(need, use)
        elif is_used or self.is_own(path):
            self.take(need, use)
        elif use == "names":
            self.found.left.setdefault(need, "named")

    def consider_folder(self, need: Need, use: Use) -> None:
        path = need.path
        folder = _Folder(*need)
        is_ours = need.start != "root" or any(map(path.is_relative_to, (*self.starts, self.home)))
        if is_ours and folder not in self.named_folders and len(self.folders) < _MOST_FOLDERS:
            self.named_folders.append(folder)
            self.add_folder(folder)
        if use == "quotes":
            return
        if scripts := [script for script in self.found.scripts if script.parent == path]:
            # Nearly every script names its own folder, so that alone says nothing.
            if need.start == "script":
                is_used = use != "names"
            else:
                may_be_used = use != "names" or self.code[need.by].opens_files
                is_used = may_be_used and path not in self.tops
            if is_used:
                self.take_helpers(need.by if need.by and need.by in scripts else scripts[0])
        elif self.lies_with_a_script(path) or (use != "names" and self.is_own(path)):
            self.take_folder(need)
        elif path not in self.tops and use != "names":
            self.found.left[need] = "folder"
        elif path not in self.tops:
            self.found.left.setdefault(need, "named")

    def lies_with_a_script(self, path: Path) -> bool:
        folders = {script.parent for script in self.found.scripts} - self.tops
        return not folders.isdisjoint(path.parents)

    def is_own(self, path: Path) -> bool:
        in_own_folder = self.own_folder in path.parents and path.parent not in self.tops
        return in_own_folder or self.lies_with_a_script(path)

    def exclusion(self, path: Path, is_run: bool) -> Why | None:
        if path in self.settings_files:
            return "project's"
        top = max((top for top in self.tops if top in path.parents), default=path.parent)
        return exclusion(path, top, is_run)

    def drop_mere_names(self) -> None:
        """A hook that opens no file only compares the names that it holds."""
        found = self.found
        files = set(found.files)
        is_open = found.unsure or any(code.opens_files for code in self.code.values())
        for need, why in list(found.left.items()):
            # Such as a folder on Python's search path, whose modules were found one by one.
            is_explained = not found.unsure and any(need.path in file.parents for file in files)
            if need.path in files or (why == "named" and (is_explained or not is_open)):
                del found.left[need]

    # Taking them

    def take(self, need: Need, use: Use) -> None:
        path = need.path
        if not os.path.isfile(path):
            return
        if path not in self.code and len(self.code) > MOST_FILES:
            self.found.left[need] = "large"
            return
        self.found.ways[need] = None
        # The same file may first be met as data, and then be run.
        if use == "runs" and path not in self.run and path not in self.found.scripts:
            self.run.add(path)
            self.read_file(path, is_run=True)
        elif path not in self.code:
            self.read_file(path, is_run=False)

    def read_file(self, path: Path, is_run: bool) -> None:
        code = self.code[path] = References(self.variables)
        text = self.read(path)
        if text is None:
            return
        is_readable = len(text) <= MAX_BYTES and "\0" not in text
        if path.suffix == ".json":
            self.add_folder(_Folder(path.parent, path, "script"))
            read_json(code, json_object(text) if is_readable else None)
        elif path.suffix in _CONFIGURATION and not is_run:
            for line in text.splitlines() if is_readable else ():
                code.add_words(code.filled(line.partition("#")[0]), "names")
        elif is_run or path.suffix in SUFFIXES or text.startswith("#!"):
            self.read_script(path, text if is_readable else "", is_readable)

    def read_script(self, path: Path, text: str, is_readable: bool) -> None:
        code = self.code[path]
        self.found.scripts[path] = text
        self.add_folder(_Folder(path.parent, path, "script"))
        language = language_of_script(text, SUFFIXES.get(path.suffix, "bash"))
        read_code(code, text.replace("\r\n", "\n"), language)
        if language == "node":
            self.look_for_manifest(path)
        if "--show-toplevel" in text:
            self.search_repository()
        if code.computed or not is_readable or language in (None, "powershell"):
            self.take_helpers(path)
        # Python and Node look for a linked script's imports beside the real file.
        if os.path.islink(path) and (real := Path(os.path.realpath(path))).parent != path.parent:
            self.take(Need(real, path, "script"), "runs")

    def look_for_manifest(self, script: Path) -> None:
        """The nearest package.json may say that a script is an ES module."""
        for folder in script.parents:
            manifest = folder / "package.json"
            if os.path.isfile(manifest):
                says_type = (json_object(self.read(manifest) or "") or {}).get("type")
                if says_type and (folder not in self.tops or script.suffix == ".js"):
                    self.consider(Need(manifest, script, "script"), "reads")
                return

    def search_repository(self) -> None:
        for folder in (self.starts[-1], *self.starts[-1].parents):
            if os.path.exists(folder / ".git"):
                self.add_folder(_Folder(folder, None, "project"))
                return

    def take_helpers(self, script: Path) -> None:
        unsure = self.found.unsure
        is_taken = any(each.parent == script.parent for each in unsure)
        if script not in unsure:
            unsure.append(script)
        if not is_taken:
            self.take_folder(Need(script.parent, script, "script"))

    def take_folder(self, need: Need) -> None:
        real = need._replace(path=Path(os.path.realpath(need.path)))  # links may form a circle
        if not self.takes_folders or real in self.walked:
            return
        self.walked.add(real)
        paths = list(islice(files_in(need.path), MOST_FILES + 1))
        if real.path in self.tops or len(paths) > MOST_FILES:
            self.found.left[need] = "large"
            return
        for path in paths:
            why = "secret" if may_be_secret(path) else self.exclusion(path, is_run=False)
            if why is None and path != need.by:
                self.consider(need._replace(path=path), "reads")
            elif why in ("secret", "installed"):
                self.found.left[need._replace(path=path)] = why


def _python_files(folder: Path, module: str) -> Iterator[Path]:
    """What importing a module runs. Its last part may also be a name in the one before, or `*`."""
    for name in filter(None, module.split(".")):
        for pattern in (f"{name}/__init__.py", f"{name}.py"):
            yield from map(Path, sorted(glob(f"{escape(str(folder))}/{pattern}")))
        folder /= name


def _javascript_files(path: str) -> Iterator[str]:
    """What Node or TypeScript may load for a path. TypeScript's `a.js` stands for `a.ts` too."""
    stem = re.sub(r"\.[cm]?js$", "", path)
    names = [path, f"{path}.json", f"{path}/package.json"]
    names += [name + suffix for name in (stem, f"{path}/index") for suffix in _JAVASCRIPT_SUFFIXES]
    return filter(os.path.isfile, dict.fromkeys(names))
