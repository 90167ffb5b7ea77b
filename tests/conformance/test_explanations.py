"""The explanation of a verdict on every runtime: each hook's fate, who decided, and the findings.

Cases compare outcomes alone, since a real runtime does not say why. The tables here follow from
the rules in `sheets/`.
"""

import json
import re
import shlex
from pathlib import Path

import pytest

from workbench import Workbench, runtimes

SOURCE = Path(runtimes.__file__).parent
CASES = Path(__file__).with_name("cases")
BEFORE_TOOL = {
    "claude-code": ("PreToolUse", "Bash"),
    "ax-code": ("PreToolUse", "bash"),
    "codex": ("PreToolUse", "Bash"),
    "gemini-cli": ("BeforeTool", "run_shell_command"),
    "gemini-api": ("pre_tool_execution", "code_execution"),
    "copilot-cli": ("preToolUse", "bash"),
    "cursor": ("preToolUse", "Shell"),
    "strands": ("BeforeToolCallEvent", "shell"),
}


def saying(runtime, intent):
    """A command line that gives this answer in the runtime's own form."""
    reply = runtimes.get(runtime).moments["before_tool"].says[intent]
    stdout = json.dumps(reply.stdout) if reply.stdout else ""
    return (
        f"{{ cat >/dev/null; printf %s {shlex.quote(stdout)}; "
        f"printf %s {shlex.quote(reply.stderr)} >&2; exit {reply.exit_code}; }}"
    )


def explain(runtime, hooks, *, off=None, deny=()):
    """Fire one command at these hooks. Returns the verdict, decider, fates and findings."""
    event, tool = BEFORE_TOOL[runtime]
    fields = runtimes.get(runtime).reply_fields
    with Workbench(runtime) as bench:
        for name, command in hooks.items():
            matcher = tool.swapcase() if name == "wrong-case" else tool
            bench.add(event, command, matcher=matcher, name=name, **fields)
        if off:
            bench.disable(off)
        if deny:
            bench.permit(deny=deny)
        trace = bench.fire("ls")
    fates = {run.name: run.fate for run in trace.hooks}
    codes = {(each.hook, each.code) for each in trace.findings if each.severity != "note"}
    return trace.verdict, trace.decided_by.name, fates, codes


def test_every_runtime_is_covered():
    assert set(BEFORE_TOOL) == set(runtimes.NAMES)


@pytest.mark.parametrize("runtime", BEFORE_TOOL)
def test_a_guard_among_hooks_that_do_nothing(runtime):
    block = saying(runtime, "block")
    hooks = {
        "off": f"{block} # off",
        "wrong-case": f"{block} # wrong case",
        "silent": "cat >/dev/null",
        "guard": block,
    }
    verdict, decider, fates, codes = explain(runtime, hooks, off="off")
    assert (verdict, decider) == ("block", "guard")
    assert fates == {
        "off": "switched off",
        "wrong-case": "not selected",
        "silent": "no objection",
        "guard": "decided",
    }
    assert codes == {("wrong-case", "matcher-never-matches")}


EXIT_1 = "{ cat >/dev/null; echo 'Blocked by policy' >&2; exit 1; }"
FAILS_OPEN = ("allow", "failed", {"exit-code-does-not-block"})


@pytest.mark.parametrize(
    ("runtime", "expected"),
    [
        ("claude-code", FAILS_OPEN),
        ("ax-code", FAILS_OPEN),
        ("codex", FAILS_OPEN),
        ("gemini-cli", FAILS_OPEN),
        ("gemini-api", FAILS_OPEN),
        ("cursor", FAILS_OPEN),
        ("copilot-cli", ("block", "decided", {"model-never-sees"})),
        ("strands", ("block", "decided", set())),
    ],
)
def test_a_guard_that_exits_1(runtime, expected):
    verdict, decider, fates, codes = explain(runtime, {"guard": EXIT_1})
    assert (verdict, fates["guard"], {code for _, code in codes}) == expected
    assert (decider == "guard") == (verdict == "block")


@pytest.mark.parametrize("runtime", BEFORE_TOOL)
def test_a_guard_whose_script_is_missing(runtime):
    verdict, _, fates, codes = explain(runtime, {"guard": "./no-such-guard.sh"})
    if runtime in ("gemini-cli", "copilot-cli", "strands"):  # there exit 127 blocks
        assert (verdict, fates["guard"]) == ("block", "decided")
        assert codes == {("guard", "handler-cannot-start"), ("guard", "accidental-block")}
    else:
        assert (verdict, fates["guard"]) == ("allow", "could not start")
        assert codes == {("guard", "handler-cannot-start")}


@pytest.mark.parametrize(
    ("runtime", "weaker"),
    [
        ("claude-code", "allow"),
        ("ax-code", "allow"),
        ("gemini-cli", "ask"),
        ("copilot-cli", "allow"),
        ("cursor", "allow"),
    ],
)
def test_a_block_outvotes_a_weaker_answer(runtime, weaker):
    hooks = {"weaker": saying(runtime, weaker), "guard": saying(runtime, "block")}
    fates = {"weaker": "outvoted", "guard": "decided"}
    # These two have permission prompts, which an allow for every call would switch off.
    asks_the_user = runtime in ("claude-code", "copilot-cli")
    codes = {("weaker", "allow-skips-prompt")} if asks_the_user else set()
    assert explain(runtime, hooks) == ("block", "guard", fates, codes)


@pytest.mark.parametrize(
    ("runtime", "fates"),
    [
        ("claude-code", ["duplicate", "decided"]),
        ("gemini-cli", ["decided", "duplicate"]),
        ("codex", ["decided", "agreed"]),
        ("gemini-api", ["decided", "agreed"]),
        ("cursor", ["decided", "agreed"]),
        # These run hooks one at a time, and stop at the first block.
        ("ax-code", ["decided", "not selected"]),
        ("copilot-cli", ["decided", "not selected"]),
        ("strands", ["decided", "not selected"]),
    ],
)
def test_the_same_guard_twice(runtime, fates):
    block = saying(runtime, "block")
    _, decider, got, _ = explain(runtime, {"first": block, "second": block})
    assert list(got.values()) == fates
    assert got[decider] == "decided"


def test_a_deny_rule_overrules_a_hook():
    hooks = {"approver": saying("claude-code", "allow")}
    verdict, decider, fates, _ = explain("claude-code", hooks, deny=["Bash(ls)"])
    assert (verdict, decider, fates) == ("block", "deny Bash(ls)", {"approver": "outvoted"})


def test_each_case_that_the_source_names_exists():
    named = [
        (runtime, case)
        for runtime in runtimes.NAMES
        for path in (SOURCE / runtime.replace("-", "_")).rglob("*.py")
        for case in re.findall(r"Case: ([\w-]+/[\w-]+)", path.read_text())
    ]
    assert {runtime for runtime, _ in named} == set(runtimes.NAMES)
    assert [pair for pair in named if not (CASES / pair[0] / f"{pair[1]}.json").exists()] == []
