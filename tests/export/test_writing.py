import json
import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, WorkbenchError, bash, runtimes
from workbench.export import settings_texts
from workbench.formats.json_edit import revised

SETTINGS = ".claude/settings.json"
GUARD = "grep -q force || exit 0\necho no >&2; exit 2"
COMMAND = '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh'


def guarded(source=GUARD, **arguments):
    bench = Workbench()
    bench.script("PreToolUse", source, **{"matcher": "Bash", "name": "guard"} | arguments)
    return bench


def hooks(*commands, matcher="Bash"):
    handlers = [{"type": "command", "command": command} for command in commands]
    return {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}


def tree(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "workbench-export" not in str(path.relative_to(folder))
    }


def verdicts(bench, *commands):
    return [bench.fire(bash(command)).verdict for command in commands]


def loaded(folder, runtime=None, **arguments):
    return Workbench.load(folder, runtime, sandbox=False, **arguments)


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_an_exported_guard_loads_again_and_blocks_wherever_the_project_lies(runtime, tmp_path):
    folder = tmp_path / """my "new" project's $HOME"""
    bench = Workbench(runtime)
    bench.use("block-force-push")
    assert bench.export(folder).changed
    written = tree(folder)
    again = loaded(folder)
    assert again.runtime == runtime
    assert verdicts(again, "git push --force", "git status") == ["block", "allow"]
    assert not bench.export(folder).changed
    assert not again.export(folder).changed
    assert tree(folder) == written
    again.export(tmp_path / "elsewhere")
    assert tree(tmp_path / "elsewhere") == written


def test_what_is_there_keeps_its_spelling_and_mode(project):
    before = (
        '\ufeff{\r\n\t"z": 1.0e3,\r\n'
        '\t"permissions": {"deny": ["Read(\\u00e9)"]},\r\n\t"a": []\r\n}'
    )
    folder = project({SETTINGS: before})
    (folder / SETTINGS).chmod(0o640)
    bench = Workbench()
    bench.permit(deny="Bash(rm *)")
    bench.add("Stop", "true")
    bench.export(folder)
    after = (folder / SETTINGS).read_bytes().decode()
    kept = before.replace('"]}', '", "Bash(rm *)"]}').removesuffix("\r\n}")
    assert after.startswith(kept + ',\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n')
    assert after.endswith("\r\n\t}\r\n}")
    assert stat.S_IMODE((folder / SETTINGS).stat().st_mode) == 0o640


VALUES = st.recursive(
    st.none() | st.integers(2) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from('ab",'), inner),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(st.sampled_from("abc"), VALUES)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(DOCUMENTS, DOCUMENTS, st.sampled_from([None, 0, 2, "\t"]))
def test_revised_text_holds_the_new_document(old, new, indent):
    text = json.dumps(old, indent=indent)
    assert json.loads(revised(text, new)) == new
    assert revised(text, old) == text


def test_a_link_stays_a_link(project):
    shared = project({"settings.json": {"model": "m"}}, "shared") / "settings.json"
    folder = project({".claude/keep": ""})
    (folder / SETTINGS).symlink_to(shared)
    result = guarded().export(folder)
    assert (folder / SETTINGS).is_symlink()
    assert json.loads(shared.read_text()) == {"model": "m"} | hooks(COMMAND)
    assert "behind a link" in result.notes[0]


@pytest.mark.parametrize(
    "broken", ['{"a": 1,}', "[]", '{"hooks": []}', '{"a": 1, "a": 2}', "// note\n{}"]
)
def test_nothing_is_written_if_any_file_cannot_be_merged(project, broken):
    folder = project({".claude/settings.local.json": broken})
    bench = guarded()
    bench.add("Stop", "true", layer="local")
    before = tree(folder)
    with pytest.raises(WorkbenchError, match=r"settings\.local\.json.*Nothing was written"):
        bench.export(folder)
    assert tree(folder) == before


def test_a_failed_write_leaves_nothing_behind(project):
    folder = project({".claude/to-install": "a file where a folder must go"})
    bench = guarded()
    bench.add("Stop", "true", layer="user")
    with pytest.raises(WorkbenchError, match="cannot be written"):
        bench.export(folder)
    assert os.listdir(folder / ".claude") == ["to-install"]


def test_a_folder_below_the_current_one_is_shown_by_its_short_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = guarded().export("my-repo", dry_run=True)
    assert "Would write 2 files: my-repo\n" in str(result)
    assert str(tmp_path) not in result._repr_html_()


def test_a_dry_run_shows_the_diff_and_writes_nothing(tmp_path):
    result = guarded("echo '<b>\x1b[31m'").export(tmp_path / "new", dry_run=True)
    assert not (tmp_path / "new").exists()
    assert '+        "matcher": "Bash",' in str(result)
    assert "\x1b" not in str(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "trust the folder" in json.loads(json.dumps(result.to_dict()))["trust"]


def test_an_edit_replaces_what_the_bench_exported_and_a_switched_off_hook_leaves(project):
    folder = project({SETTINGS: hooks("theirs")})
    bench = guarded()
    bench.export(folder)
    bench.script("PreToolUse", "exit 2", matcher="Bash|Edit", name="guard")
    bench.export(folder)
    assert [(hook.action, hook.matcher) for hook in loaded(folder).hooks] == [
        ("theirs", "Bash"),
        (COMMAND, "Bash|Edit"),
    ]
    assert os.listdir(folder / ".claude/hooks") == ["guard.sh"]
    assert not bench.export(folder).changed
    bench.disable("guard")
    bench.export(folder)
    assert json.loads((folder / SETTINGS).read_text()) == hooks("theirs")


def test_a_new_bench_changes_the_matcher_of_its_own_script(tmp_path):
    guarded().export(tmp_path)
    guarded(matcher="Edit").export(tmp_path)
    assert json.loads((tmp_path / SETTINGS).read_text()) == hooks(COMMAND, matcher="Edit")


def test_a_hook_that_is_there_in_a_larger_group_is_not_added_again(project):
    bench = Workbench()
    bench.add("PreToolUse", "two", matcher="Bash")
    assert not bench.export(project({SETTINGS: hooks("one", "two")})).changed


def test_someone_elses_script_of_that_name_stays_in_use(project):
    folder = project(
        {SETTINGS: hooks(COMMAND, matcher="Edit"), ".claude/hooks/guard.sh": "#!/bin/sh\n# mine\n"}
    )
    assert "another script" in guarded().export(folder).notes[0]
    assert (folder / ".claude/hooks/guard.sh").read_text() == "#!/bin/sh\n# mine\n"
    assert [hook.matcher for hook in loaded(folder).hooks] == ["Edit", "Bash"]
    assert verdicts(loaded(folder), "git push --force") == ["block"]
    assert not guarded().export(folder).changed


def test_a_script_changed_by_hand_is_kept_beside_the_new_one(tmp_path):
    bench = guarded()
    bench.export(tmp_path)
    (tmp_path / ".claude/hooks/guard.sh").write_text("by hand")
    assert "guard.sh.1.bak" in bench.export(tmp_path).notes[0]
    assert (tmp_path / ".claude/hooks/guard.sh.1.bak").read_text() == "by hand"
    assert not bench.export(tmp_path).changed


def test_a_loaded_policy_gives_the_same_verdicts_elsewhere(project, tmp_path):
    origin = project(
        {
            SETTINGS: hooks('"$CLAUDE_PROJECT_DIR/my tools/guard.sh"', "exit 2", "./gone.sh")
            | {"permissions": {"deny": ["Bash(rm *)"]}},
            "my tools/guard.sh": '#!/bin/sh\n# never .env\n. "$(dirname "$0")/lib.sh"\n',
            "my tools/lib.sh": 'grep -qf "$(dirname "$0")/words.txt" && exit 2\nexit 0\n',
            "my tools/words.txt": "force\n",
            "gone.sh": "#!/bin/sh\nexit 2\n",
            ".env": "TOKEN=made-up",
        }
    )
    bench = loaded(origin)
    bench.disable("exit 2")
    bench.remove("gone.sh")
    bench.export(tmp_path / "other")
    assert sorted(tree(tmp_path / "other")) == [
        SETTINGS,
        "my tools/guard.sh",
        "my tools/lib.sh",
        "my tools/words.txt",
    ]
    assert verdicts(loaded(tmp_path / "other"), "git push --force", "rm x", "ls") == [
        "block",
        "block",
        "allow",
    ]
    assert not bench.export(tmp_path / "other").changed
    bench.disable("guard.sh")
    later = bench.export(tmp_path / "other")
    assert later.warnings == [f"The hook guard.sh is taken out of `{SETTINGS}`."]
    assert list(tree(tmp_path / "other")) == [SETTINGS]
    here = bench.export(origin)
    assert not here.changed
    assert "exit 2 is set aside in the bench, but stays" in " ".join(here.notes)


def test_options_are_carried_or_named(tmp_path):
    bench = guarded()
    bench.options.update(permission_mode="acceptEdits", bare=True)
    notes = bench.export(tmp_path).notes
    assert json.loads((tmp_path / SETTINGS).read_text())["permissions"] == {
        "defaultMode": "acceptEdits"
    }
    assert "`bare`" in notes[0]


def test_settings_that_the_runtime_will_ignore_are_named(project):
    assert "ignores" in guarded().export(project({SETTINGS: {"model": 3}})).notes[0]


def test_other_layers_wait_beside_the_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    bench = guarded(layer="user")
    bench.permit(deny="Bash(rm *)", layer="managed")
    notes = " ".join(bench.export(tmp_path / "project").notes)
    assert "~/.claude/settings.json" in notes
    assert "/etc/claude-code/managed-settings.json` on Linux" in notes
    assert "Application Support/ClaudeCode/managed-settings.json` on macOS" in notes
    waiting = tmp_path / "project/.claude/to-install"
    installed = loaded(
        tmp_path / "project", "claude-code", home=waiting / "user", managed=waiting / "managed"
    )
    assert verdicts(installed, "git push --force", "rm x") == ["block", "block"]
    with pytest.raises(WorkbenchError, match="no project's file"):
        guarded().export(tmp_path / "home")
    assert os.listdir(tmp_path) == ["project"]


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_every_layer_is_written_as_its_runtime_reads_it(runtime, tmp_path):
    bench, tables = Workbench(runtime), runtimes.get(runtime)
    for layer in tables.layers:
        bench.script(tables.moments["before_tool"].name, "exit 0", name=layer, layer=layer)
    assert [note for note in bench.export(tmp_path).notes if "not installed yet" not in note] == []
    waiting = {
        spec.base: next(tmp_path.rglob(f"to-install/{name}"), None)
        for name, spec in tables.layers.items()
    }
    folders = {"home": waiting.get("home"), "managed": waiting.get("managed")}
    again = loaded(tmp_path, runtime, trusted=True, **folders)  # that home has reviewed no hook
    assert sorted(hook.layer for hook in again.hooks if not hook.unloaded) == sorted(tables.layers)
    assert not bench.export(tmp_path).changed


def test_the_live_settings_are_what_export_writes(tmp_path):
    bench = guarded()
    bench.export(tmp_path)
    assert settings_texts(bench._workspace) == {SETTINGS: (tmp_path / SETTINGS).read_text()}
