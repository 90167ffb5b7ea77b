"""What a policy would have done to real sessions, which prompts could go, and where time went."""

from typing import NamedTuple

from workbench.analysis.replay import Replay, Replayed
from workbench.analysis.replay.prompts import PromptGroup
from workbench.analysis.replay.suggestions import Merge
from workbench.analysis.replay.waiting import Cost, Wait
from workbench.limits import first_few
from workbench.views import plain, summary

MOST_ROWS = 100
MOST_GROUPS = 12
_MOST_ROWS_IN_TEXT = 20
_MOST_HOOKS = 15
_MOST_DAMAGE = 10
_MOST_SKIPPED_TOOLS = 20
_MOST_REPLACED = 3


class Bar(NamedTuple):
    """A row of the chart. `solid` is the part of its `seconds` that no other row overlaps."""

    name: str
    note: str
    seconds: float
    solid: float
    detail: str


class Chart(NamedTuple):
    title: str
    bars: list[Bar]
    caption: str = ""
    tone: str = "info"

    def percent(self, seconds: float, whole: float) -> str:
        """Of the width, which stands for the whole wait, or for a bar that is longer."""
        widest = max(whole, *(bar.seconds for bar in self.bars))
        return f"{100 * seconds / widest:.1f}%" if widest else "0%"


def text(result: Replay) -> str:
    return plain.paragraphs(
        f"REPLAYED  {headline(result)}\n{plain.wrap(tally(result), '  ')}",
        "\n".join(map(_row_text, result.rows[:_MOST_ROWS_IN_TEXT])),
        more(result, _MOST_ROWS_IN_TEXT),
        _prompts_text(result),
        _suggestions_text(result),
        _merges_text(result),
        waiting_title(result),
        *map(_chart_text, charts(result)),
        "\n".join(map(plain.wrap, notes(result))),
    )


def headline(result: Replay) -> str:
    calls = plain.count(result.total, "call")
    return f"{calls} from {plain.count(result.sessions, 'session')} on {result.about.label}"


def _row_text(row: Replayed) -> str:
    why = plain.wrap(f"{row.where}: {row.why}", "      ")
    return f"  {row.got}  {plain.line(row.call, 90)}\n{why}"


def tally(result: Replay) -> str:
    counts = {"block": 0, "ask": 0} | result.counts
    listed = ", ".join(f"{count:,} {got}" for got, count in counts.items())
    return f"{listed}. {summary.left_to_classifier(result.classified)}".rstrip()


def more(result: Replay, shown: int = MOST_ROWS) -> str:
    left_out = len(result.rows[shown:]) + result.left_out
    return (
        f"And {plain.count(left_out, 'more call')} that would have been stopped."
        if left_out
        else ""
    )


# Prompts, and the rules that would spare them


def prompts_title(result: Replay) -> str:
    total = sum(group.count for group in result.prompts)
    whom = "you"
    if result.classified:
        whom = "the classifier" if result.classified == total else "you or the classifier"
    return f"{plain.count(total, 'call')} left to {whom}"


def remark(group: PromptGroup) -> str:
    """What becomes of a group's prompts."""
    counted = (
        (group.saved, "saved by a rule below"),
        (group.chosen, "asked by a hook or a rule"),
        (group.refused, "refused"),
    )
    return ", ".join(f"{count:,} {what}" for count, what in counted if count)


def more_groups(result: Replay) -> str:
    rest = result.prompts[MOST_GROUPS:]
    if not rest:
        return ""
    calls = plain.count(sum(group.count for group in rest), "call")
    return f"And {calls} in {plain.count(len(rest), 'smaller group')}."


def suggestions_title(result: Replay) -> str:
    saves = sum(group.saved for group in result.prompts)
    return f"{plain.count(len(result.suggestions), 'allow rule')} would save {saves:,} of them"


def advice_note(result: Replay) -> str:
    if result.no_advice or not result.prompts:
        return result.no_advice
    if not result.suggestions:
        return "No allow rule that is known to be harmless would save more than one of them."
    guarded = f", or that {' or '.join(result.suites)} guards" if result.suites else ""
    return f"Each was tried on these calls. None covers a call that was refused{guarded}."


def replaced(merge: Merge) -> str:
    rules = [f"`{plain.line(rule, 60)}`" for rule in merge.replaces]
    return f"Replaces {first_few(rules, _MOST_REPLACED)} ({merge.where})."


def _prompts_text(result: Replay) -> str:
    if not result.prompts:
        return ""
    groups = result.prompts[:MOST_GROUPS]
    rows = plain.columns((group.name, remark(group)) for group in groups).split("\n")
    counted = [f"{group.count:>5,}  {row}" for group, row in zip(groups, rows, strict=True)]
    lines = [f"{prompts_title(result)}:", *counted, more_groups(result)]
    return "\n".join(filter(None, lines))


def _suggestions_text(result: Replay) -> str:
    lines = [f"{suggestions_title(result)}:"] if result.suggestions else []
    for suggestion in result.suggestions:
        lines.append(f"{suggestion.saves:>5,}  {plain.visible(suggestion.rule)}")
        lines.append(plain.wrap(suggestion.allows, " " * 9))
    return "\n".join(filter(None, [*lines, plain.wrap(advice_note(result))]))


def _merges_text(result: Replay) -> str:
    lines = ["Exact rules that one rule could replace:"] if result.merges else []
    for merge in result.merges:
        lines.append(f"{len(merge.replaces):>5,}  {plain.visible(merge.rule)}")
        lines.append(plain.wrap(f"{replaced(merge)} {merge.allows}", " " * 9))
    return "\n".join(lines)


# Time


def waiting_title(result: Replay) -> str:
    waiting = result.waiting
    if not waiting.events:
        return "No hook kept a session waiting." if result.costs else ""
    who = "The session" if result.sessions == 1 else f"The {result.sessions:,} sessions"
    return f"{who} waited {plain.seconds(waiting.seconds)} for hooks."


def charts(result: Replay) -> list[Chart]:
    waiting = result.waiting
    hooks = [cost for cost in waiting.hooks if cost.runs]
    # A hook that failed is shown however quick it was.
    shown = hooks[:_MOST_HOOKS] + [cost for cost in hooks[_MOST_HOOKS:] if _trouble(cost)]
    caption = []
    if any(cost.added < cost.seconds - 0.001 for cost in shown):
        caption.append("Hooks of one event run side by side: removing one saves only what it adds.")
    if quicker := len(hooks) - len(shown):
        caption.append(f"Not shown: {plain.count(quicker, 'quicker hook')}.")
    background = [_hook_bar(cost) for cost in waiting.background if cost.runs]
    found = [
        Chart("By event", list(map(_wait_bar, waiting.events))),
        Chart("By hook", list(map(_hook_bar, shown)), " ".join(caption)),
        Chart("By plugin", list(map(_wait_bar, waiting.plugins))),
        Chart("In the background, with no wait", background, tone="quiet"),
    ]
    return [chart for chart in found if chart.bars]


def _wait_bar(wait: Wait) -> Bar:
    detail = f"{plain.count(wait.times, 'wait')} of {plain.seconds(wait.mean)}"
    return Bar(wait.name, "", wait.seconds, wait.seconds, detail)


def _hook_bar(cost: Cost) -> Bar:
    details = [f"{plain.count(cost.runs, 'run')} of {plain.seconds(cost.mean)}"]
    if cost.longest > max(2 * cost.mean, 0.1):
        details.append(f"longest {plain.seconds(cost.longest)}")
    solid = cost.seconds if cost.background else cost.added
    if solid < cost.seconds - 0.001:
        details.append(f"adds {plain.seconds(solid) if solid else 'nothing'}")
    note = ", ".join(filter(None, (cost.event, cost.plugin)))
    return Bar(cost.name, note, cost.seconds, solid, ", ".join(details + _trouble(cost)))


def _trouble(cost: Cost) -> list[str]:
    counted = (
        (cost.failures, "failed"),
        (cost.held, "held by the sandbox"),
        (cost.unfinished, "cut short"),
    )
    return [f"{count:,} {what}" for count, what in counted if count]


def _chart_text(chart: Chart) -> str:
    rows = [
        (
            plain.seconds(bar.seconds),
            plain.line(bar.name, 36) + (f" ({bar.note})" if bar.note else ""),
            bar.detail,
        )
        for bar in chart.bars
    ]
    lines = [
        f"  {chart.title}:",
        plain.columns(rows, "    ", 80),
        plain.wrap(chart.caption, "    "),
    ]
    return "\n".join(filter(None, lines))


def notes(result: Replay) -> list[str]:
    lines = []
    if idle := [cost.name for cost in result.costs.values() if not cost.runs]:
        lines.append(f"Hooks that never ran: {first_few(idle, _MOST_HOOKS)}.")
    if result.skipped:
        commonest = result.skipped.most_common(_MOST_SKIPPED_TOOLS)
        tools = ", ".join(f"{name} ({count:,})" for name, count in commonest)
        runtime = result.about.title
        lines.append(f"Left out, since {runtime} has no such tool or takes no such input: {tools}.")
    if result.damaged:
        heading = plain.count(result.damaged, "damaged line")
        if result.damaged > _MOST_DAMAGE:
            heading += f", the first {_MOST_DAMAGE}"
        lines.append(f"{heading}:")
        lines += map(str, result.damage[:_MOST_DAMAGE])
    return lines
