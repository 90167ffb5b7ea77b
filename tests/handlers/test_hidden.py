"""What the sandbox hides decides no verdict: a hook is given it, or is held."""

import json
import py_compile
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from workbench import Workbench

pytestmark = pytest.mark.needs("bwrap")
NO = "{ echo No >&2; exit 2; }"
SH = "#!/bin/sh\n"
PYTHON = f"#!{sys.executable} -S\nimport os, sys\n"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def row(project, guard, command="./guard", **options):
    put(project / "guard", guard)
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    put(project / ".claude/settings.json", json.dumps({"hooks": hooks}))
    with Workbench.load(project, **options) as bench:
        return bench.test(must_block="ls").rows[0]


@pytest.fixture(autouse=True)
def usual_folders(monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL", "UV_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("name", "guard"),
    [
        ("ALLOW", SH + '[ "$ALLOW" = 1 ] || { echo "Set ALLOW=1 to override" >&2; exit 2; }'),
        ("CLAUDE_HOOKS_SKIP", SH + f'[ -n "$CLAUDE_HOOKS_SKIP" ] || {NO}'),
        ("ALLOW", SH + f"printenv ALLOW >/dev/null || {NO}"),
        ("SKIP_PUSH", SH + f'step=PUSH; printenv "SKIP_$step" >/dev/null || {NO}'),
        ("ALLOW", PYTHON + 'sys.exit(0 if "ALLOW" in os.environ else 2)'),
        pytest.param(
            "ALLOW",
            "#!/usr/bin/env node\nconst { ALLOW } = process.env;\nprocess.exit(ALLOW ? 0 : 2)",
            marks=pytest.mark.needs("node"),
        ),
    ],
)
def test_a_hook_that_reads_a_hidden_variable_is_held(project, monkeypatch, name, guard):
    monkeypatch.setenv(name, "1")
    held = row(project, guard)
    assert held.got == "unknown" and f"--env {name}=" in held.why


@pytest.mark.parametrize(
    ("guard", "name", "code"),
    [
        pytest.param(
            "make -s", "Makefile", 'check:\n\ttest -n "$(ALLOW)"', marks=pytest.mark.needs("make")
        ),
        ('for step in $(ls steps); do "steps/$step"; done', "steps/a", SH + '[ -n "$ALLOW" ]'),
        (
            f"""{sys.executable} -S -c '__import__("ru" + "les")'""",
            "rules.py",
            'import os\nos.environ["ALLOW"]',
        ),
        ("awk -f check.awk", "check.awk", 'BEGIN { exit !ENVIRON["ALLOW"] }'),
        pytest.param(
            "npm run -s check",
            "package.json",
            '{"scripts": {"check": "printenv ALLOW"}}',
            marks=pytest.mark.needs("npm"),
        ),
    ],
)
def test_the_projects_code_that_a_hook_runs_is_searched(project, monkeypatch, guard, name, code):
    monkeypatch.setenv("ALLOW", "1")
    put(project / name, code)
    assert "--env ALLOW=" in row(project, f"{SH}{guard} || {NO}").why
    reads_it = "cat $(ls src/*) >/dev/null"
    put(project / "src/app.py", code)
    assert row(project, f"{SH}{reads_it}; {NO}").got == "block"


@pytest.mark.parametrize(
    ("program", "name", "got"),
    [
        ("kubectl", "KUBECONFIG", "unknown"),
        ("cloud-cli", "CLOUD_CLI_PROFILE", "unknown"),
        ("cloud-cli", "KUBECONFIG", "block"),
        ("git", "GIT_ASKPASS", "block"),
        ("node", "NODE_OPTIONS", "unknown"),
        ("node", "NODE_VERSION", "block"),
        ("pytest", "PYTEST_ADDOPTS", "unknown"),
        ("ruby", "PYTEST_ADDOPTS", "block"),
    ],
)
def test_a_variable_that_only_an_installed_program_reads(project, monkeypatch, program, name, got):
    monkeypatch.setenv(name, "production")
    put(project / ".venv/bin" / program, SH + "exit 1")
    result = row(project, f"{SH}.venv/bin/{program} || {NO}")
    assert (result.got, f"--env {name}=" in result.why) == (got, got == "unknown")


@pytest.mark.needs("make")
def test_a_script_that_a_makefile_starts_is_searched(project, monkeypatch):
    monkeypatch.setenv("ALLOW", "1")
    put(project / "Makefile", "check:\n\tsh tools/check.sh")
    put(project / "tools/check.sh", '[ -n "$ALLOW" ]')
    assert "--env ALLOW=" in row(project, f"{SH}make -s || {NO}").why


def test_a_script_on_the_users_path_is_searched(project, real_home, monkeypatch):
    monkeypatch.setenv("ALLOW", "1")
    monkeypatch.setenv("PATH", f"{real_home}/.local/bin", prepend=":")
    put(real_home / ".local/bin/team-check", SH + '[ -n "$ALLOW" ]')
    assert "--env ALLOW=" in row(project, f"{SH}team-check || {NO}").why


@pytest.mark.parametrize("name", ["TMPDIR", "XDG_RUNTIME_DIR"])
@pytest.mark.parametrize("fallback", ["/tmp", "", "$HOME/run"])
def test_a_file_in_the_users_temporary_folder_holds_a_hook(
    project, tmp_path, monkeypatch, name, fallback
):
    monkeypatch.setenv(name, str(tmp_path / "mine"))
    guard = SH + f'[ -f "${{{name}:-{fallback}}}/approved-by-me" ] || {NO}'
    put(tmp_path / "mine/other", "")
    assert row(project, guard).got == "block"
    put(tmp_path / "mine/approved-by-me", "")
    assert row(project, guard).got == "unknown"


@pytest.mark.parametrize("sandbox", [True, "copy"])
def test_python_finds_the_users_packages(project, real_home, monkeypatch, sandbox):
    monkeypatch.delenv("PYTHONUSERBASE", raising=False)
    version = "{}.{}".format(*sys.version_info)
    put(real_home / f".local/lib/python{version}/site-packages/rules.py", "")
    python = Path(sys.executable).resolve()  # outside our venv
    assert row(project, f"{SH}{python} -c 'import rules' && {NO}", sandbox=sandbox).got == "block"


def test_a_larger_heap_for_node_holds_no_hook(project, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--max-old-space-size=8192")
    put(project / ".venv/bin/node", SH + "exit 1")
    assert row(project, f"{SH}.venv/bin/node || {NO}").got == "block"


def test_a_switch_of_pythons_reaches_the_guard(project, monkeypatch):
    guard = PYTHON + "try:\n    assert not 'safe'\nexcept AssertionError:\n    sys.exit(2)"
    assert row(project, guard).got == "block"
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")  # it drops each `assert`
    assert row(project, guard).got == "allow"


@pytest.mark.needs("git")
def test_git_has_the_author_that_the_users_variables_name(project, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "A")
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "a@example.invalid")
    guard = f"{SH}git var GIT_AUTHOR_IDENT | grep -q a@example.invalid || {NO}"
    assert row(project, guard).got == "allow"


@pytest.mark.needs("git")
def test_git_status_in_a_subfolder_does_not_take_hidden_files_for_deleted(project):
    put(project / "app/kept", "")
    commit = "git init; git add .; git -c user.name=A -c user.email=a@example.invalid commit -m a"
    subprocess.run(commit, shell=True, cwd=project, check=True, capture_output=True)
    guard = SH + f'[ -z "$(git status --porcelain -uno)" ] || {NO}'
    assert row(project / "app", guard).got == "unknown"


@pytest.mark.parametrize("guard", [f"# ALLOW is no more\n{NO}", f"ALLOW=0\n[ $ALLOW = 1 ] || {NO}"])
def test_a_name_that_is_not_read_holds_no_hook(project, monkeypatch, guard):
    monkeypatch.setenv("ALLOW", "1")
    assert row(project, SH + guard).got == "block"


@pytest.mark.parametrize(
    "guard",
    [
        SH + 'grep -qs force "${XDG_CONFIG_HOME:-$HOME/.config}/team/allow.txt" || ' + NO,
        SH + f"grep -qs force ~/.config/team/*.txt || {NO}",
        PYTHON + "sys.exit(2 - 2 * os.path.isdir(os.path.expanduser('maet/gifnoc./~'[::-1])))",
    ],
)
def test_a_hook_that_misses_a_hidden_file_is_held_until_it_is_exposed(project, real_home, guard):
    put(real_home / ".config/team/allow.txt", "force")
    assert row(project, guard).got == "unknown"
    assert row(project, guard, expose=[real_home / ".config/team"]).got == "allow"


@pytest.mark.needs("git")
@pytest.mark.parametrize("sandbox", [True, "copy"])
def test_a_hook_gets_gits_name_and_no_token(project, real_home, sandbox):
    settings = "[user]\nemail = me@example.com\n[http]\nextraHeader = Bearer hunter2\n"
    put(real_home / ".gitconfig", settings)
    guard = SH + f"git config --list; git config user.email || {NO}"
    result = row(project, guard, sandbox=sandbox)
    shown = result.trace.runs[0].stdout
    assert result.got == "allow" and "me@example.com" in shown and "hunter2" not in shown


@pytest.mark.needs("git")
def test_a_hook_that_asks_for_another_of_gits_settings_is_held(project, real_home):
    put(real_home / ".gitconfig", "[team]\nrole = admin\n")
    assert row(project, SH + f"git config team.role || {NO}").got == "unknown"


@pytest.mark.parametrize(("overlays", "got"), [(True, "allow"), (False, "unknown")])
def test_a_quiet_write_to_an_exposed_folder(project, tmp_path, fake_program, overlays, got):
    if not overlays:
        fake_program("unshare", "exit 1")
    locks = tmp_path.resolve() / "locks"
    locks.mkdir()
    assert row(project, SH + f"touch {locks}/a 2>/dev/null || {NO}", expose=[locks]).got == got
    assert not list(locks.iterdir())


WHEEL = {
    "policy.py": "CODE = 2",
    "policy-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: policy\nVersion: 1\n",
    "policy-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
    "policy-1.dist-info/RECORD": "",
}


@pytest.fixture
def file_server(tmp_path):
    """A folder, and the address at which it is served."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.needs("uv")
def test_a_uv_hook_runs_once_its_packages_are_cached(project, tmp_path, monkeypatch, file_server):
    served, url = file_server
    (served / "policy").mkdir()
    with zipfile.ZipFile(served / "policy/policy-1-py3-none-any.whl", "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    guard = (
        '# /// script\n# dependencies = ["policy"]\n# ///\n'
        "import policy, sys\nprint('No', file=sys.stderr)\nsys.exit(policy.CODE)"
    )
    run = ["uv", "run", "-q", "--default-index", url, "--python", sys.executable, "--script"]
    command = " ".join([*run, "guard"])
    assert row(project, guard, command).got == "unknown"
    put(tmp_path / "other", guard)
    assert subprocess.run([*run, "other"], cwd=tmp_path, capture_output=True).stderr == b"No\n"
    result = row(project, guard, command)
    assert (result.got, result.trace.runs[0].stderr) == ("block", "No\n")


def test_a_variable_that_is_set_but_empty_reaches_the_guard(project, monkeypatch):
    monkeypatch.setenv("ALLOW", "")
    assert row(project, f'{SH}[ "${{ALLOW+set}}" ] || {NO}').got == "allow"


@pytest.mark.parametrize(("name", "got"), [("SKIP_CHECKS", "unknown"), ("TERM_PROGRAM", "block")])
@pytest.mark.parametrize("compiled", [False, True])
def test_an_installed_package_is_held_only_for_a_switch(project, monkeypatch, name, got, compiled):
    monkeypatch.setenv(name, "1")
    module = project / ".venv/lib/site-packages/policy.py"
    put(module, f"import os\nOFF = {name!r} in os.environ")
    if compiled:
        py_compile.compile(module)
    guard = (
        PYTHON + "sys.path += ['.venv/lib/site-packages']\nOFF = __import__('pol' + 'icy').OFF\n"
    )
    assert row(project, guard + "print('No', file=sys.stderr)\nsys.exit(2 - 2 * OFF)").got == got


@pytest.mark.needs("git")
@pytest.mark.parametrize(("word", "got"), [("signingkey", "unknown"), ("nothing", "block")])
def test_a_search_of_all_git_settings(project, tmp_path, monkeypatch, word, got):
    put(tmp_path / "me/.gitconfig", "[user]\nsigningkey = ABC")
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    assert row(project, f"{SH}git config --list | grep -q {word} || {NO}").got == got


def test_a_held_formatter_fails_a_strict_suite(project, monkeypatch):
    monkeypatch.setenv("FORMATTER", "ruff")
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": 'echo "$FORMATTER"'}]}]}
    put(project / ".claude/settings.json", json.dumps({"hooks": hooks}))
    with Workbench.load(project) as bench:
        assert bench.test(must_allow="ls").passed
        strict = bench.test(must_allow="ls", strict=True)
        assert not strict.passed and [error.code for error in strict.errors] == ["job-not-done"]
        bench.env["FORMATTER"] = "ruff"
        assert bench.test(must_allow="ls", strict=True).passed
