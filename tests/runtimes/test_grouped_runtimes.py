"""What holds alike for the runtimes whose settings are groups of handlers."""

import json
import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, event, runtimes
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import INPUT, TEXT

RUNTIMES = [runtimes.get(name) for name in ("codex", "gemini-cli", "gemini-api")]
each_runtime = pytest.mark.parametrize("runtime", RUNTIMES, ids=lambda runtime: runtime.name)
quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)

SCALARS = st.sampled_from(
    [None, True, False, 0, -1, 1.5, 10**30, "", " ", "(", "deny", "block", "allow", "command"]
)


def values(*keys):
    names = st.sampled_from(keys)
    return st.recursive(
        SCALARS,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner),
        max_leaves=6,
    )


def mostly(good, keys):
    """A well-formed object with a few keys given arbitrary values."""
    return st.builds(
        dict.__or__, good, st.dictionaries(st.sampled_from(keys), values(*keys), max_size=2)
    )


def source_of(runtime, text, name=None):
    file = name or runtime.layers["project"].file
    return Source("project", Path("/project", file), file, text)


def read(runtime, source):
    options = {name: spec.default for name, spec in runtime.options.items()} | {
        "trust_hooks": False
    }
    return runtime.read([source], Setup(Path("/project"), None, None, {}, options))


@pytest.mark.parametrize(
    ("runtime", "name", "intent"),
    [
        pytest.param(runtime, name, intent, id=f"{runtime.name}-{name}-{intent}")
        for runtime in RUNTIMES
        for name, spec in runtime.events.items()
        for intent in spec.says
    ],
)
def test_every_reply_in_the_tables_works(runtime, name, intent):
    spec = runtime.events[name]
    reply = spec.says[intent]
    stdout = (
        json.dumps(reply.stdout).replace(f'"{INPUT}"', '{"command": "words"}')
        if reply.stdout
        else ""
    )
    out, err = (shlex.quote(text.replace(TEXT, "words")) for text in (stdout, reply.stderr))
    with Workbench(runtime.name) as bench:
        bench.script(name, f"printf %s {out}; printf %s {err} >&2; exit {reply.exit_code}")
        trace = bench.fire(event(name))
    [run] = trace.hooks
    assert (run.answer.discarded, run.answer.failure) == ([], "")
    if intent == "rewrite":
        assert run.answer.rewrite == {"command": "words"}
    elif intent == "context" or not spec.prevents:
        assert "words" in trace.model_saw[0]
    else:
        assert (trace.verdict, run.fate) == (intent, "decided")


@each_runtime
def test_every_event_fires_with_its_example(runtime):
    with Workbench(runtime.name) as bench:
        for name, spec in runtime.events.items():
            bench.add(name, "true")
            [run] = bench.fire(event(name)).runs
            assert (run.fate, json.loads(run.stdin).keys() >= spec.example.keys()) == (
                "no objection",
                True,
            )


@each_runtime
@quick
@given(data=st.data())
def test_any_settings_load_and_no_hook_is_lost_in_silence(runtime, data):
    fields = [
        "type",
        "command",
        "url",
        "timeout",
        "async",
        "name",
        "env",
        "headers",
        "server",
        "tool",
    ]
    handler = mostly(st.just({"type": "command", "command": "true"}), fields) | SCALARS
    group = mostly(
        st.fixed_dictionaries({"hooks": st.lists(handler, max_size=2)}),
        ["matcher", "hooks", "sequential"],
    )
    names = [*list(runtime.events)[:3], "enabled", "state"]
    table = mostly(
        st.dictionaries(st.sampled_from(names), st.lists(group | SCALARS, max_size=2), max_size=2),
        names,
    )
    document = data.draw(
        mostly(st.fixed_dictionaries({"hooks": table}), ["hooks", "hooksConfig", *names]) | SCALARS
    )
    loaded = read(runtime, source_of(runtime, json.dumps(document, indent=1)))
    for hook in loaded.hooks:
        if hook.unloaded:
            assert loaded.findings
        else:
            assert hook.timeout > 0
            assert runtime.matches(hook, next(iter(runtime.tools))).why


@quick
@given(
    st.lists(
        st.sampled_from(
            ["[[hooks.Stop]]", "[hooks]", "\n", "hooks", " = ", '"', "[", "]", "1", "nan", "."]
        )
    )
)
def test_any_toml_loads(pieces):
    loaded = read(RUNTIMES[0], source_of(RUNTIMES[0], "".join(pieces), ".codex/config.toml"))
    assert all(finding.where.file == ".codex/config.toml" for finding in loaded.findings)


@each_runtime
@quick
@given(data=st.data())
def test_any_output_decodes_and_only_an_event_that_can_be_prevented_is(runtime, data):
    spec = data.draw(st.sampled_from(list(runtime.events.values())))
    inner = [
        "permissionDecision",
        "updatedInput",
        "additionalContext",
        "decision",
        "behavior",
        "tool_input",
    ]
    inner += [
        "llm_request",
        "llm_response",
        "toolConfig",
        "mode",
        "allowedFunctionNames",
        "clearContext",
    ]
    own = st.fixed_dictionaries(
        {"hookSpecificOutput": mostly(st.just({"hookEventName": spec.name}), inner)}
    )
    output = mostly(
        own | st.just({}), ["decision", "reason", "continue", "stopReason", "hookSpecificOutput"]
    )
    stdout = data.draw(output.map(json.dumps) | SCALARS.map(json.dumps) | st.text(max_size=5))
    result = Result(
        "finished",
        data.draw(st.sampled_from([0, 0, 1, 2, 127, -9])),
        stdout,
        data.draw(st.text("a{")),
    )
    hook = Hook(spec.name, "command", {}, None, source_of(runtime, ""), ())
    answer = runtime.decode(hook, result)
    merged = runtime.merge(spec, [HookRun(hook, result=result, answer=answer)])
    assert merged.decision == answer.decision
    assert spec.prevents or merged.decision is None
