"""The paths and the Python modules that some code names. No file is looked at here.

Paths are worked out as far as the text allows. `Path(__file__).parent / "rules" / name` and
`"$(dirname "$0")/rules/$name"` both come to `HERE/../rules/UNKNOWN`.
"""

import re
from collections.abc import Mapping
from typing import Literal

from workbench.reading.facts import UNKNOWN

HERE = "⌂"
"""At the start of a path, stands for the script's own file."""

Use = Literal["runs", "imports", "reads", "names", "quotes", "writes"]
"""What code does with a path. `imports` is JavaScript's. `quotes`: it stands in a message.
`names`: the text does not show, as when a guard lists the files that it protects."""

MANIFESTS = {
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn"), "package.json"),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch"), "pyproject.toml"),
    "make": "Makefile",
    "just": "justfile",
    "cargo": "Cargo.toml",
    "go": "go.mod",
}
"""Programs that find their work in a file of the project."""

LONGEST_PATH = 1000
MOST_NESTING = 10
_TOKEN = r"[^\s'\"`;&|<>(),=:\[\]]+"
MESSAGE = r"(?i)\b(?:echo|printf?|console)\b|stderr|reason|message"
OWN_PLACE = {
    **dict.fromkeys(("__file__", "__filename", "import.meta.url", "import.meta.filename"), HERE),
    **dict.fromkeys(("__dirname", "import.meta.dirname", "import.meta.dir"), f"{HERE}/.."),
    **dict.fromkeys(("sys.argv[0]", "process.argv[1]", "0", "BASH_SOURCE"), HERE),
}

# A field of an f-string or of a template is filled in like a variable.
_EXPANSION = r"\$\([^()]*\)|`[^`]*`|\$\{[^{}]*\}|\{[^{}\s]*\}|\$\w+|\$[@*]|%s"
_VARIABLE = r"\$?\{?(\w+)(?:\[0\])?(?::?[-=](.*)|(%.*)|:?\?.*)?\}?"
_PASSES_PATH_ON = r"(?:\$\(|`)\s*(?:CDPATH=\S* )?(dirname|cd|realpath|readlink)(?: -\S*)* +"
_FIRST_WORD = r"""(?:"([^"]*)"|([^\s)`;&]+))"""


class References:
    """What one script, or one handler, names.

    Attributes:
        paths: Each with what is done to it. They may hold `HERE`, `UNKNOWN` and wildcards.
        modules: Python modules. A relative one starts with dots.
        computed: It runs or imports code whose name only a run can tell, or could not be read.
        opens_files: It may read a file that it seems only to name.
        edits_search_path: Python may find modules in any folder that the hook names.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.paths: list[tuple[str, Use]] = []
        self.modules: list[str] = []
        self.computed = False
        self.opens_files = False
        self.edits_search_path = False
        self.given = variables
        self.values = {**variables, **OWN_PLACE}

    def add(self, path: str, use: Use) -> None:
        if use in ("runs", "reads") and path in MANIFESTS:
            path, use = MANIFESTS[path], "reads"
        looks_like_a_path = "/" in path or "." in path or use not in ("names", "quotes")
        if looks_like_a_path and 0 < len(path) < LONGEST_PATH and not set(path) & set("\0\n"):
            self.paths.append((path, use))

    def add_words(self, text: str, use: Use) -> None:
        """Text may be one path with spaces, or a command, a list or a sentence."""
        for word in dict.fromkeys([text, *re.findall(_TOKEN, text)]):
            self.add(word, use)

    def add_folder(self, path: str, use: Use) -> None:
        """A bare word counts too, since it is known to be a folder."""
        self.add(path if "/" in path else f"./{path}", use)

    def search_working_folder(self) -> None:
        self.edits_search_path = True
        self.add(".", "quotes")

    def filled(self, text: str) -> str:
        """Text with its variables and substitutions worked out, the innermost first."""
        for _ in range(MOST_NESTING):
            text, changes = re.subn(_EXPANSION, lambda found: self.expanded(found[0]), text)
            if not changes:
                break
        return text

    def expanded(self, source: str) -> str:
        if command := re.match(_PASSES_PATH_ON + _FIRST_WORD, source):
            path = self.filled(command[2] or command[3] or "")
            return f"{path}/.." if command[1] == "dirname" else path
        if variable := re.fullmatch(_VARIABLE, source.removesuffix("}")):
            name, default, cut = variable.groups()
            value = self.values.get(name, default or UNKNOWN)[:LONGEST_PATH]
            if cut:  # `${0%/*}` is a folder, and `${0%.sh}` the start of another name in it
                return f"{value}/.." if cut == "%/*" else f"{value}/../{UNKNOWN}"
            return value
        is_own_place = re.search(rf"^\$?{{.*(?:{HERE}|__file__|__dirname|import\.meta)", source)
        return f"{HERE}/../{UNKNOWN}" if is_own_place else UNKNOWN
