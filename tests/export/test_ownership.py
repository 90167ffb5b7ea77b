"""Export changes what it wrote, from any process, and nothing else."""

import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench import Workbench, WorkbenchError, runtimes
from workbench.cli import main

SETTINGS = ".claude/settings.json"
RECORD = ".claude/workbench-export.json"
TEAM_RECORD = ".claude/workbench-export/team.json"
SCRIPT = ".claude/hooks/guard.sh"
COMMAND = f'"$CLAUDE_PROJECT_DIR"/{SCRIPT}'
GUARD = "grep -q force || exit 0\necho no >&2; exit 2"


def guarded(source=GUARD, **arguments):
    bench = Workbench()
    bench.script("PreToolUse", source, **{"matcher": "Bash", "name": "guard"} | arguments)
    return bench


def hooks(*commands, matcher="Bash"):
    handlers = [{"type": "command", "command": command} for command in commands]
    return {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}


def loaded(folder, runtime=None):
    return Workbench.load(folder, runtime, sandbox=False)


def settings(folder):
    return json.loads((folder / SETTINGS).read_text())


def matchers(folder, runtime=None):
    return [hook.matcher for hook in loaded(folder, runtime).hooks]


def record_of(folder):
    """The text of each of the record's files, by path."""
    paths = [folder / RECORD, *(folder / RECORD).with_suffix("").iterdir()]
    return {path.relative_to(folder): path.read_text() for path in paths}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def add_by_hand(folder, matcher):
    document = settings(folder)
    document["hooks"]["PreToolUse"] += hooks(COMMAND, matcher=matcher)["hooks"]["PreToolUse"]
    (folder / SETTINGS).write_text(json.dumps(document))


def run_script(path, line):
    """Export from a script of that name, in a process of its own."""
    path.write_text(f"from workbench import *\nb = Workbench()\n{line}\nprint(b.export('repo'))")
    return subprocess.check_output([sys.executable, path], cwd=path.parent, text=True)


# What the user wrote


def test_an_entry_written_by_hand_stays_with_its_script(tmp_path):
    guarded().export(tmp_path)
    add_by_hand(tmp_path, "Write|Edit")
    bench = guarded(timeout=5)
    bench.export(tmp_path)
    timeouts = {hook.matcher: hook.fields.get("timeout") for hook in loaded(tmp_path).hooks}
    assert timeouts == {"Bash": 5, "Write|Edit": None}
    bench.remove("guard")
    bench.export(tmp_path)
    assert matchers(tmp_path) == ["Write|Edit"]
    assert (tmp_path / SCRIPT).exists()


def test_a_timeout_set_by_hand_stays_and_is_not_doubled(tmp_path):
    guarded(timeout=5).export(tmp_path)
    edit(tmp_path / SETTINGS, '"timeout": 5', '"timeout": 50')
    result = guarded(timeout=5).export(tmp_path)
    assert not result.changed
    assert "another timeout" in result.notes[0]


def test_what_the_user_wrote_first_never_becomes_ours(project):
    before = hooks("true") | {"permissions": {"allow": ["Read"]}}
    folder = project({SETTINGS: before})
    bench = Workbench()
    bench.add("PreToolUse", "true", matcher="Bash")
    bench.permit(allow="Read")
    bench.export(folder)
    bench.remove("true")
    bench.remove("Read")
    bench.export(folder, prune=True)
    assert settings(folder) == before


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_the_targets_own_files_stay(project, runtime):
    guard = "#!/bin/sh\ngrep -q setup.py || exit 0\necho no >&2; exit 2\n"
    source = project({SETTINGS: hooks(COMMAND), SCRIPT: guard, "setup.py": "source"}, "source")
    own = {SCRIPT: "#!/bin/sh\n", ".codex/hooks/guard.sh": "#!/bin/sh\n", "setup.py": "target"}
    target = project(own, "target")
    for changed in (True, False):
        bench = loaded(source)
        bench = bench if runtime == bench.runtime else bench.port(runtime)
        assert bench.export(target).changed is changed
    assert {name: (target / name).read_text() for name in own} == own
    assert loaded(target, runtime).fire("rm setup.py").decided_by.kind == "hook"
    assert "setup.py" not in [file.path for file in bench.export(target / "empty").files]


def test_a_helper_that_differs_stays_and_is_named(project):
    files = {SETTINGS: hooks(COMMAND), SCRIPT: "#!/bin/sh\npython3 lint.py\n", "lint.py": "source"}
    target = project({"lint.py": "target"}, "target")
    result = loaded(project(files)).export(target)
    assert (target / "lint.py").read_text() == "target"
    assert "`lint.py`, which differs here" in result.warnings[0]


def test_a_backup_is_as_private_as_its_file(tmp_path):
    guarded().export(tmp_path)
    (tmp_path / SCRIPT).write_text("private")
    (tmp_path / SCRIPT).chmod(0o600)
    guarded().export(tmp_path)
    assert stat.S_IMODE((tmp_path / f"{SCRIPT}.1.bak").stat().st_mode) == 0o600


# Permissions


@pytest.mark.parametrize("before", [{"defaultMode": "plan"}, {}])
def test_the_mode_stays_unless_the_change_is_asked_for(project, before):
    folder = project({SETTINGS: {"permissions": before}})
    bench = guarded()
    bench.options["permission_mode"] = "bypassPermissions"
    assert "set_mode=True" in str(bench.export(folder)).partition("\n\n")[0]
    assert settings(folder)["permissions"] == before
    export = bench.export(folder, set_mode=True)
    assert "to `bypassPermissions`" in export.widened[0]
    assert any("ignores the mode `bypassPermissions`" in each for each in export.warnings)
    assert settings(folder)["permissions"] == {"defaultMode": "bypassPermissions"}


def test_wider_permissions_stand_in_the_summary(tmp_path):
    bench = Workbench()
    bench.permit(deny="Bash(rm *)")
    assert bench.export(tmp_path).widened == []
    bench.remove("Bash(rm *)")
    bench.permit(allow="Bash(<git> *)")
    result = bench.export(tmp_path)
    assert result.to_dict()["widened"] == [
        f"`{SETTINGS}` allows `Bash(<git> *)`.",
        f"`{SETTINGS}` no longer denies `Bash(rm *)`.",
    ]
    assert "Bash(<git> *)" in str(result).partition("\n\n")[0]
    assert "Bash(&lt;git&gt; *)" in result._repr_html_().partition("<details")[0]


@pytest.mark.parametrize("make", [guarded, Workbench])
@pytest.mark.parametrize("name", ["team", None])
def test_only_a_name_lets_a_rebuilt_bench_take_a_rule_out(tmp_path, make, name):
    for rules in (["Read", "Bash(git *)"], ["Read"]):
        bench = make()
        bench.permit(allow=rules)
        result = bench.export(tmp_path, name=name)
    if not name:
        assert 'prune=["permissions.allow: Bash(git *)"]' in " ".join(str(result).split())
        bench.export(tmp_path, prune=["permissions.allow: Bash(git *)"])
    assert settings(tmp_path)["permissions"] == {"allow": ["Read"]}


# Knowing a bench again


@pytest.mark.parametrize("name, count", [("guard", 1), (None, 2), ("pretooluse", 2)])
@pytest.mark.parametrize("runtime", ["claude-code", "gemini-cli"])
def test_a_new_matcher_replaces_the_old_one_only_under_a_chosen_name(
    tmp_path, name, count, runtime
):
    for matcher in ("Bash", "Write"):
        bench = guarded(matcher=matcher, name=name)
        (bench if runtime == bench.runtime else bench.port(runtime)).export(tmp_path)
    assert len(matchers(tmp_path)) == count
    assert (loaded(tmp_path).fire("git push --force").decided_by.kind == "hook") is (count == 2)


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_a_hook_switched_off_after_a_rebuild_leaves_with_its_scripts(tmp_path, runtime):
    for is_on in (True, False):
        bench = Workbench(runtime)
        bench.script(runtimes.get(runtime).moments["before_tool"].name, "exit 2", name="guard")
        if not is_on:
            bench.disable("guard")
        assert bench.export(tmp_path).changed
    assert loaded(tmp_path, runtime).hooks == []
    assert not list(tmp_path.rglob("guard.sh"))


def test_two_scripts_of_one_name_keep_each_others_hooks(tmp_path):
    run_script(tmp_path / "policy.py", f"b.script('PreToolUse', {GUARD!r}, matcher='Bash')")
    second = run_script(tmp_path / "policy.py", "b.script('PreToolUse', ': log', matcher='Bash')")
    assert 'prune=["pretooluse"]' in second
    assert loaded(tmp_path / "repo").fire("git push --force").verdict == "block"
    assert len(loaded(tmp_path / "repo").hooks) == 2


def test_a_hook_of_the_same_name_is_replaced_and_the_export_says_so(tmp_path):
    guarded().export(tmp_path)
    result = guarded("exit 0").export(tmp_path)
    assert result.weakened == ["The hook guard gets other code, which may stop less."]
    assert len(loaded(tmp_path).hooks) == 1


@pytest.mark.parametrize("first, second", [("a", "b"), ("a", None), (None, "b")])
def test_a_named_bench_neither_gives_nor_takes_a_hook_of_the_same_name(tmp_path, first, second):
    guarded().export(tmp_path, name=first)
    result = guarded("exit 0").export(tmp_path, name=second)
    assert (result.weakened, [each.name for each in result.left_over]) == ([], ["guard"])
    assert loaded(tmp_path).fire("git push --force").verdict == "block"


def test_a_script_that_is_edited_and_run_again_keeps_one_file_in_the_record(tmp_path):
    for number in range(3):
        bench = guarded(f"exit {number}")
        bench.permit(deny=[f"Read(file{each})" for each in range(number + 1)])
        bench.export(tmp_path)
    assert len(record_of(tmp_path)) == 2


def test_a_copy_does_not_own_what_its_original_exported(tmp_path):
    bench = guarded(name=None)
    bench.export(tmp_path, name="team")
    copy = bench.copy()
    copy.remove("pretooluse")
    assert not copy.export(tmp_path).changed


@pytest.mark.parametrize("name", ["team", "other", None])
def test_a_loaded_bench_keeps_what_it_loaded_under_any_name(tmp_path, name):
    bench = guarded()
    bench.permit(deny="Bash(rm *)")
    bench.export(tmp_path, name="team")
    again = loaded(tmp_path)
    again.add("Stop", "true")
    assert again.export(tmp_path, name=name).weakened == []
    assert (len(loaded(tmp_path).hooks), len(loaded(tmp_path).rules)) == (2, 1)


@pytest.mark.parametrize("name, count", [("team", 1), (None, 1), ("other", 2)])
def test_a_loaded_bench_replaces_the_hook_that_it_names(tmp_path, name, count):
    guarded().export(tmp_path, name="team")
    bench = loaded(tmp_path)
    bench.script("PreToolUse", "exit 2", matcher="Bash", name="guard")
    bench.export(tmp_path, name=name)
    assert len(loaded(tmp_path).hooks) == len(bench.hooks) == count


def test_a_loaded_rule_is_taken_out_only_if_an_export_wrote_it(project, tmp_path):
    folder = project({SETTINGS: {"permissions": {"deny": ["Read"]}}})
    first = Workbench()
    first.permit(deny="Write")
    first.export(folder, name="team")
    bench = loaded(folder)
    bench.remove("Read")
    bench.remove("Write")
    assert bench.rules == []
    bench.export(tmp_path / "copy")
    assert loaded(tmp_path / "copy", "claude-code").rules == []
    result = bench.export(folder)
    assert result.weakened == [f"`{SETTINGS}` no longer denies `Write`."]
    assert "`Read` is set aside in the bench, but stays" in result.notes[0]
    assert settings(folder)["permissions"] == {"deny": ["Read"]}


@pytest.mark.parametrize(
    "file, text",
    [
        (".cursor/hooks.json", {"hooks": {"beforeShellExecution": [{"command": SCRIPT}]}}),
        (".codex/config.toml", f'[[hooks.Stop.hooks]]\ncommand = "./{SCRIPT}"'),
        (".github/hooks/team.json", {"hooks": {"preToolUse": [{"bash": f"sh {SCRIPT}"}]}}),
        (".gemini/hooks/lib/all.sh", f"#!/bin/sh\nexec {SCRIPT}"),
    ],
)
def test_a_script_that_another_runtime_names_stays(project, file, text):
    folder = project({file: text})
    guarded().export(folder, name="team")
    result = Workbench().export(folder, name="team")
    assert result.notes == [f"`{SCRIPT}` stays, since `{file}` names it."]
    assert (folder / SCRIPT).exists()


def test_another_runtimes_script_of_the_same_name_keeps_nothing(tmp_path):
    guarded().port("codex").export(tmp_path)
    guarded().export(tmp_path, name="team")
    Workbench().export(tmp_path, name="team")
    assert not (tmp_path / SCRIPT).exists()


def test_benches_share_a_folder_until_one_prunes(tmp_path):
    first, second = guarded(name=None), guarded("exit 0", name=None)
    first.permit(allow="Read", deny="Write")
    second.permit(deny="Write")
    first.export(tmp_path)
    result = second.export(tmp_path)
    assert [entry.name for entry in result.left_over] == ["permissions.allow: Read", "pretooluse"]
    assert "prune=True" in str(result)
    assert not first.export(tmp_path).changed
    first.remove("Write")
    assert not first.export(tmp_path).changed  # the second bench still wants the rule
    with pytest.raises(WorkbenchError, match="Did you mean 'pretooluse'"):
        second.export(tmp_path, prune=["pretool"])
    assert len(second.export(tmp_path, prune=["Read"]).left_over) == 1
    assert second.export(tmp_path, prune=True).left_over == []
    assert settings(tmp_path)["permissions"] == {"deny": ["Write"]}
    assert loaded(tmp_path).fire("git push --force").verdict != "block"


def test_a_hook_that_two_benches_have_stays_until_both_drop_it(tmp_path):
    def bench_with(name):
        bench = guarded()
        bench.add("Stop", f": {name}", name=name)
        return bench

    for name in ("first", "second", "first", "second"):
        bench_with(name).export(tmp_path)
    for name, stays in (("second", True), ("first", False)):
        bench = bench_with(name)
        bench.disable("guard")
        bench.export(tmp_path)
        assert (loaded(tmp_path).fire("git push --force").verdict == "block") is stays


@pytest.mark.parametrize("name, left_over", [(None, ["log"]), ("team", [])])
def test_only_a_named_bench_removes_a_hook_that_it_lacks(tmp_path, name, left_over):
    bench = guarded()
    bench.add("Stop", "true", name="log")
    bench.export(tmp_path, name=name)
    assert [entry.name for entry in guarded().export(tmp_path, name=name).left_over] == left_over
    assert len(loaded(tmp_path).hooks) == 1 + len(left_over)


def test_a_hook_exported_into_its_loaded_project_is_one_hook(project):
    folder = project({SETTINGS: hooks("true")})
    for source in (GUARD, "exit 2"):
        bench = loaded(folder)
        bench.script("PreToolUse", source, matcher="Bash", name="guard")
        bench.permit(deny="Write")
        bench.export(folder)
        assert ([hook.name for hook in bench.hooks], len(bench.rules)) == (["true", "guard"], 1)
    bench.disable("guard")
    assert bench.fire("git push --force").verdict != "block"
    bench.export(folder)
    assert [hook.name for hook in loaded(folder).hooks] == ["true"]


def test_an_exported_hook_is_switched_off_in_its_loaded_project(tmp_path):
    guarded().export(tmp_path)
    add_by_hand(tmp_path, "Write")
    bench = loaded(tmp_path)
    bench.disable("guard.sh")
    bench.export(tmp_path)
    assert [(hook.matcher, hook.enabled) for hook in bench.hooks] == [("Write", True)]


def test_exports_at_the_same_time_all_land(tmp_path):
    benches = [guarded(f"exit {number}", name=f"hook{number}") for number in range(6)]
    with ThreadPoolExecutor(len(benches)) as pool:
        list(pool.map(lambda bench: bench.export(tmp_path / "new"), benches))
    assert len(loaded(tmp_path / "new").hooks) == len(benches)


# The folder and its record


@pytest.mark.parametrize("inner", [".claude", ".claude/hooks", ".codex"])
def test_a_settings_folder_is_refused(tmp_path, inner):
    with pytest.raises(WorkbenchError, match=f"not a project. Name the .*{tmp_path.name}\\."):
        guarded().export(tmp_path / inner)
    assert not list(tmp_path.iterdir())


def test_a_new_folder_is_called_new(project):
    result = guarded().export(project({}, "my-repo").with_name("my-rpeo"))
    assert "This is a new folder" in str(result)
    assert "Did you mean `my-repo`?" in str(result)
    assert "wb-banner wb-good" not in result._repr_html_()


def test_the_record_holds_no_path_and_no_secret(tmp_path):
    for name in ("one", "two"):
        bench = guarded()
        bench.add("Stop", url="http://127.0.0.1:9/", headers={"Key": "made-up"}, name="report")
        bench.add("Stop", "KEY=made-up report")
        bench.permit(allow="Bash(PGPASSWORD=made-up psql *)", layer="local")
        bench.export(tmp_path / name)
    assert record_of(tmp_path / "one") == record_of(tmp_path / "two")
    loaded(tmp_path / "one").export(tmp_path / "copy")
    assert "made-up" in (tmp_path / "copy/.claude/settings.local.json").read_text()
    assert "made-up" not in str(record_of(tmp_path / "one") | record_of(tmp_path / "copy"))


@pytest.mark.parametrize(
    "file, old, new, cause",
    [
        (RECORD, '"version": 2', '"version": 3', "later release"),
        (TEAM_RECORD, '"entries"', '<<<<<<< HEAD\n"entries"', "not valid JSON"),
        (TEAM_RECORD, f'"{SCRIPT}"', '"../other"', "not a path inside"),
    ],
)
def test_a_record_that_cannot_be_read_stops_the_export(tmp_path, file, old, new, cause):
    guarded().export(tmp_path, name="team")
    edit(tmp_path / file, old, new)
    with pytest.raises(WorkbenchError, match=rf"{file}:\d+.*{cause}.*Nothing was written"):
        guarded(matcher="Edit").export(tmp_path)
    assert matchers(tmp_path) == ["Bash"]


def test_a_checkout_with_other_line_ends_is_still_ours(tmp_path):
    guarded().export(tmp_path)
    for name in (SCRIPT, *record_of(tmp_path)):
        edit(tmp_path / name, "\n", "\r\n")
    assert guarded("exit 2").export(tmp_path).changed
    assert not list(tmp_path.rglob("*.bak"))


# The command line


@pytest.mark.parametrize("out", ["project", "other"])
def test_port_check_fails_until_the_copy_is_up_to_date(project, tmp_path, capsys, out):
    source = project({SETTINGS: hooks(COMMAND, "true"), SCRIPT: f"#!/bin/sh\n{GUARD}\n"})
    port = ["port", str(source), "--runtime=claude-code", "--to=codex", f"--out={tmp_path / out}"]

    def check():
        capsys.readouterr()
        return main([*port, "--check"]), capsys.readouterr().out.partition("  ")[0]

    changes = [
        lambda: None,
        lambda: edit(source / SCRIPT, "force", "publish"),
        lambda: project({SETTINGS: hooks("true", matcher="Bash|Edit")}),
    ]
    for change in changes:
        change()
        assert check() == check() == (1, "OUT OF DATE")
        assert main(port) == 0
        assert check() == (0, "UP TO DATE")
    assert len(matchers(tmp_path / out, "codex")) == 1
    assert not list((tmp_path / out / ".codex").rglob("guard.sh*"))


def test_a_report_never_overwrites_its_input(project):
    path = project({SETTINGS: hooks("true")}) / SETTINGS
    assert main(["check", str(path), "--html", str(path)]) == 2
    assert json.loads(path.read_text()) == hooks("true")


def test_a_port_has_a_report_without_a_suite(project, tmp_path):
    report = tmp_path / "port.html"
    folder = project({SETTINGS: hooks("true")})
    assert main(["port", str(folder), "--to=codex", f"--out={folder}", f"--html={report}"]) == 0
    assert ".codex/hooks.json" in report.read_text()
