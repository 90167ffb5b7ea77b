"""The rules, by topic. A topic's file holds its codes, and every rule that makes one of them.

To add a rule, write a function that yields findings in the file of its code, under the decorator
below for what it needs to see. For a new code, put a `Code` at the top of the file; the reference
page and a test of its example and its fix are made from that. A new file is listed in `TOPICS`.

Topics do not import each other. What two of them share lies in the package above.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.crashes import Crash
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.outcomes import Outcome

if TYPE_CHECKING:  # only `check` loads it
    from workbench.engine.rules.trials import Trials

_Rule = TypeVar("_Rule")


class _Kind(list[_Rule]):
    """The rules that are given the same things. As a decorator, it adds one."""

    def __call__(self, rule: _Rule) -> _Rule:
        self.append(rule)
        return rule


# Without a run, so `check` shows these too.

for_policy: "_Kind[Callable[[LoadedPolicy, Watch], Iterator[Finding]]]" = _Kind()
"""Once for the whole policy."""

for_hook: "_Kind[Callable[[HookContext], Iterator[Finding]]]" = _Kind()
"""For each hook, from its entry in the settings."""

for_command: "_Kind[Callable[[HookContext], Iterator[Finding]]]" = _Kind()
"""For each command hook, from its code."""

for_answer: "_Kind[Callable[[Outcome], Iterator[Finding]]]" = _Kind()
"""For each ending in a hook's code whose meaning is evident, and for each answer in a run."""

for_trials: "_Kind[Callable[[Trials], Iterator[Finding]]]" = _Kind()
"""Once, with each permission rule tried on calls of its own. That takes time, so no fire does."""

# After a run. These and the answer rules are on the path of every fire, so keep them quick.

for_crash: "_Kind[Callable[[Crash], Iterator[Finding]]]" = _Kind()
"""For each hook that broke, and for each command that failed in a script that went on."""

for_run: "_Kind[Callable[[HookContext, HookRun, Trace], Iterator[Finding]]]" = _Kind()
"""For each run of a hook that has a result."""

for_stops: "_Kind[Callable[[HookContext, list[HookRun]], Iterator[Finding]]]" = _Kind()
"""For each hook that can block a stop, with all of its runs in order."""

TOPICS = (
    "settings",
    "matchers",
    "filters",
    "timeouts",
    "starting",
    "portability",
    "variables",
    "fields",
    "inputs",
    "unread_input",
    "doubles",
    "recursion",
    "blocking",
    "output",
    "messages",
    "exit_codes",
    "unfinished",
    "stop_loops",
    "permissions",
    "command_rules",
    "allow_rules",
    "unread",
)
"""Rules of one kind apply in this order. `porting` has none of these kinds: `port` calls it."""

for _topic in TOPICS:
    import_module(f"{__name__}.{_topic}")
