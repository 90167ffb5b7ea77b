"""The reference has all that the engine sends and reads, and nothing that it does not."""

import ast
import json
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from website import reference
from website.pages import for_site
from website.reference import outputs
from website.reference.event_pages import event_page, event_path
from website.reference.field_index import fields_page
from website.reference.lifecycle import lifecycle
from website.reference.outputs import effects_of, output_keys, outputs_of
from website.reference.payloads import payload_fields
from website.reference.probes import probe_event
from workbench import Workbench, bash, edit, prompt, read, runtimes, say, tool
from workbench.engine.jobs import Result
from workbench.runtimes.claude_code.tables import OUTPUT
from workbench.runtimes.codex.output_schemas import OUTPUT_SCHEMAS
from workbench.runtimes.strands import bridge

every_runtime = pytest.mark.parametrize("runtime", runtimes.every(), ids=runtimes.NAMES)
JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
VALUES = ["text", "block", "deny", "allow", True, False, ["text"], {"behavior": "deny"}]


def script_events(runtime):
    return [name for name in runtime.events if probe_event(runtime, name)]


def page_of(name, event):
    runtime = runtimes.get(name)
    return event_page(runtime, runtime.events[event])


def schema_keys(schema):
    keys = set(schema)
    for spec in schema.values():
        keys |= schema_keys(getattr(spec, "fields", None) or {})
    return keys


def declared_keys(runtime):
    """The output keys in a runtime's tables."""
    schemas = {"claude-code": [OUTPUT], "codex": [*OUTPUT_SCHEMAS.values()]}.get(runtime.name, [])
    for spec in runtime.events.values():
        schemas += [getattr(spec, column, {}) for column in ("output", "outputs", "reads")]
    return set().union(*map(schema_keys, schemas))


def words_of_decoder(runtime):
    """Every string in a runtime's decoder that could be a key."""
    module = import_module(f"workbench.runtimes.{runtime.name.replace('-', '_')}.decoding")
    if runtime.name == "strands":
        module = bridge
    nodes = ast.walk(ast.parse(Path(module.__file__).read_text()))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return {text for text in texts if isinstance(text, str) and text.isidentifier()}


def keys_with_an_effect(runtime, event, candidates):
    """The keys that do something on their own, at the top level or nested."""
    hook = probe_event(runtime, event).hook
    name = outputs.hook_event_name(runtime, event)

    def effects(output):
        answer = runtime.decode(hook, Result("finished", 0, json.dumps(output)))
        # Where invalid output blocks, or any text counts, the key is not what did it.
        return set() if answer.failure else effects_of(answer)

    anyway = effects({"noSuchKey": "text"})
    return {
        key
        for key in candidates
        for value in VALUES
        for output in ({key: value}, {"hookSpecificOutput": {"hookEventName": name, key: value}})
        if effects(output) - anyway
    }


@every_runtime
def test_every_output_key_in_the_tables_is_explained(runtime):
    shown = {key.name for event in runtime.events for key in output_keys(runtime, event)}
    shown |= outputs.NO_EFFECT.get(runtime.name, {}).keys()
    only_for_http = {"worktreePath"}
    assert declared_keys(runtime) - shown - only_for_http == set()


@every_runtime
def test_every_key_that_an_event_acts_on_is_on_its_page(runtime):
    candidates = declared_keys(runtime) | words_of_decoder(runtime) | outputs.KEYS.keys()
    found = set()
    missing = {}
    for event in script_events(runtime):
        acted_on = keys_with_an_effect(runtime, event, candidates)
        found |= acted_on
        if lacking := acted_on - {key.name for key in output_keys(runtime, event)}:
            missing[event] = lacking
    assert found
    assert missing == {}


def test_every_shape_is_honoured_somewhere():
    shown = {
        (output.effect, shape.keys)
        for runtime in runtimes.every()
        for event in runtime.events
        for output in outputs_of(runtime, event)
        for shape in output.shapes
    }
    names = {"event": "Stop", "input": "{}"}
    listed = {
        (effect["name"], outputs._shape(entry, names).keys)
        for effect in outputs.EFFECTS
        for entry in effect["shapes"]
    }
    assert listed - shown == set()


@pytest.mark.parametrize(
    ("name", "event", "effect", "verdict", "model_saw"),
    [
        ("claude-code", "PreToolUse", "block", "block", "Not allowed here."),
        ("claude-code", "PreToolUse", "defer", "defer", ""),
        ("claude-code", "PostToolUse", "output", "allow", "[redacted]"),
        ("codex", "PreToolUse", "block", "block", "Not allowed here."),
        ("gemini-cli", "AfterTool", "output", "allow", "[redacted]"),
        ("copilot-cli", "postToolUse", "output", "allow", "[redacted]"),
    ],
)
def test_a_shape_works_as_a_whole_hook(name, event, effect, verdict, model_saw):
    (output,) = [each for each in outputs_of(runtimes.get(name), event) if each.effect == effect]
    with Workbench(name) as bench:
        bench.script(event, output.shapes[0].script)
        trace = bench.fire(bash("ls").given(output="secret"))
    assert trace.verdict == verdict
    assert model_saw in str(trace.model_saw)
    assert "secret" not in str(trace.model_saw)


@every_runtime
def test_every_field_of_a_whole_session_is_on_its_page_with_its_type(runtime):
    steps = [prompt("Go"), bash("make"), bash("make").given(error="no"), edit("a.py"), say("Done.")]
    if "read" in runtime.actions:
        steps.insert(1, read("a.py"))
    if agent := runtime.actions.get("agent"):
        steps.insert(1, tool(agent.name, **agent.example).given(steps=[bash("ls"), say("Found.")]))
    with Workbench(runtime.name) as bench:
        (bench.project / "a.py").write_text("old")
        for event in script_events(runtime):
            bench.add(event, "true")
        sent = [(run.hook.event, run.stdin) for run in bench.run(steps).hooks if run.stdin]
    payloads = [(event, json.loads(stdin)) for event, stdin in sent]
    assert payloads
    payloads += [(event, probe_event(runtime, event).payload) for event in script_events(runtime)]

    wrong = set()
    for event, payload in payloads:
        if runtime.name == "ax-code" and event in ("PreToolUse", "PostToolUse"):
            continue  # the payload is the tool's own arguments
        types = {field.name: field.type for field in payload_fields(runtime, event)}
        for name, value in payload.items():
            if JSON_TYPES[type(value)] not in types.get(name, ""):
                wrong.add((event, name, JSON_TYPES[type(value)]))
    assert wrong == set()


@pytest.mark.parametrize(("name", "event"), [("codex", "PreToolUse"), ("gemini-cli", "BeforeTool")])
def test_a_page_says_where_a_silent_exit_2_does_not_block(name, event):
    assert "A silent exit 2 does not block" in page_of(name, event)
    assert "**Exit 2:** blocks." in page_of("claude-code", "PreToolUse")


@every_runtime
def test_each_event_has_its_own_file_and_a_link_in_the_lifecycle(runtime):
    specs = runtime.events.values()
    assert len({event_path(runtime, spec).lower() for spec in specs}) == len(specs)
    assert for_site(lifecycle(runtime)).count("<a ") == sum(not spec.same_as for spec in specs)


@every_runtime
def test_an_events_page_opens_with_what_it_is_for(runtime):
    for spec in runtime.events.values():
        opening = event_page(runtime, spec).partition("\n# ")[2].split("\n\n")[1]
        assert opening.startswith("Use it to "), spec.name


def test_an_event_is_offered_only_for_what_its_runtime_honours():
    assert "ask the user first" in page_of("claude-code", "PreToolUse")
    assert "ask the user first" not in page_of("codex", "PreToolUse")
    assert "keep the agent working" not in page_of("ax-code", "Stop")


def test_a_fields_entry_has_a_row_for_each_runtime_that_stands_alone():
    fields = fields_page(runtimes.every())
    timeout = fields.partition("{#timeout}")[2].partition("\n## ")[0]
    rows = dict(line.strip("| ").split(" | ") for line in timeout.splitlines() if line[:1] == "|")
    with_timeout = [each.title for each in runtimes.every() if each.timeout_field]
    assert list(rows)[2:] == with_timeout
    assert "Milliseconds" in rows["Gemini CLI"]
    assert "The same" not in fields


def test_every_claim_links_to_its_source():
    topics = tomllib.loads(Path(reference.__file__).with_name("claims.toml").read_text())
    claims = [fact for facts in topics.values() for fact in facts if "claim" in fact]
    assert claims
    assert [fact for fact in claims if not fact["source"].startswith("https://")] == []
