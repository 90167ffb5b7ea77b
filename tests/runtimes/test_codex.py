import json
import subprocess

import pytest

from workbench import Workbench, WorkbenchError, bash, edit, event, prompt, read, say, tool, write
from workbench.formats.toml_text import toml_lines
from workbench.runtimes.codex import RUNTIME, trust

REFUSE = "echo no >&2; exit 2"
DENY = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": "no",
}
TOML = '''\
notes = """
[[hooks.Stop]]
"""
list = [
  ["a"], # [not.a.header]
]
[[hooks.PreToolUse]]
[[hooks.PreToolUse.hooks]]
type = "command"
command = "first"

[[hooks.PreToolUse]]
matcher = "^(?!Read)"
[[hooks.PreToolUse.hooks]]
type = "command"
command = "second"

[[hooks."BeforeTool"]]
hooks = [{ type = "command", command = "third" }]
'''


def printing(output):
    return f"echo '{json.dumps(output)}'"


def hooks_json(*handlers, **more):
    return {
        "hooks": {
            "PreToolUse": [{"hooks": [{"type": "command", **handler} for handler in handlers]}]
        },
        **more,
    }


def findings(bench):
    return [
        (finding.code, str(finding.where)) for finding in bench._workspace.load().settings.findings
    ]


@pytest.fixture
def bench():
    with Workbench("codex") as bench:
        yield bench


def test_toml_findings_and_hooks_have_their_lines(project):
    bench = Workbench.load(project({".codex/config.toml": TOML}))
    assert findings(bench) == [
        ("settings-ignored", ".codex/config.toml:13"),
        ("unknown-event", ".codex/config.toml:18"),
        ("unknown-key", ".codex/config.toml:1"),
        ("unknown-key", ".codex/config.toml:4"),
    ]
    assert [(hook.where.line, bool(hook.unloaded)) for hook in bench.hooks] == [
        (8, False),
        (14, True),
        (19, True),
    ]


def test_a_dotted_key_and_windows_line_ends_are_located():
    assert toml_lines('a = 1\r\n\r\nfeatures."hooks" = false\r\n')["features", "hooks"] == 3


@pytest.mark.parametrize(
    "text", ["[[hooks\n", '[[hooks.Stop]]\nhooks = [{type = "http", url = "x"}]\n']
)
def test_bad_toml_keeps_codex_from_starting_unless_the_project_is_untrusted(project, text):
    folder = project({".codex/config.toml": text})
    with pytest.raises(WorkbenchError, match=r"refuse to start. \.codex/config\.toml:"):
        Workbench.load(folder, sandbox=False).fire("ls")
    assert Workbench.load(folder, sandbox=False, trusted=False).fire("ls").mode == "untrusted"


@pytest.mark.parametrize(
    ("document", "lost"),
    [
        (hooks_json({"command": "a"}, version=1), [True]),
        (hooks_json({"command": "a"}, {"command": "b", "timeout": 1.5}), [True, True]),
        (hooks_json({"command": "a"}, {"command": "b", "timeout": -1}), [True, True]),
        (hooks_json({"command": "a"}, {"type": "prompt", "prompt": "b"}), [False, True]),
        (hooks_json({"command": "a"}, {"command": " "}), [False, True]),
        (hooks_json({"command": "a"})["hooks"], [True]),
    ],
)
def test_a_mistake_loses_the_file_or_one_handler(project, document, lost):
    bench = Workbench.load(project({".codex/hooks.json": document}))
    assert [bool(hook.unloaded) for hook in bench.hooks] == lost
    assert [code for code, _ in findings(bench)] == ["settings-ignored"]


def test_a_field_of_claude_codes_draws_a_warning(project):
    bench = Workbench.load(
        project({".codex/hooks.json": hooks_json({"command": "true", "if": "Bash(git *)"})})
    )
    [finding] = bench.check().findings
    assert (finding.code, finding.severity, finding.where.line) == (
        "settings-ignored",
        "warning",
        9,
    )


def test_a_hook_that_changed_since_its_review_says_so(project):
    folder = project(
        {".codex/hooks.json": hooks_json({"command": "a"}, {"command": "b"}, {"command": "c"})}
    )
    first, second, _ = Workbench.load(folder).hooks
    stored = f'trusted_hash = "{trust.trust_hash(first)}"\n'
    config = "".join(
        f'[hooks.state."{trust.state_key(hook)}"]\n{stored}' for hook in (first, second)
    )
    bench = Workbench.load(folder, home=project({".codex/config.toml": config}, "home"))
    bench.options["trust_hooks"] = False
    reviewed, edited, new = (hook.unloaded for hook in bench.hooks)
    assert (reviewed, "has changed" in edited, "not reviewed" in new) == ("", True, True)


def test_without_trust_only_managed_hooks_run():
    with Workbench("codex", trusted=False) as bench:
        for layer in ("project", "user", "managed"):
            bench.add("PreToolUse", REFUSE, layer=layer, name=layer)
        fates = {run.name: run.fate for run in bench.fire("ls").hooks}
    assert fates == {"managed": "decided", "user": "not loaded", "project": "not loaded"}


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("exit 2", "reason on stderr"),
        (printing({"hookSpecificOutput": DENY}) + "; exit 1", "only after exit 0"),
        (printing({"hookSpecificOutput": DENY, "extra": 1}), '"extra"'),
        (printing({"hookSpecificOutput": DENY, "continue": False}), '"continue": false'),
        (printing({"hookSpecificOutput": DENY | {"permissionDecision": "ask"}}), '"ask"'),
        (printing({"hookSpecificOutput": {"permissionDecision": "deny"}}), '"hookEventName"'),
        (printing({"decision": "block"}), '"reason"'),
        ("echo checking; " + printing({"hookSpecificOutput": DENY}), "before the JSON"),
    ],
)
def test_a_refusal_that_fails_open_is_explained(bench, command, why):
    bench.add("PreToolUse", command)
    trace = bench.fire("ls")
    assert (trace.verdict, trace.hooks[0].fate) == ("allow", "answer discarded")
    assert why in trace.hooks[0].reason


def test_neutral_calls_become_a_patch_or_cat(bench):
    bench.add("PreToolUse", "true", matcher="Edit|Write|Bash")
    calls = (write("a b.txt", "one\ntwo\n"), edit("a b.txt", "two", "three"), read("a b.txt"))
    assert [
        json.loads(bench.fire(call).hooks[0].stdin)["tool_input"]["command"] for call in calls
    ] == [
        "*** Begin Patch\n*** Add File: a b.txt\n+one\n+two\n*** End Patch\n",
        "*** Begin Patch\n*** Update File: a b.txt\n@@\n-two\n+three\n*** End Patch\n",
        "cat 'a b.txt'",
    ]
    assert (bench.project / "a b.txt").read_text() == "one\nthree\n"


def test_a_subagent_has_events_of_its_own(bench):
    bench.add("PreToolUse", "true", matcher="Bash")
    bench.add("SubagentStop", "true", matcher="explorer")
    spawn = tool("spawn_agent", message="Look", agent_type="explorer").given(
        steps=[bash("ls"), say("found")]
    )
    timeline = bench.run([prompt("go"), spawn])
    payloads = [json.loads(run.stdin) for run in timeline.hooks if run.stdin]
    assert [(payload["hook_event_name"], payload["agent_type"]) for payload in payloads] == [
        ("PreToolUse", "explorer"),
        ("SubagentStop", "explorer"),
    ]
    assert "SubagentStart" in timeline.events


def test_only_continue_false_stops_a_compaction(bench):
    bench.add("PreCompact", REFUSE, name="gate")
    assert bench.fire(event("PreCompact")).verdict == "allow"
    bench.add("PreCompact", printing({"continue": False}), name="gate")
    assert "PostCompact" not in bench.run([prompt("/compact")]).events


def test_a_plugin_gets_its_own_folder(project):
    plugin = project(
        {"hooks/hooks.json": hooks_json({"command": "echo '${PLUGIN_ROOT}' $CLAUDE_PLUGIN_ROOT"})},
        "kit",
    )
    with Workbench.load(project({}), "codex", sandbox=False) as bench:
        bench.options["plugins"] = [str(plugin)]
        assert bench.fire("ls").hooks[0].stdout == f"{plugin} {plugin}\n"


def test_the_anchor_finds_the_project_from_a_subfolder(project):
    folder = project({".codex/hooks/guard.sh": "", "src/deep/file": ""}, "my project")
    line = f"printf %s {RUNTIME.project_anchor}"
    assert subprocess.check_output(["bash", "-c", line], cwd=folder / "src/deep", text=True) == str(
        folder
    )
