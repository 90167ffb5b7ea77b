"""A check: its findings, what runs when a session starts, and every hook and rule."""

from collections import Counter

from workbench.analysis.check import Check
from workbench.engine.naming import name_for
from workbench.engine.settings import Hook, Rule
from workbench.views import plain

AT_START = "Runs by itself when a session starts"
_COLUMN_WIDTH = 44


def text(check: Check) -> str:
    rules = [
        (rule.layer, rule.behavior, _place(rule), _state(rule) + rule.text) for rule in check.rules
    ]
    starting = (
        plain.wrap(f"{hook.where}: {command(hook)}", "  ", "    ") for hook in check.at_start
    )
    return plain.paragraphs(
        f"{check.about.title}: {contents(check)}; {tally(check)}. Nothing was run.\n"
        f"{start_mode(check)}".rstrip(),
        *plain.findings(check.findings),
        _titled(AT_START, "\n".join(starting)),
        *(_titled(f"Hooks on {event}", _hooks(hooks)) for event, hooks in by_event(check).items()),
        _titled("Rules", plain.columns(rules, "  ", _COLUMN_WIDTH)),
        plain.wrap(subfolders(check)),
        plain.wrap(check.about.trust) if trust_matters(check) else "",
    )


def _hooks(hooks: list[Hook]) -> str:
    rows = [
        (owner(hook), hook.matcher or "*", waiting(hook), _place(hook), _state(hook) + _runs(hook))
        for hook in hooks
    ]
    return plain.columns(rows, "  ", _COLUMN_WIDTH)


def _runs(hook: Hook) -> str:
    line = command(hook)
    return f"{own_name(hook)}: {line}" if own_name(hook) else line


def by_event(check: Check) -> dict[str, list[Hook]]:
    events: dict[str, list[Hook]] = {}
    for hook in check.hooks:
        events.setdefault(plain.line(hook.event, 60), []).append(hook)
    return events


def owner(hook: Hook) -> str:
    return f"plugin {hook.plugin}" if hook.plugin else hook.layer


def waiting(hook: Hook) -> str:
    """Whether the session waits for it."""
    return "background" if hook.background else "waits"


def own_name(hook: Hook) -> str:
    """Its name, unless that only repeats its command."""
    return "" if hook.name in (name_for(hook.action), hook.type) else hook.name


def subfolders(check: Check) -> str:
    if not check.lost_in_subfolders:
        return ""
    files = ", ".join(check.lost_in_subfolders)
    return (
        f"A session that starts in a subfolder does not read {files}, "
        f"and so loses those hooks and rules. Start {check.about.title} in this folder."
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
