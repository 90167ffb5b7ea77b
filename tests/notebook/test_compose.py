import ipywidgets as w
import pytest

from workbench import Workbench, expect, prompt, runtimes
from workbench.notebook.ui import allowed_commands, forms
from workbench.notebook.ui.hook_templates import BLANK, templates
from workbench.notebook.ui.kept_tests import KeptTest

SCRIPT = "Bash, unless it starts with #!"


def names(bench):
    return [hook.name for hook in bench.hooks]


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_three_clicks_block_a_command(using, runtime):
    with Workbench(runtime) as bench:
        user = using(bench.ui())
        for label in ("Block a command", "Save hook", "Fire"):
            user.click(label)
        user.unfold()
        assert user.alerts == []
        assert "Hook block-commands blocked it" in user.reads
        assert [finding for finding in bench.check().findings if finding.severity != "note"] == []
        assert bench.fire("git status").verdict != "block"


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_every_other_template_does_what_it_says(runtime):
    with Workbench(runtime) as bench:
        offered = templates(bench._workspace.runtime)
        for title in offered.keys() - {BLANK}:
            forms.save(bench._workspace, offered[title], None)
        assert [finding for finding in bench.check().findings if finding.severity != "note"] == []
        if "Brief the model" in offered:
            assert "Run the tests" in "".join(bench.run([prompt("hello")]).model_saw)


@pytest.mark.parametrize(
    "runtime", [each.name for each in runtimes.every() if allowed_commands.event_for(each)]
)
def test_allow_a_command_is_a_form(using, runtime):
    with Workbench(runtime) as bench:
        user = using(bench.ui())
        user.click("Allow a command")
        user.click("Save hook")
        user.click("Edit")
        assert user.find("Commands").value == "npm test" and not user.has("When")
        user.set("Commands", "npm test\nmake 'a.b' \"$c\"")
        user.click("Save hook")
        assert [finding for finding in bench.check().findings if finding.severity != "note"] == []
        if runtime == "codex":
            bench.options["approval_policy"] = "untrusted"

        def allows(command):
            runs = [run for trace in bench.fire(command).walk() for run in trace.runs]
            return "allow" in [run.answer.decision for run in runs]

        assert allows("npm test") and allows("make 'a.b' \"$c\"")
        assert not allows("npm test && rm -rf .") and not allows("make 'aXb' \"$c\"")


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_the_editor_draws_every_event(using, runtime):
    with Workbench(runtime) as bench:
        user = using(bench.ui())
        user.click(BLANK)
        for event in bench._workspace.runtime.events:
            user.set("When", event)
            assert user.alerts == [], event


def test_python_and_the_widgets_are_one_state(user, bench):
    bench.add("Stop", "true", name="<b>mine</b>")
    bench.permit(deny="Bash(rm *)")
    bench.options["permission_mode"] = "plan"
    assert "<b>mine</b>" in user.reads and "deny Bash(rm *)" in user.reads
    assert user.find("permission_mode").value == "plan"
    bench.disable("<b>mine</b>")
    assert user.find("<b>mine</b> is on").value is False

    user.set("<b>mine</b> is on", True)
    user.set("permission_mode", "")
    user.click("Remove the rule")
    user.set("Bash(rm *)", "Read(.env)")
    user.click("Add rule")
    assert bench.hooks[0].enabled and bench.options["permission_mode"] is None
    assert [(rule.behavior, rule.text) for rule in bench.rules] == [("deny", "Read(.env)")]


def test_a_bench_has_one_screen_until_it_is_closed(user, bench):
    assert bench.ui() is user.widget
    user.widget.close()
    assert bench._workspace.observers == []
    assert bench.ui() is not user.widget


@pytest.mark.parametrize(
    ("matcher", "shown"),
    [
        ("", "selects every tool"),
        ("Edit|Write", "tools Write Edit"),
        ("Web.*", "a regular expression, is found in WebFetch"),
        ("bash", "Did you mean Bash?"),
        ("(", "not a valid regular expression"),
    ],
)
def test_a_matcher_shows_what_it_selects_as_it_is_typed(user, matcher, shown):
    user.click(BLANK)
    user.set("Only for", matcher)
    assert shown in user.reads


def test_only_the_fields_that_work_are_offered(user, bench):
    user.click(BLANK)
    user.set(SCRIPT, "exit 0")
    user.set("if", "Bash(git *)")
    assert not user.has("url")
    user.set("Run", "http")
    assert user.has("url") and not user.has("async")
    user.set("When", "SessionStart")
    assert "http" not in dict(user.find("Run").options).values()
    user.set("When", "Stop")
    assert not user.has("Only for") and not user.has("if")
    user.click("Save hook")
    assert bench.hooks[0].matcher is None and "if" not in bench.hooks[0].fields


def test_editing_keeps_a_hooks_place_fields_and_switch(user, bench):
    bench.script("PreToolUse", "exit 1", name="first", timeout=5, async_=False, layer="local")
    bench.add("PreToolUse", "true", name="second", layer="local")
    bench.disable("first")
    user.click("Edit")
    user.set("Name", "second")
    user.set(SCRIPT, "exit 2")
    user.click("Save hook")
    assert user.alerts == ["There is already a hook called second. Choose another name."]
    user.set("Name", "renamed")
    user.click("Save hook")
    hook = bench.hooks[0]
    assert names(bench) == ["renamed", "second"]
    assert (hook.enabled, hook.layer, hook.timeout, hook.fields["async"]) == (
        False,
        "local",
        5,
        False,
    )
    bench.enable("renamed")
    assert bench.fire("ls").verdict == "block"


def test_a_mistake_shows_and_the_form_keeps_its_text(user, bench):
    user.click(BLANK)
    user.set(SCRIPT, "exit 2")
    user.set("timeout", "soon")
    user.click("Save hook")
    assert user.alerts == ['"timeout" must be a number, not text.']
    assert user.find(SCRIPT).value == "exit 2" and bench.hooks == []


def test_reorder_remove_and_undo(user, bench):
    for name in "abc":
        bench.add("Stop", f"echo {name}", name=name)
    user.click("Move it up", 1)
    assert names(bench) == ["a", "c", "b"]
    user.click("Remove it", 1)
    assert names(bench) == ["a", "b"]
    user.click("Undo")
    assert names(bench) == ["a", "c", "b"]


def test_a_pack_says_what_it_cannot_see(user, bench):
    user.pick("block-force-push")
    user.click("Add pack")
    assert bench.fire("git push -f").verdict == "block"
    assert "It does not read git's configuration" in user.reads


def test_findings_show_before_anything_is_fired(user, bench):
    bench.add("PreToolUse", "exit 2", matcher="bash")
    assert "matcher-never-matches" in user.reads


def test_undo_takes_back_every_removal_in_turn(user, bench):
    for name in "abc":
        bench.add("Stop", f"echo {name}", name=name)
    bench.disable("b")
    first = user.find("Remove it", w.Button)
    first.click()
    first.click()  # the second half of a double click
    assert (names(bench), user.alerts) == (["b", "c"], [])
    user.click("Remove it")
    assert "Removed b, and 1 before it." in user.reads
    user.click("Undo")
    user.click("Undo")
    assert [(hook.name, hook.enabled) for hook in bench.hooks] == [
        ("a", True),
        ("b", False),
        ("c", True),
    ]
    assert not user.has("Undo")


def test_undo_does_not_replace_a_newer_hook(user, bench):
    bench.add("Stop", "echo old", name="a")
    user.click("Remove it")
    bench.add("Stop", "echo new", name="a")
    user.click("Undo")
    assert "There is a new hook called a" in user.alerts[0]
    assert bench.hooks[0].action == "echo new"


def test_a_permission_rule_is_switched_removed_and_restored(user, bench):
    bench.permit(deny=["Bash(rm *)", "Bash(git *)"])
    before = bench.to_python()
    user.set("deny Bash(rm *) is on", False)
    assert bench.fire("rm x").verdict != "block"
    code, _, left_out = bench.to_python().partition("# Not in this code:")
    assert "rm *" not in code and "rm *" in left_out
    user.click("Remove the rule")
    user.click("Remove the rule")
    assert bench.rules == [] and not user.has("deny Bash(rm *) is on")
    user.click("Undo")
    user.click("Undo")
    assert [rule.text for rule in bench.rules] == ["Bash(git *)"]
    user.set("deny Bash(rm *) is on", True)
    assert bench.to_python() == before


def test_an_apostrophe_does_not_break_a_starter(user, bench):
    user.click("Brief the model")
    user.set(SCRIPT, user.find(SCRIPT).value.replace("Run the tests", "Don't skip the tests"))
    user.click("Save hook")
    assert "Don't skip the tests" in "".join(bench.run([prompt("hello")]).model_saw)


def test_options_have_plain_labels(user):
    assert user.has("Permission mode") and user.has("Folder is trusted")
    assert not user.has("permission_mode")


def test_left_overs_of_another_export_are_removed_on_request(user, bench, tmp_path):
    with Workbench() as other:
        other.script("Stop", "true", name="old")
        other.export(tmp_path)
    bench.script("Stop", "echo {}", name="new")
    user.unfold()
    user.set("Project", str(tmp_path))
    user.click("Export")
    assert list(tmp_path.rglob("old.sh"))
    user.click("Remove left-overs")
    assert list(tmp_path.rglob("old.sh"))
    user.click("Export anyway")
    assert not list(tmp_path.rglob("old.sh")) and not user.has("Remove left-overs")


def test_the_settings_the_python_and_the_export(user, bench, tmp_path):
    user.unfold()
    bench.add("PreToolUse", "exit 2", matcher="Bash")
    assert '"command": "exit 2"' in user.reads and "bench.add(" in user.reads
    user.set("Project", str(tmp_path / "repo"))
    user.click("Show the changes")
    assert not (tmp_path / "repo").exists()
    user.click("Export")
    with Workbench.load(tmp_path / "repo", sandbox=False) as exported:
        assert exported.fire("ls").verdict == "block"


def test_undo_keeps_what_was_changed_since(user, bench):
    bench.use("block-force-push", allow_lease=True)
    bench.add("Stop", "true", name="old")
    bench.permit(deny=["Bash(rm *)", "Bash(git *)"])
    user.click("Remove it")
    user.click("Remove the rule")
    bench.use("block-force-push")
    bench.remove("block-force-push")
    bench.remove("old")
    bench.remove("Bash(git *)")
    bench.add("Stop", "false", name="new")
    bench.disable("new")
    bench.permit(ask="Bash(ls *)")
    user.click("Undo")
    user.click("Undo")
    hooks = [(hook.name, hook.enabled) for hook in bench.hooks]
    assert hooks == [("block-force-push", True), ("new", False)]
    assert sorted(rule.text for rule in bench.rules) == ["Bash(ls *)", "Bash(rm *)"]
    assert "allow_lease=True" in bench.to_python()


def test_undo_goes_on_after_a_pack_was_removed_and_added_again(user, bench):
    bench.add("Stop", "true", name="first")
    bench.use("block-commands", deny=["old"])
    user.click("Remove it")
    user.click("Remove it")
    bench.use("block-commands", deny=["new"])
    user.click("Undo")
    user.click("Undo")
    assert user.alerts == [] and not user.has("Undo")
    assert sorted(names(bench)) == ["block-commands", "first"]
    assert 'deny=["old", "new"]' in bench.to_python()


def test_the_python_names_what_it_leaves_out(user, bench):
    bench.use("block-commands", rules=[{"commands": ["one"]}, {"commands": ["two"]}])
    bench.permit(deny="Bash(rm *)")
    user.set("deny Bash(rm *) is on", False)
    user.set("two is on", False)
    user.widget._state.kept.keep(KeptTest(expect("ls"), "must_allow"))
    user.unfold()
    comment = user.reads.partition("# Not in this code:")[2]
    assert all(each in comment for each in ("deny Bash(rm *)", '["two"]', "1 test"))


def test_permitting_a_rule_again_switches_it_on(user, bench):
    bench.permit(deny="Bash(rm *)")
    user.set("deny Bash(rm *) is on", False)
    bench.permit(deny="Bash(rm *)")
    assert user.find("deny Bash(rm *) is on").value is True
    assert bench.fire("rm x").verdict == "block"
