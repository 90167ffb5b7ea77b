"""Seeded properties: no settings or hook output crash the engine, and a denial only blocks more."""

import copy
import json
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workbench import Workbench, WorkbenchError, bash, event, prompt, read, runtimes, say, write
from workbench.analysis.call_runner import CallRunner
from workbench.engine.jobs import Result
from workbench.workspace.drafts import document_of

every_runtime = pytest.mark.parametrize(
    "runtime", runtimes.every(), ids=lambda runtime: runtime.name
)
STEPS = [
    bash("git push -f").given(answer="allow"),
    write("a").given(answer="allow"),
    prompt("go"),
    say("done"),
]
ODD = [
    "",
    "*",
    "(",
    "[",
    "\0",
    "\ud800",
    "\n",
    "${",
    "allow",
    "deny",
    "block",
    "ask",
    "Bash(",
    -1,
    0,
    0.5,
    1e308,
    10**400,
]


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def json_values(words):
    """Any JSON value, drawn towards the words that the runtime knows."""
    word = st.sampled_from(sorted(words))
    leaves = st.one_of(
        st.sampled_from([None, True, False, [], {}, *ODD]), word, st.text(max_size=5)
    )
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(word, inner, max_size=3),
        max_leaves=4,
    )


def places(value, path=()):
    yield path
    members = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, member in members:
        yield from places(member, (*path, key))


def words_in(*values):
    return {
        key for value in values for path in places(value) for key in path if isinstance(key, str)
    }


@st.composite
def spoilt(draw, document, words):
    """A valid document, with a few values replaced or added."""
    holder = {"document": copy.deepcopy(document)}
    for _ in range(draw(st.integers(0, 2))):
        *path, key = draw(st.sampled_from([*places(holder)][:0:-1]))
        parent = reduce(getitem, path, holder)
        if path and isinstance(parent, dict) and draw(st.booleans()):
            key = draw(st.sampled_from(sorted(words)))
        parent[key] = copy.deepcopy(draw(json_values(words)))
    return holder["document"]


def fire_and_show(bench, step, result):
    """Every hook gives `result`; nothing is started."""
    trace = CallRunner(bench._workspace).call(step, intercept=lambda job, carry_out: result).trace
    assert trace.verdict in ("allow", "ask", "block", "defer")
    assert str(trace).encode() and trace._repr_html_().encode() and json.dumps(trace.to_dict())


@every_runtime
def test_no_settings_value_crashes_the_engine(runtime, tmp_path):
    handler = {"type": "command", "command": "true"}
    specs = [
        runtime.moments[moment]
        for moment in ("before_tool", "after_tool", "stop")
        if moment in runtime.moments
    ]
    document, _ = document_of(
        runtime, [runtime.entry(s.name, ".*" if s.on_tools else None, handler) for s in specs]
    )
    words = words_in(document, *map(dict, runtime.handlers.values())) | {
        *runtime.handlers,
        "permissions",
        "deny",
        "env",
    }
    file = tmp_path / next(iter(runtime.layers.values())).file
    file.parent.mkdir(parents=True, exist_ok=True)

    @seeded(25)
    @given(spoilt(document, words), st.sampled_from(STEPS))
    def check(changed, step):
        file.write_text(json.dumps(changed))
        with Workbench.load(tmp_path, runtime.name, sandbox=False) as bench:
            assert str(bench.check())
            with suppress(WorkbenchError):  # a runtime may refuse to start
                fire_and_show(bench, step, Result(exit_code=2, stderr="No"))

    check()


@every_runtime
def test_no_hook_output_crashes_the_engine(runtime):
    specs = [
        spec
        for spec in runtime.events.values()
        if spec.handlers is None or "command" in spec.handlers
    ]
    replies = [
        reply.stdout
        for spec in specs
        for reply in spec.says.values()
        if isinstance(reply.stdout, dict)
    ]
    answers = (
        st.sampled_from(replies)
        .flatmap(lambda reply: spoilt(reply, words_in(*replies)))
        .map(json.dumps)
    )
    printed = st.one_of(
        answers,
        answers,
        st.text(max_size=9),
        st.sampled_from(["{", "[" * 100_000, "9" * 5000, "NaN"]),
    )
    status = st.sampled_from(
        [("finished", code) for code in (0, 0, 0, 0, 1, 2, 127, -9)] + [("timed out", None)]
    )
    with Workbench(runtime.name) as bench:
        for spec in specs:
            bench.add(spec.name, "./guard", **runtime.reply_fields)

        @seeded(40)
        @given(
            st.sampled_from(STEPS) | st.sampled_from([event(spec.name) for spec in specs]),
            status,
            printed,
            printed,
        )
        def check(step, status, stdout, stderr):
            fire_and_show(bench, step, Result(*status, stdout, stderr))

        check()


def saying(decision, **more):
    specific = {"hookEventName": "PreToolUse", "permissionDecision": decision} | more
    return f"echo '{json.dumps({'hookSpecificOutput': specific})}'"


DENIALS = [
    "echo No >&2; exit 2",
    saying("deny"),
    """echo '{"decision": "block", "reason": "No"}'""",
]
OTHERS = [
    "true",
    "exit 1",
    "echo {",
    *map(saying, ("allow", "ask", "defer")),
    """echo '{"continue": false}'""",
]
OTHERS += [saying("allow", updatedInput={"command": "ls"}), *DENIALS]


@seeded(40)
@given(
    hooks=st.lists(
        st.tuples(st.sampled_from(OTHERS), st.sampled_from([None, "Bash", "Read|Write"])),
        max_size=3,
    ),
    rules=st.dictionaries(
        st.sampled_from(["allow", "ask", "deny"]), st.sampled_from(["Bash", "Bash(git *)", "Edit"])
    ),
    mode=st.sampled_from(runtimes.get("claude-code").options["permission_mode"].choices),
    denial=st.tuples(
        st.sampled_from(DENIALS),
        st.sampled_from([None, "Bash", "Write"]),
        st.sampled_from(["project", "local", "user"]),
    ),
    call=st.sampled_from([bash("git push -f"), bash("ls"), write("a"), read("a")]),
)
def test_adding_a_denial_never_unblocks_a_claude_code_call(hooks, rules, mode, denial, call):
    command, matcher, layer = denial
    with Workbench() as bench:
        for other, selecting in hooks:
            bench.add("PreToolUse", other, matcher=selecting)
        bench.permit(**rules)
        bench.options["permission_mode"] = mode
        before = bench.fire(call)
        bench.add("PreToolUse", f"{command} # distinct", matcher=matcher, layer=layer)
        after = bench.fire(call)
    if matcher in (None, after.title):
        assert after.verdict == "block"
    elif not any(
        "updatedInput" in other for other, _ in hooks
    ):  # a rewrite's fate depends on who finishes last
        assert after.verdict == before.verdict
