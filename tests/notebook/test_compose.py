import pytest

from workbench import Workbench, bash, prompt, read, runtimes
from workbench.notebook.ui import forms
from workbench.notebook.ui.hook_templates import BLANK, templates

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
        assert "Hook guard blocked it" in user.reads
        assert [finding for finding in bench.check().findings if finding.severity != "note"] == []
        assert bench.fire("git status").verdict != "block"


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_every_other_template_does_what_it_says(runtime):
    with Workbench(runtime) as bench:
        offered = templates(bench._workspace)
        for title in offered.keys() - {BLANK, "Block a command"}:
            forms.save(bench._workspace, offered[title], None)
        assert (
            bench.fire(
                read(".env") if "read" in bench._workspace.runtime.actions else "cat .env"
            ).verdict
            == "block"
        )
        if "Ask me first" in offered:
            assert "ask-first" in [
                run.name for run in bench.fire(bash("git push")).hooks if run.answer.decision
            ]
        if "Brief the model" in offered:
            assert "Run the tests" in "".join(bench.run([prompt("hello")]).model_saw)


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
    user.click("Block a command")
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
    assert bench.fire("git push -f").verdict == "block"
    assert "It reads the command line alone" in user.reads


def test_findings_show_before_anything_is_fired(user, bench):
    bench.add("PreToolUse", "exit 2", matcher="bash")
    assert "matcher-never-matches" in user.reads


def test_a_hook_from_disk_is_switched_but_never_edited_out_of_its_sandbox(using, project):
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    with Workbench.load(project({".claude/settings.json": settings})) as bench:
        user = using(bench.ui())
        user.set("true is on", False)
        assert not bench.hooks[0].enabled and not user.has("Edit")


def test_take_away(user, bench, tmp_path):
    user.unfold()
    bench.add("PreToolUse", "exit 2", matcher="Bash")
    assert '"command": "exit 2"' in user.reads and "bench.add(" in user.reads
    user.set("Project", str(tmp_path / "repo"))
    user.click("Show the changes")
    assert not (tmp_path / "repo").exists()
    user.click("Export")
    with Workbench.load(tmp_path / "repo", sandbox=False) as exported:
        assert exported.fire("ls").verdict == "block"
