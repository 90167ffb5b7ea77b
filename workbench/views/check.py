"""A check: its findings, what runs by itself at the start, and every hook and rule with its layer."""

from collections import Counter

from workbench.analysis.check import Check
from workbench.engine.settings import Hook, Rule
from workbench.views import plain

AT_START = "Runs by itself when a session starts"


def text(check: Check) -> str:
    hooks = [
        (hook.layer, hook.event, hook.matcher or "*", _place(hook), _state(hook) + command(hook))
        for hook in check.hooks
    ]
    rules = [
        (rule.layer, rule.behavior, _place(rule), _state(rule) + rule.text) for rule in check.rules
    ]
    starting = (
        plain.wrap(f"{hook.where}: {command(hook)}", "  ", "    ") for hook in check.at_start
    )
    return plain.paragraphs(
        f"{check.about.title}: {contents(check)}; {tally(check)}. Nothing was run.",
        _titled("Hooks", plain.columns(hooks, "  ", 44)),
        _titled("Rules", plain.columns(rules, "  ", 44)),
        _titled(AT_START, "\n".join(starting)),
        *map(plain.finding, check.findings),
        plain.wrap(check.about.trust) if check.hooks else "",
    )


def html(check: Check) -> str:
    from workbench.views.kit import render

    words = {"contents": contents(check), "tally": tally(check), "at_start": AT_START}
    return render("check.html", check=check, command=command, **words)


def contents(check: Check) -> str:
    return f"{plain.count(len(check.hooks), 'hook')}, {plain.count(len(check.rules), 'rule')}"


def tally(check: Check) -> str:
    counts = Counter(finding.severity for finding in check.findings)
    return (
        ", ".join(plain.count(number, severity) for severity, number in counts.items())
        or "no findings"
    )


def command(hook: Hook) -> str:
    """All that it runs, with its arguments and its filter."""
    arguments = hook.fields.get("args")
    words = " ".join([hook.action, *map(str, arguments if isinstance(arguments, list) else ())])
    words = words if hook.type == "command" else f"{hook.type}: {words}"
    return f"(if {hook.fields['if']}) {words}" if hook.fields.get("if") else words


def _place(item: Hook | Rule) -> str:
    """Of a long place, the end, which has the line."""
    where = str(item.where)
    return where if len(where) <= 44 else "..." + where[-41:]


def _state(item: Hook | Rule) -> str:
    return (
        "(not loaded) "
        if item.unloaded
        else ""
        if getattr(item, "enabled", True)
        else "(switched off) "
    )


def _titled(title: str, body: str) -> str:
    return f"{title}:\n{body}" if body else ""
