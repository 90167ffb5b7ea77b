"""Weighs a call's needs, the hooks' decision and the session's mode, and gives the ruling."""

from typing import Any

from workbench.engine.answers import Caveat, Decider, Ruling, Verdict
from workbench.engine.settings import Rule, Source
from workbench.formats.json_text import Pointer
from workbench.runtimes.claude_code.permissions import bash, paths, updates
from workbench.runtimes.claude_code.permissions.policy import (
    PROMPT,
    Level,
    Need,
    Policy,
    by_rule,
    highest,
)
from workbench.runtimes.claude_code.permissions.syntax import (
    EDITORS,
    READERS,
    form_of,
    names_tool,
    parameter_fits,
    subject_fits,
)

_UNASKED = """Agent TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop ToolSearch LSP Skill
    EnterPlanMode EnterWorktree ExitWorktree CronCreate CronDelete CronList ScheduleWakeup SendMessage
    ListMcpResourcesTool ReadMcpResourceTool"""
_CONCURRENT = (
    "Read Glob Grep Agent WebFetch WebSearch ToolSearch LSP TaskGet TaskList TaskOutput CronList"
)
_DIALOGS = ("AskUserQuestion", "ExitPlanMode")
_AUTO = Caveat(
    "documented", "In auto mode a model answers in the user's place; its answer cannot be foreseen."
)


class Permissions(Policy):
    """The permissions of one session."""

    def refuse(self, tool: str, input: dict[str, Any]) -> Ruling | None:
        """The block that comes before any hook: of a removed tool, or of a file under a deny rule."""
        if removal := next((rule for rule in self._general(tool) if rule.behavior == "deny"), None):
            need = by_rule(removal, f"all of {tool}, so the model does not have that tool")
            text = f"Error: No such tool available: {tool}"
        elif tool in ("Read", "Write", "Edit") and self.rules:
            need = self.access(paths.path_in(input, self.cwd, self.home), tool != "Read")
            text = "File is in a directory that is denied by your permission settings."
        else:
            return None
        if need.level != Level.DENIED:
            return None
        ruling = self._ruling("block", need, tool, input)
        return ruling._replace(model_text=f"<tool_use_error>{text}</tool_use_error>")

    def decide(self, tool: str, input: dict[str, Any], hook: Ruling | None) -> Ruling:
        """Run, ask or block. `hook` is the hooks' allow or ask, and is returned where it stands."""
        need = self._need(tool, input)
        if need.level == Level.DENIED:
            return self._ruling("block", need, tool, input)
        bypass = self.mode == "bypassPermissions"
        insists = need.level >= (Level.CRITICAL if bypass else Level.PLANNING)
        waved_through = bypass and need.level == Level.PROTECTED  # even past a hook's ask
        if (
            hook
            and not waved_through
            and (not insists or (hook.verdict == "ask" and self.mode != "dontAsk"))
        ):
            return hook
        if need.level <= Level.ALLOWED:
            return self._ruling("allow", need, tool, input)
        by_mode = need._replace(by=Decider("mode", self.mode))
        if bypass and not insists:
            what = (
                "even a write to a protected path"
                if waved_through
                else "whatever no rule objects to"
            )
            why = f"bypassPermissions mode runs {what}, unasked"
            return self._ruling("allow", by_mode._replace(why=why), tool, input)
        if self.mode == "dontAsk":
            why = f"dontAsk mode blocks what it would have to ask about: {need.why}"
            return self._ruling("block", by_mode._replace(why=why), tool, input)
        if self.mode == "auto" and need.level < Level.ASK_RULE:
            need = by_mode._replace(caveats=(*need.caveats, _AUTO))
        despite = ", although a hook allowed the call" if hook else ""
        return self._ruling(
            "ask", need._replace(why=f"the user is asked{despite}: {need.why}"), tool, input
        )

    def matching(self, tool: str, input: dict[str, Any]) -> list[Rule]:
        """Every rule that matches a call: deny rules first, then ask, then allow."""
        if not self.rules:
            return []
        found = self._general(tool) + self._by_content(tool, input)
        if tool == "Bash":
            found += bash.rules_for(self, str(input.get("command", "")))
        elif tool in READERS + EDITORS:
            found += self.path_rules(paths.path_in(input, self.cwd, self.home), tool in EDITORS)
        return sorted(
            dict.fromkeys(found), key=lambda rule: ("deny", "ask", "allow").index(rule.behavior)
        )

    def update(self, entries: list[Any], source: Source, pointer: Pointer) -> None:
        """Apply the `updatedPermissions` of the hook at `pointer`."""
        for entry in entries:
            updates.apply(self, entry, source, pointer)

    def suggestions(self, tool: str, input: dict[str, Any]) -> list[dict[str, Any]]:
        """The updates that a prompt offers, so as not to be asked again."""
        if self._need(tool, input).level not in (Level.PROMPT, Level.PLANNING):
            return []
        return updates.suggested(self, tool, input)

    def read_only(self, tool: str, input: dict[str, Any]) -> bool:
        """Whether a call may overlap with others of its batch."""
        if tool == "Bash":
            return bash.only_reads(str(input.get("command", "")))
        return tool in _CONCURRENT.split()

    def follow(self, command: str) -> None:
        """Move to where a command that ran leaves the shell."""
        if "cd" in command:
            self.cwd = bash.folder_after(self, command)

    def _general(self, tool: str) -> list[Rule]:
        """The rules about every call of a tool."""
        forms = ((rule, form_of(rule.text)) for rule in self.rules)
        return [
            rule
            for rule, form in forms
            if form.content is None and names_tool(form.tool, tool, globs=rule.behavior != "allow")
        ]

    def _by_content(self, tool: str, input: dict[str, Any]) -> list[Rule]:
        return [
            rule
            for rule, content in self.patterns(tool)
            if subject_fits(content, tool, input)
            or (rule.behavior != "allow" and parameter_fits(content, input))
        ]

    def _need(self, tool: str, input: dict[str, Any]) -> Need:
        rules = self._general(tool) + self._by_content(tool, input)
        allowing = next((rule for rule in rules if rule.behavior == "allow"), None)
        needs = [by_rule(rule, f"this {tool} call") for rule in rules if rule.behavior != "allow"]
        need = highest([*needs, self._own_need(tool, input, allowing)])
        if self.mode != "plan" or need.level > Level.PROMPT:
            return need
        if tool in EDITORS or (need.level == Level.PROMPT and not self.read_only(tool, input)):
            why = "plan mode lets nothing be changed unasked"
            return Need(Level.PLANNING, Decider("mode", "plan"), why, need.caveats)
        return need

    def _own_need(self, tool: str, input: dict[str, Any], allowing: Rule | None) -> Need:
        if tool == "Bash":
            return bash.need_of(self, str(input.get("command", "")), allowing)
        if tool in READERS + EDITORS:
            return self.access(paths.path_in(input, self.cwd, self.home), tool in EDITORS, allowing)
        if tool in _DIALOGS:
            caveat = Caveat("documented", f"{tool} always needs the user's answer.")
            return Need(
                Level.CRITICAL, PROMPT, f"{tool} is itself a question to the user", (caveat,)
            )
        if allowing:
            return by_rule(allowing, f"this {tool} call")
        if tool in _UNASKED.split():
            return Need(
                Level.FREE,
                Decider("default", "no permission needed"),
                f"{tool} needs no permission",
            )
        return Need(Level.PROMPT, PROMPT, f"no rule allows this {tool} call")

    def _ruling(self, verdict: Verdict, need: Need, tool: str, input: dict[str, Any]) -> Ruling:
        why = (
            need.why
            if need.by.kind == "mode" and need.why.startswith(self.mode)
            else _capital(need.why)
        )
        text = _denial(need, tool, input) if verdict == "block" else ""
        return Ruling(
            verdict, need.by, f"{why}.", text, tuple(self.matching(tool, input)), need.caveats
        )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _denial(need: Need, tool: str, input: dict[str, Any]) -> str:
    if need.by.kind == "mode":
        return f"Permission to use {tool} has been denied because Claude Code is running in don't ask mode."
    command = f" with command {input.get('command')}" if tool == "Bash" else ""
    return f"Permission to use {tool}{command} has been denied."
