"""A check: its findings, what runs when a session starts, and every hook and rule."""

from collections import Counter

from workbench.analysis.check import Check
from workbench.engine.settings import Hook, Rule
from workbench.views import plain

AT_START = "Runs by itself when a session starts"
_COLUMN_WIDTH = 44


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
        f"{check.about.title}: {contents(check)}; {tally(check)}. Nothing was run.\n"
        f"{start_mode(check)}".rstrip(),
        _titled("Hooks", plain.columns(hooks, "  ", _COLUMN_WIDTH)),
        _titled("Rules", plain.columns(rules, "  ", _COLUMN_WIDTH)),
        _titled(AT_START, "\n".join(starting)),
        *map(plain.finding, check.findings),
        plain.wrap(check.about.trust) if trust_matters(check) else "",
    )


def start_mode(check: Check) -> str:
    return f"A session starts{check.about.in_mode}." if check.mode else ""


def trust_matters(check: Check) -> bool:
    """A hook from disk would run when the folder is opened, or waits for trust."""
    runs_unasked = any(not hook.trusted for hook in check.at_start)
    return runs_unasked or any(hook.needs_trust for hook in check.hooks)


def command(hook: Hook) -> str:
    """All that a hook runs, with its arguments and its filter."""
    words = [hook.action]
    arguments = hook.fields.get("args")
    if isinstance(arguments, list):
        words += map(str, arguments)
    if hook.type != "command":
        words.insert(0, f"{hook.type}:")
    if condition := hook.fields.get("if"):
        words.insert(0, f"(if {condition})")
    return " ".join(words)


def tally(check: Check) -> str:
    if not check.findings:
        return "no findings"
    counts = Counter(finding.severity for finding in check.findings)
    return ", ".join(plain.count(number, severity) for severity, number in counts.items())


def _place(item: Hook | Rule) -> str:
    """Where it is defined. A long path keeps its end, which has the line number."""
    where = str(item.where)
    if len(where) <= _COLUMN_WIDTH:
        return where
    return "..." + where[-(_COLUMN_WIDTH - 3) :]


def _state(item: Hook | Rule) -> str:
    if item.unloaded:
        return "(not loaded) "
    if isinstance(item, Hook) and not item.enabled:
        return "(switched off) "
    return ""


def contents(check: Check) -> str:
    return f"{plain.count(len(check.hooks), 'hook')}, {plain.count(len(check.rules), 'rule')}"


def _titled(title: str, body: str) -> str:
    return f"{title}:\n{body}" if body else ""
