"""What the reader has entered. It is what a link holds, and `page/work.ts` has the same shape."""

import json
import shlex
import stat
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from website.playground.browser.trees import Tree
from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Step, bash
from workbench.errors import WorkbenchError
from workbench.formats.documents import Node
from workbench.workspace.scenario import apply_keys, step_from, written
from workbench.workspace.state import BenchState, Locations, new_state

MOST_COMMANDS = 100
_FOLDERS = {"~": "home", "managed": "managed"}
"""The first parts of a file's name that lead out of the project, as findings also write them."""


@dataclass(frozen=True)
class Supposed:
    """What the reader says that a hook does.

    Attributes:
        event: With `action`, the hook's command, URL or prompt, this names the hook.
        step: The `Row.key` for which it holds. None for all.
        nth: For which of the hook's runs in that row it holds, from 0. None for all.
        code: The exit code, or the HTTP status.
    """

    event: str
    action: str
    step: str | None = None
    nth: int | None = None
    ending: Literal["exit", "hang", "unreachable"] = "exit"
    code: int = 0
    stdout: str = ""
    stderr: str = ""


@dataclass(frozen=True)
class Row:
    """What is fired on its own: one step, or a whole conversation."""

    key: str
    steps: list[Step]
    is_conversation: bool = False


@dataclass
class Work:
    """Files, how the runtime is started, and what to fire.

    Attributes:
        files: Texts by path in the project, or under `~/` or `managed/`.
        form: `kind`, and the texts of that kind's fields as they were typed.
        terminal: It starts as a person's terminal session does, and not as a scenario file.
    """

    runtime: str
    files: dict[str, str]
    form: dict[str, str]
    options: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    terminal: bool = True
    supposed: list[Supposed] = field(default_factory=list)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Work":
        return replace(cls(**fields), supposed=[Supposed(**each) for each in fields["supposed"]])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def tree(self, root: Path) -> Tree:
        """Its files in the folders `project`, `home` and `managed` of `root`."""
        folder = (stat.S_IFDIR | 0o755, "")
        tree = {str(root / name): folder for name in ("project", *_FOLDERS.values())}
        for name, text in self.files.items():
            path = _place_of(name)
            for parent in reversed(path.parents[:-1]):
                if tree.setdefault(str(root / parent), folder) != folder:
                    raise WorkbenchError(f"{name}: {parent.name} is a file, and not a folder.")
            if str(root / path) in tree:
                raise WorkbenchError(f"{name}: there is a folder or another file of this name.")
            mode = 0o755 if text.removeprefix("\ufeff").startswith("#!") else 0o644
            content = text.encode(errors="replace").decode("latin-1")
            tree[str(root / path)] = (stat.S_IFREG | mode, content)
        return tree

    def bench_state(self, root: Path) -> BenchState:
        """As on the command line, a home or a managed folder is read only if there is one."""
        home, managed = (root / name if self._has(top) else None for top, name in _FOLDERS.items())
        locations = Locations(root / "project", home, managed, sandbox=False)
        state = new_state(runtimes.get(self.runtime), locations, self.terminal or None)
        state.terminal = self.terminal
        keys = Node({"options": self.options, "env": self.env}, "More options", dict)
        apply_keys(state, keys.fields(), root / "project")
        return state

    def _has(self, top: str) -> bool:
        return any(name.startswith(f"{top}/") for name in self.files)

    def rows(self) -> list[Row]:
        runtime = runtimes.get(self.runtime)
        text = self.form.get("text", "")
        if self.form["kind"] == "commands":
            lines = [line for line in dict.fromkeys(text.split("\n")) if line.strip()]
            if len(lines) > MOST_COMMANDS:
                raise WorkbenchError(f"This page fires at most {MOST_COMMANDS} commands at a time.")
            return [Row(line, [bash(line)]) for line in lines]
        if self.form["kind"] == "conversation":
            steps = [step_from(node, runtime) for node in _read_steps(text).items()]
            return [Row(_key(steps), steps, is_conversation=True)]
        steps = [self._step(runtime)]
        return [Row(_key(steps), steps)]

    def _step(self, runtime: Runtime) -> Step:
        """The form's fields are those of a scenario's step, whose first names its kind."""
        kind = self.form["kind"]
        fields: dict[str, Any] = {kind: self.form.get("text", "")}
        fields |= {key: self.form[key] for key in ("content", "old", "new") if key in self.form}
        if self.form.get("input", "").strip():
            fields["input"] = _read_json(self.form["input"], "Input")
        return step_from(Node(fields, "Fire", dict), runtime)

    def at_home(self, row: Row | None) -> str:
        """The command that does the same in the downloaded project, with every hook run."""
        words = ["workbench", "fire" if row else "check", "--runtime", self.runtime]
        for top, name in _FOLDERS.items():
            if self._has(top):
                words += [f"--{name}", f"../{name}"]
        for name, value in self.options.items():
            words += [
                "--option",
                f"{name}={value if isinstance(value, str) else json.dumps(value)}",
            ]
        if row is None:
            return shlex.join(words)
        for name, value in self.env.items():
            words += ["--env", f"{name}={value}"]
        kind, text = self.form["kind"], self.form.get("text", "")
        if kind == "commands":
            words += ["--bash", row.key]
        elif kind in ("read", "write", "prompt", "tool", "event"):
            words += [f"--{kind}", text]
        else:
            return "workbench run ../scenario.json"
        for key in ("content", "input"):
            if self.form.get(key, "").strip():
                words += [f"--{key}", self.form[key]]
        return shlex.join(words)

    def scenario(self) -> dict[str, Any]:
        """A scenario file, to stand beside the downloaded folders."""
        folders = {name: name for top, name in _FOLDERS.items() if self._has(top)}
        state = self.bench_state(Path("/"))
        paths = {
            name: [f"project/{each}" for each in self.options[name]]
            for name in state.runtime.path_options
            if self.options.get(name)
        }
        return {
            "runtime": self.runtime,
            "project": "project",
            **folders,
            "terminal": self.terminal,
            "options": state.options | paths,
            "env": self.env,
            "steps": [written(step) for row in self.rows() for step in row.steps],
        }


def form_of(*steps: Step) -> dict[str, str]:
    """The simplest form that fires these steps."""
    every = [written(step) for step in steps]
    if all(isinstance(each, str) and each.strip() and "\n" not in each for each in every):
        return {"kind": "commands", "text": "\n".join(map(str, every))}
    if len(every) == 1 and isinstance(fields := every[0], dict):
        (kind, text), *others = fields.items()
        if kind != "batch" and all(key in ("content", "old", "new", "input") for key, _ in others):
            typed = {k: v if isinstance(v, str) else json.dumps(v, indent=2) for k, v in others}
            return {"kind": kind, "text": text, **typed}
    return conversation_form(*steps)


def conversation_form(*steps: Step) -> dict[str, str]:
    lines = [f"- {json.dumps(written(step), ensure_ascii=False)}" for step in steps]
    return {"kind": "conversation", "text": "\n".join(lines)}


def name_of(path: Path, root: Path) -> str:
    """The reverse of `_place_of`."""
    folder, *rest = path.relative_to(root).parts
    tops = [top for top, name in _FOLDERS.items() if name == folder]
    return "/".join([*tops, *rest])


def _place_of(name: str) -> PurePosixPath:
    top, _, rest = name.partition("/")
    parts = name.split("/")
    if "\0" in name or any(
        part in ("", ".", "..") or len(part.encode(errors="replace")) > 255 for part in parts
    ):
        raise WorkbenchError(
            f"{name!r} cannot be a file's name. Give a path inside the project, such as "
            ".claude/settings.json, or one that starts with ~/ or managed/."
        )
    if top in _FOLDERS and rest:
        return PurePosixPath(_FOLDERS[top], rest)
    return PurePosixPath("project", name)


def _read_steps(text: str, label: str = "Steps") -> Node:
    if text.lstrip().startswith("["):
        return Node(_read_json(text, label), label, dict)
    from workbench.formats.yaml_text import read_yaml  # slow to import

    value, lines = read_yaml(text, label)
    return Node(value, label, lambda: lines)


def _read_json(text: str, label: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{label}: is not valid JSON: {error}.") from None


def _key(steps: list[Step]) -> str:
    return json.dumps([written(step) for step in steps], ensure_ascii=False, default=str)
