"""The forms that need no script: a pack's rule, a pack's settings, and allowed commands."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from workbench import packs
from workbench.errors import WorkbenchError
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import label_of, text_of, value_of
from workbench.notebook.ui import allowed_commands, forms, pack_rules
from workbench.notebook.ui.components import (
    EditorPanel,
    accordion,
    column,
    field,
    hint,
    html_box,
    render,
    sentence,
    text_area,
)
from workbench.notebook.ui.pack_rules import FILES, KINDS, Rule, RuleKind
from workbench.notebook.ui.state import ScreenState


class RuleEditor(EditorPanel):
    """What, block or ask, and the reason. `is_new` is False for a rule that the pack has."""

    def __init__(
        self, state: ScreenState, kind: RuleKind, rule: Rule, is_new: bool, done: Callable[[], None]
    ) -> None:
        super().__init__(state, done)
        self.kind = kind
        self.replacing = None if is_new else rule
        self.what = text_area("\n".join(rule[kind.key]), description=kind.label, rows=3)
        self.decision = w.Dropdown(
            options=[("Block it", "block"), ("Ask me first", "ask")],
            value=rule.get("decision") or "block",
            description="Then",
        )
        self.reason = w.Text(
            rule.get("reason") or "",
            description="Reason",
            placeholder="Why, for the model or the user; optional",
            continuous_update=False,
        )
        self.allow_read = w.Checkbox(bool(rule.get("allow_read")), description="Allow reading")
        fields = [self.what, hint(kind.help), self.decision]
        if "ask" not in self.workspace.runtime.moments["before_tool"].says:
            fields.append(hint(f"{self.workspace.runtime.title} cannot ask here, so ask blocks."))
        fields.append(self.on_enter(self.reason, self.save))
        if kind is FILES:
            fields.append(self.allow_read)
        self.children = [*self.header(kind.title), *fields, *_folds(self, kind.pack)]

    def save(self) -> None:
        what = _lines(self.what.value)
        if not what:
            raise WorkbenchError(f"{self.kind.label} is empty. {self.kind.help}")
        rule: Rule = {self.kind.key: what, "decision": self.decision.value}
        if self.reason.value.strip():
            rule["reason"] = self.reason.value.strip()
        if self.allow_read.value:
            rule["allow_read"] = True
        pack_rules.save(self.workspace, self.kind, rule, self.replacing)
        self.done()


class AllowEditor(EditorPanel):
    """The commands that run with no prompt. `replacing` names the hook that is edited, if any."""

    def __init__(
        self, state: ScreenState, form: forms.Form, replacing: str | None, done: Callable[[], None]
    ) -> None:
        super().__init__(state, done)
        self.form = form
        self.replacing = replacing
        commands = allowed_commands.commands_in(self.workspace.runtime, form)
        self.what = text_area("\n".join(commands), description="Commands", rows=3)
        self.children = [
            *self.header(allowed_commands.TITLE),
            self.what,
            hint("One a line. Only that exact command is allowed, with no further words."),
        ]

    def save(self) -> None:
        commands = _lines(self.what.value)
        if not commands:
            raise WorkbenchError("Commands is empty. Write one a line, such as `npm test`.")
        event = self.workspace.runtime.event(self.form.event)
        texts = {**self.form.texts, "command": allowed_commands.script_for(event, commands)}
        forms.save(self.workspace, self.form._replace(texts=texts), self.replacing)
        self.done()


class PackEditor(EditorPanel):
    """A pack's settings. One that is left empty keeps its default."""

    def __init__(self, state: ScreenState, name: str, done: Callable[[], None]) -> None:
        super().__init__(state, done)
        self.name = name
        pack = packs.PACKS[name]
        self.specs = dict(pack.settings)
        if name in KINDS:
            del self.specs["rules"]  # each has a row and a form of its own
        given = packs.settings_of(self.workspace, name) or {}
        self.inputs = {key: _input(key, spec, given.get(key)) for key, spec in self.specs.items()}
        fields = [column(self.inputs[key], hint(spec.meaning)) for key, spec in self.specs.items()]
        self.children = [
            *self.header(name, can_save=bool(fields)),
            html_box(sentence(pack.purpose)),
            column(*fields).add_class("wbw-stacked"),
            *_folds(self, name),
        ]

    def save(self) -> None:
        given = packs.settings_of(self.workspace, self.name) or {}
        settings = {key: value for key, value in given.items() if key not in self.specs}
        for key, spec in self.specs.items():
            text = self.inputs[key].value
            if text.strip():
                settings[key] = _lines(text) if _is_list(spec) else value_of(key, text, spec)
        self.state.use_pack(self.name, settings)
        self.done()


def _is_list(spec: FieldSpec) -> bool:
    return spec.kind is list and spec.items is str


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _input(key: str, spec: FieldSpec, value: Any) -> w.Widget:
    label = label_of(key)
    if _is_list(spec):
        placeholder = "One a line"
        if spec.default:
            placeholder += f"; default: {', '.join(spec.default)}"
        text = "\n".join(value or ())
        return text_area(text, description=label, placeholder=placeholder, rows=2)
    if spec.kind in (list, dict):
        placeholder = f"JSON; default: {text_of(spec.default)}"
        return text_area(text_of(value), description=label, placeholder=placeholder, rows=5)
    return field(key, spec, text_of(value), label)


def _folds(editor: EditorPanel, name: str) -> list[w.Widget]:
    """What the pack cannot see, and its script. The modules that this imports are left out."""
    pack = packs.PACKS[name]
    drafts, _ = packs.drafts_for(editor.workspace.runtime, pack, {})
    script = f"{name.replace('-', '_')}.py"
    files = {path: text for path, text in drafts[0].files.items() if path.endswith(f"/{script}")}
    return [
        accordion("What it cannot see", html_box(sentence(pack.blind))),
        accordion("The script", html_box(render("files", files=files))),
    ]
