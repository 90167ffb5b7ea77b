from workbench import Workbench, runtimes
from workbench.bench import bench_on, workspace_of
from workbench.formats.documents import read_document
from workbench.workspace import Workspace
from workbench.workspace.state import BenchState
from workbench.workspace.state_file import as_json, read_as


def state(bench):
    return bench.to_python(), [hook.to_dict() for hook in bench.hooks], dict(bench.options)


def test_a_guard_guards_in_every_runtime_and_comes_back_as_it_was(user, bench):
    user.click("Block a command")
    assert user.find("Runtime").disabled
    user.click("Save hook")
    before = state(bench)
    for name in (*runtimes.NAMES[1:], runtimes.NAMES[0]):
        user.set("Runtime", name)
        assert (bench.runtime, user.alerts) == (name, [])
        assert bench.fire("git push --force").decided_by.name == "block-commands"
        assert bench.fire("git status").verdict != "block"
    assert state(bench) == before and user.has("Edit")


def test_a_rule_is_typed_in_the_runtimes_own_form(user, bench):
    user.set("Runtime", "codex")
    user.set("git push", "npm publish")
    user.click("Add rule")
    assert "deny npm publish" in user.reads and bench.fire("npm publish").verdict == "block"
    user.click("Remove the rule")
    assert bench.fire("npm publish").verdict == "allow"


def test_what_cannot_come_along_is_named_and_waits(user, bench):
    bench.add("PreCompact", "true", name="compact")
    bench.add("PreToolUse", "exit 2", name="guard")
    bench.use("block-force-push")
    bench.disable("compact")
    bench.disable("guard")
    bench.permit(deny="Bash(rm *)")
    bench.options["permission_mode"] = "plan"
    before = state(bench)
    user.set("Runtime", "gemini-api")
    assert [(hook.name, hook.enabled) for hook in bench.hooks] == [
        ("guard", False),
        ("block-force-push", True),
    ]
    assert (
        "until you choose Claude Code again: "
        "compact, the rule deny Bash(rm *), the option permission_mode." in user.reads
    )
    user.set("Runtime", "claude-code")
    assert state(bench) == before


def test_changes_made_under_another_runtime_come_back_too(user, bench):
    bench.add("Stop", "true", name="gone")
    user.set("Runtime", "gemini-cli")
    bench.remove("gone")
    bench.add("BeforeTool", "echo No >&2; exit 2", name="new")
    user.set("Runtime", "claude-code")
    assert [(hook.name, hook.event) for hook in bench.hooks] == [("new", "PreToolUse")]
    assert bench.fire("ls").verdict == "block"


def test_the_python_of_a_switched_bench_is_the_original_and_its_port(user, bench):
    bench.script("PreToolUse", "echo No >&2; exit 2", name="guard")
    original = bench.to_python()
    user.set("Runtime", "gemini-cli")
    assert bench.to_python() == f'{original}\nbench = bench.port("gemini-cli").bench\n'
    user.set("Runtime", "claude-code")
    assert bench.to_python() == original


def test_a_waiting_hook_is_not_overwritten(user, bench):
    bench.add("PreCompact", "true", name="mine")
    user.set("Runtime", "gemini-api")
    bench.add("pre_tool_execution", "true", name="mine")
    user.set("Runtime", "claude-code")
    assert user.alerts == ["Another hook called mine waits in Claude Code. Rename this one."]
    assert user.find("Runtime").value == bench.runtime == "gemini-api"


def test_hooks_from_disk_stay_with_their_runtime(using, project):
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    with Workbench.load(project({".claude/settings.json": settings})) as bench:
        user = using(bench.ui())
        bench.script("PreToolUse", "echo No >&2; exit 2", name="guard")
        user.set("Runtime", "codex")
        assert [hook.name for hook in bench.hooks] == ["guard"] and "the hook true" in user.reads
        assert bench.fire("ls").verdict == "block"


def test_switches_and_what_was_left_behind_come_back_from_a_file(using, user, bench, project):
    bench.add("PreCompact", "true", name="compact")
    bench.use("block-commands", rules=[{"commands": ["one"]}, {"commands": ["two"]}])
    bench.permit(deny="Bash(rm *)")
    user.set("one is on", False)
    user.set("deny Bash(rm *) is on", False)
    before = state(bench)[0]
    user.set("Runtime", "gemini-api")
    file = project({"state.json": as_json(workspace_of(bench).state)}) / "state.json"

    with bench_on(Workspace(read_as(read_document(file), BenchState))) as opened:
        other = using(opened.ui())
        other.set("Runtime", "claude-code")
        assert opened.to_python() == before
        for switch, command in (("one is on", "one"), ("deny Bash(rm *) is on", "rm x")):
            assert opened.fire(command).verdict != "block"
            other.set(switch, True)
            assert opened.fire(command).verdict == "block"
