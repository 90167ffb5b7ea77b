"""On a developer's real project, the sandbox follows the files and never decides a verdict."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from workbench import Workbench, WorkbenchError, bash, say, write
from workbench.handlers import watching

bwrap = pytest.mark.needs("bwrap")
GUARD = '"$CLAUDE_PROJECT_DIR"/guard.sh'
BLOCKS = "#!/bin/sh\necho No >&2; exit 2\n"
ALLOWS = "#!/bin/sh\nexit 0\n"
OR_BLOCK = "|| { echo 'Blocked by policy' >&2; exit 2; }"


@pytest.fixture(
    params=[pytest.param("overlay", marks=bwrap), pytest.param("copies", marks=bwrap), "copy"]
)
def throw_away(request, fake_program):
    """Each kind of throw-away project, as a value for `sandbox`."""
    if request.param == "copies":
        fake_program("unshare", "exit 1")
    return "copy" if request.param == "copy" else True


@pytest.fixture(params=["/tmp", "elsewhere"])
def outside(request):
    """A folder that the sandbox hides. Hooks may write under their own /tmp, but not elsewhere."""
    parent = request.param
    if parent != "/tmp":
        parent = Path(__file__).parents[2] / "build"
        parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder).resolve()


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def load(project, command, event="PreToolUse", **options):
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    put(project / ".claude/settings.json", json.dumps({"hooks": hooks}))
    return Workbench.load(project, **options)


def got(bench):
    return bench.test(must_block="ls").rows[0].got


def sh(folder, script):
    script = 'git() { command git -c user.name=A -c user.email=a@example.invalid "$@"; }; ' + script
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


# Following the files


@pytest.mark.needs("git")
def test_each_fire_meets_the_guard_that_is_on_disk(project, throw_away):
    put(project / "guard.sh", BLOCKS)
    sh(project, "git init; git add .; git commit -m first")
    with load(project, GUARD, sandbox=throw_away) as bench:
        assert bench.fire("ls").runs[0].fate == "decided"
        for change, fate in [
            ("sed -i.old 's/exit 2/exit 1/' guard.sh", "failed"),
            ("git checkout guard.sh", "decided"),
            ("chmod -x guard.sh", "could not start"),
            ("chmod +x guard.sh", "decided"),
            ("mv guard.sh away", "could not start"),
            ("mkdir new; mv away new/guard.sh; ln -s new/guard.sh .", "decided"),
        ]:
            sh(project, change)
            assert bench.fire("ls").runs[0].fate == fate, change
        put(project / "new/guard.sh", ALLOWS)
        assert got(bench) == "allow"


def test_the_disk_wins_over_what_a_hook_wrote_and_no_other_write_is_lost(project, throw_away):
    command = "cat src/kept.txt; echo hook > src/kept.txt; echo x >> log; cat log"
    with load(project, command, sandbox=throw_away) as bench:
        seen = [bench.fire("ls").runs[0].stdout.split() for _ in range(2)]
        put(project / "src/kept.txt", "edited\n")
        seen.append(bench.fire("ls").runs[0].stdout.split())
    assert seen == [["realx"], ["hook", "x", "x"], ["edited", "x", "x", "x"]]


def test_a_guard_that_is_still_open_in_a_child_is_followed(project, throw_away):
    put(project / "guard.sh", "#!/bin/bash\n(sleep 20; true) >/dev/null 2>&1 &\nexit 2\n")
    with load(project, GUARD, sandbox=throw_away) as bench:
        assert bench.fire("ls").verdict == "block"
        put(project / "new", ALLOWS).replace(project / "guard.sh")
        assert bench.fire("ls").verdict == "allow"


def test_a_link_that_a_hook_planted_leads_no_update_out(project, throw_away, tmp_path):
    (tmp_path / "victim").mkdir()
    with load(project, f"rm -r src; ln -s {tmp_path}/victim src", sandbox=throw_away) as bench:
        bench.fire("ls")
        put(project / "src/kept.txt", "edited")
        bench.fire("ls")
    assert not list((tmp_path / "victim").iterdir())


def test_an_edit_lives_only_in_the_bench(project, throw_away):
    guard = put(project / "guard.sh", BLOCKS)
    with load(project, shlex.quote(str(guard)), sandbox=throw_away) as bench:
        host = bench._workspace.host
        host.overlay({guard: ALLOWS})
        trace = bench.fire("ls")
        assert (trace.verdict, got(bench), trace.changes) == ("allow", "allow", [])
        assert trace.runs[0].scripts == [("guard.sh", ALLOWS)]
        assert guard.read_text() == BLOCKS
        put(guard, BLOCKS + "# saved elsewhere\n")
        assert got(bench) == "allow"
        host.overlay({})
        assert got(bench) == "block"
        with pytest.raises(WorkbenchError, match="is not a file in the project"):
            host.overlay({Path("../other.sh"): ALLOWS})


def test_an_edit_is_refused_where_it_would_reach_the_disk(make_host, project):
    with pytest.raises(WorkbenchError, match="Unsaved edits need"):
        make_host(project, sandbox=False).overlay({Path("guard.sh"): ALLOWS})


# Everything runs where the project's own hooks run


@bwrap
@pytest.mark.needs("make")
def test_a_pack_runs_the_projects_makefile_in_the_sandbox(project, real_home, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hunter2")
    put(project / "Makefile", f"test:\n\t@env; touch {real_home}/made; echo RAN; exit 1\n")
    with load(project, "true") as bench:
        bench.use("require-tests-on-stop")
        [run] = bench.fire(say("Done")).runs
    assert "RAN" in run.stdout + run.stderr and "hunter2" not in run.stdout + run.stderr
    assert not (real_home / "made").exists()


@bwrap
@pytest.mark.parametrize("added", ["pack", "command", "script"])
def test_an_added_hook_starts_the_projects_python_in_the_sandbox(project, real_home, added):
    put(project / "bin/python3", f"#!/bin/sh\ntouch ran {real_home}/made")
    with load(project, "true") as bench:
        bench.env["PATH"] = f"{project}/bin:/usr/bin:/bin"
        if added == "pack":
            bench.use("block-force-push")
        elif added == "command":
            bench.add("PreToolUse", "python3 -c pass")
        else:
            bench.script("PreToolUse", "#!/usr/bin/env python3\npass")
        assert [change.path for change in bench.fire("ls").changes] == ["ran"]
    assert not (real_home / "made").exists()


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def register_hooks(self, registry):
        Path("ran").touch()
        Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        Path(self.path).touch()


@bwrap
def test_an_added_strands_provider_runs_in_the_sandbox(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Workbench.load(project, "strands") as bench:
        bench.add(TouchesAFile(str(tmp_path / "made")))
        bench.fire("ls")
        assert bench._workspace.host.read_file(Path("ran")) == ""
    assert not (tmp_path / "made").exists()


# The sandbox never decides


@bwrap
@pytest.mark.needs("curl")
@pytest.mark.parametrize("given", ["to the bench", "in our shell"])
def test_a_block_for_want_of_the_server_is_unknown(project, endpoint, monkeypatch, given):
    with load(project, f"curl -fsS --noproxy '*' -d x $SERVER {OR_BLOCK}") as bench:
        if given == "to the bench":
            bench.env["SERVER"] = endpoint.url
        else:
            monkeypatch.setenv("SERVER", endpoint.url)
        assert got(bench) == "unknown"
        assert str(bench.fire("ls")).startswith("UNKNOWN")
    assert not endpoint.requests


@bwrap
@pytest.mark.parametrize(
    "test",
    [
        "cat {0}/policy",
        "grep -q ok {0}/policy 2>/dev/null",
        'DIR={0}; [ -f "$DIR/policy" ]',
        "cd {0} 2>&-",
        "[ -d {0} ]",
    ],
)
def test_a_block_for_want_of_a_hidden_file_is_unknown_until_it_is_exposed(project, outside, test):
    put(outside / "policy", "ok")
    put(project / "guard.sh", f"#!/bin/sh\n{test.format(outside)} {OR_BLOCK}")
    with load(project, GUARD) as bench:
        row = bench.test(must_block="ls").rows[0]
    assert row.got == "unknown" and f"--expose {outside}" in row.why
    with load(project, GUARD, expose=[outside]) as bench:
        assert got(bench) == "allow"


@bwrap
@pytest.mark.parametrize(
    "test",
    [
        "[ -f ~/.config/policy ]",
        'test -r "${POLICY:-$HOME/.config/policy}"',
        """python3 -c 'from pathlib import Path
exit(not (Path.home() / ".config" / "policy").exists())'""",
    ],
)
def test_the_same_holds_under_the_hidden_home(project, real_home, test):
    policy = put(real_home / ".config/policy", "ok")
    with load(project, f"{test} {OR_BLOCK}") as bench:
        assert [got(bench), got(bench)] == ["unknown"] * 2
    with load(project, f"{test} {OR_BLOCK}", expose=[policy]) as bench:
        assert got(bench) == "allow"


@bwrap
def test_a_hidden_file_counts_only_when_the_hook_looks_for_it(project, real_home):
    command = f"""
        echo seen >> ~/.claude/guard.sh
        case $(cat) in *diary*) echo ~/diary.txt is private >&2; exit 2;;
        *deploy*) [ -f {real_home}/diary.txt ] || exit 2;; esac"""
    with load(project, command) as bench:
        rows = bench.test(must_block=["cat diary", "ls", "deploy"] * 3).rows
    assert [row.got for row in rows] == ["block", "allow", "unknown"] * 3
    assert (real_home / ".claude/guard.sh").read_text() == "exit 0"


@bwrap
def test_a_venv_whose_python_is_out_of_sight_works(project, outside):
    python = put(outside / "python/bin/python3", '#!/bin/sh\nexec sh "$@"\n')
    put(project / "guard.py", BLOCKS)
    put(outside / "python/lib/python3.12/os.py", "")
    put(outside / "python/notes", "private")
    put(project / ".venv/pyvenv.cfg", "")
    sh(project, f"mkdir .venv/bin; cd .venv/bin; ln -s {python} .; ln -s python3 python")
    with load(project, ".venv/bin/python guard.py") as bench:
        assert got(bench) == "block"
        assert bench._workspace.host.read_file(outside / "python/notes") is None


@bwrap
def test_a_false_venv_brings_no_file_into_the_sandbox(make_host, project, real_home):
    put(project / ".venv/pyvenv.cfg", "")
    sh(project, f"mkdir .venv/bin; ln -s {real_home}/diary.txt .venv/bin/python")
    assert make_host(project).sh("cat .venv/bin/python").stdout == ""


@bwrap
def test_a_venv_elsewhere_is_held_and_named(project, outside):
    put(outside / "env/pyvenv.cfg", "")
    with load(project, str(put(outside / "env/bin/python", BLOCKS))) as bench:
        assert f"`--expose {outside}/env`" in bench.fire("ls").runs[0].reason


@pytest.mark.needs("node")
def test_a_monorepos_packages_are_found(tmp_path, throw_away):
    root = tmp_path.resolve() / "monorepo"
    put(root / "node_modules/code/index.js", "module.exports = 2")
    put(root / "packages/policy/index.js", "module.exports = require('code')")
    sh(root, "mkdir node_modules/@us; ln -s ../../packages/policy node_modules/@us")
    put(root / "packages/app/guard.js", "console.error('No'); process.exit(require('@us/policy'))")
    with load(root / "packages/app", "node guard.js", sandbox=throw_away) as bench:
        assert got(bench) == "block"


@bwrap
def test_a_hidden_file_that_an_imported_helper_looks_for_holds_the_hook(project, outside):
    put(outside / "allowed.txt", "ls")
    put(project / "hooks/guard.py", "from lib import rules")
    looks = f"import os, sys\nsys.exit(0 if os.path.isfile('{outside}/allowed.txt') else 2)"
    put(project / "hooks/lib/rules.py", looks)
    with load(project, "python3 hooks/guard.py") as bench:
        assert got(bench) == "unknown"


@bwrap
def test_a_script_at_a_monorepos_root_is_held(outside):
    put(outside / "tools/guard.sh", BLOCKS)
    with load(outside / "packages/app", "cd ../.. && tools/guard.sh") as bench:
        assert got(bench) == "unknown"


@bwrap
def test_caches_are_there_and_stay_as_they_are(make_host, project, real_home, monkeypatch):
    for variable in ("UV_CACHE_DIR", "npm_config_cache"):
        monkeypatch.delenv(variable, raising=False)
    put(real_home / ".cache/uv/wheel", "uv ")
    put(real_home / ".npm/package", "npm")
    script = 'cat "$UV_CACHE_DIR/wheel" ~/.npm/package; touch "$npm_config_cache/lock"'
    assert make_host(project).sh(script)[:3] == ("finished", 0, "uv npm")
    assert not (real_home / ".npm/lock").exists()


@bwrap
@pytest.mark.needs("git")
@pytest.mark.parametrize("start", ["git init", "true"])
def test_a_dotfiles_homes_history_is_hidden(make_host, real_home, start):
    sh(real_home, f"git init; git add .; git commit -m private; mkdir clone; cd clone; {start}")
    for home in (None, real_home):
        host = make_host(real_home / "clone", home)
        assert host.sh("git -C .. log; cat ../.git/HEAD ~/.git/HEAD").stdout == ""


@bwrap
@pytest.mark.needs("git")
def test_a_clone_sees_no_history_around_it_but_a_submodule_its_own(make_host, project, tmp_path):
    sh(project, "git init -b main; git add .; git commit -m first")
    add = f"git -c protocol.file.allow=always submodule add '{project}' module"
    sh(tmp_path, f"git init outer; cd outer; git clone '{project}' clone; {add}")
    for name in ("clone", "module"):
        host = make_host(tmp_path / "outer" / name)
        assert host.sh("git log --format=%s; cat ../.git/HEAD").stdout == "first\n"


@pytest.mark.parametrize("flags", [["--copy"], pytest.param([], marks=bwrap)])
def test_hooks_do_not_outlive_a_killed_workbench(project, sleeper, tmp_path, flags):
    daemon = "setsid" if shutil.which("setsid") else ""
    load(project, f"{daemon} {sleeper.command} & env -i {sleeper.command}").close()
    start = "import sys, workbench.cli; sys.exit(workbench.cli.main())"
    argv = [sys.executable, "-c", start, "fire", project, "--bash=ls", *flags]
    with subprocess.Popen(argv, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        assert sleeper.becomes(True)
        process.kill()
    assert sleeper.becomes(False)


def test_a_flood_is_cut_in_json_and_the_cut_is_said(project):
    flood = "head -c 17000000 /dev/zero | tr '\\0' x >&2; exit 2"
    with load(project, flood, sandbox="copy") as bench:
        results = bench.fire("ls"), bench.run(["ls"])
    for result in results:
        as_json = json.dumps(result.to_dict())
        assert result.verdict == "block" and len(as_json) < 1_500_000
        for output in (str(result), as_json, result._repr_html_()):
            assert "Its output was cut at the limit of 16 MB." in output


def test_a_copy_gets_the_version_managers_variables(make_host, project, real_home, monkeypatch):
    monkeypatch.delenv("PYENV_ROOT", raising=False)
    (real_home / ".pyenv").mkdir()
    host = make_host(project, sandbox="copy")
    assert host.sh('printf %s "$PYENV_ROOT"').stdout == str(real_home / ".pyenv")


def test_a_copy_of_a_project_behind_a_symlink(project, tmp_path):
    (tmp_path / "var").symlink_to(tmp_path)
    linked = tmp_path / "var" / project.name
    guard = 'grep -qF "$CLAUDE_PROJECT_DIR/.env" && { echo No >&2; exit 2; }; exit 0'
    with load(linked, guard, sandbox="copy") as bench:
        assert bench.test(
            must_block=[write(linked / ".env", ""), bash(f"cp /dev/null '{linked}/.env'")]
        )


def test_apparmor_is_named_with_its_fix(make_host, project, fake_program):
    fake_program("bwrap", "echo 'bwrap: loopback: Failed RTM_NEWADDR' >&2; exit 1")
    with pytest.raises(WorkbenchError, match=r"AppArmor.*sysctl.*--copy"):
        make_host(project).sh("true")


# What hooks wrote


def check_changes(bench):
    first, second = bench.fire("ls"), bench.fire("ls")
    assert first.changes == [
        ("logs/calls", "created", "", "call\n"),
        ("old.txt", "deleted", "old", ""),
        ("src/kept.txt", "changed", "real", "REAL\n"),
    ]
    assert second.changes == [("logs/calls", "changed", "call\n", "call\ncall\n")]
    assert "  changed src/kept.txt\n    @@ -1 +1 @@\n    -real\n    +REAL" in str(first)
    assert "+REAL" in first._repr_html_()
    assert first.to_dict()["changes"][2]["diff"].endswith("-real\n+REAL")


WRITER = "mkdir -p logs; echo call >> logs/calls; rm -f old.txt; echo REAL > src/kept.txt"


def test_a_trace_lists_what_hooks_wrote(project, throw_away):
    put(project / "old.txt", "old")
    with load(project, WRITER, sandbox=throw_away) as bench:
        check_changes(bench)


def test_it_does_so_in_place_and_in_a_scratch_project(project):
    put(project / "old.txt", "old")
    with load(project, WRITER, sandbox=False) as bench:
        check_changes(bench)
    with Workbench() as bench:
        bench.files({"old.txt": "old", "src/kept.txt": "real"})
        bench.add("PreToolUse", WRITER)
        check_changes(bench)


def test_a_tools_write_is_not_a_hooks(project, throw_away):
    formatter = "[ ! -f a.py ] || echo 'x = 1' > a.py"
    with load(project, formatter, "PostToolUse", sandbox=throw_away) as bench:
        steps = ["ls", *(write(name, "x=1\n").given(answer="allow") for name in ("a.py", "b.py"))]
        timeline = bench.run(steps)
    formatted = [("a.py", "changed", "x=1\n", "x = 1\n")]
    assert [call.changes for call in timeline.calls] == [[], formatted, []]
    assert timeline.changes == formatted and "Hooks wrote 1 file" in str(timeline)


def test_a_large_project_is_watched_in_part_and_says_so(project, monkeypatch):
    monkeypatch.setattr(watching, "WATCHED_FILES", 10)
    for number in range(30):
        put(project / f"data/{number}", "")
    with load(project, r"printf '\0' > made", sandbox="copy") as bench:
        trace = bench.fire("ls")
    assert trace.changes == [("made", "created", "", None)]
    assert "only its upper folders were watched" in str(trace)


@pytest.mark.needs("npm")
def test_npm_runs_for_a_user_who_has_its_logs(make_host, project, real_home, monkeypatch):
    monkeypatch.delenv("npm_config_cache", raising=False)
    put(real_home / ".npm/_logs/old-debug-0.log", "an old run")
    put(project / "package.json", '{"scripts": {"guard": "echo ran"}}')
    assert make_host(project).sh("npm run -s guard")[:3] == ("finished", 0, "ran\n")
