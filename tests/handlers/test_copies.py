"""Where writes go: a scratch project, a copy, the sandbox, or the project itself."""

import os
import shutil
import subprocess

import pytest


@pytest.fixture(params=["copy", pytest.param(True, marks=pytest.mark.needs("bwrap"))])
def host(request, make_host, project):
    return make_host(project, sandbox=request.param)


def test_engine_and_hooks_share_throw_away_writes(host, project):
    assert host.read_file(host.project / "src/kept.txt") == "real"
    assert host.write_file(host.project / "new/a.txt", "ours")
    assert host.sh("cat new/a.txt; rm src/kept.txt; echo theirs > b").stdout == "ours"
    assert host.sh("cat b; echo own > c").stdout == "theirs\n"
    assert [host.read_file(host.project / name) for name in ("c", "src/kept.txt")] == [
        "own\n",
        None,
    ]
    assert [path.name for path in project.rglob("*")] == ["src", "kept.txt"]


def test_links_lead_no_write_out(host, project, tmp_path):
    (project / "out").symlink_to(tmp_path)
    (project / "inner").symlink_to(project / "src")
    host.sh(
        'ln -s "$1" late; ln -s loop loop; mkfifo pipe; echo changed > inner/kept.txt',
        tmp_path / "x",
    )
    for name in ("out/x", "late", "../x", "loop", "pipe", "src", ".", "a\0", tmp_path / "x"):
        assert not host.write_file(host.project / name, "text")
        assert host.read_file(host.project / name) is None
    assert host.write_file(host.project / "inner/x", "text")
    assert host.read_file(host.project / "src/x") == "text"
    assert not (tmp_path / "x").exists()
    assert [path.read_text() for path in (project / "src").iterdir()] == ["real"]


def test_copy_skips_pipes_and_itself(make_host, project, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(project))
    os.mkfifo(project / "pipe")
    assert make_host(project, sandbox="copy").sh("ls").stdout == "src\n"


def test_copy_of_the_real_home_has_the_agents_folders(make_host, project, real_home):
    host = make_host(project, real_home, sandbox="copy")
    assert host.sh("ls -A ~; rm ~/.claude/guard.sh").stdout == ".claude\n"
    assert (real_home / ".claude/guard.sh").exists()


def test_in_place(make_host, project, real_home):
    host = make_host(project, real_home, sandbox=False)
    host.sh("touch made ~/made")
    assert (project / "made").exists() and (real_home / "made").exists()
    assert not host.disposable and not host.write_file(project / "other", "text")
    assert make_host(project, sandbox=False).sh("ls -A ~").stdout == ""


def git(folder, *words):
    argv = ["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", *words]
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(project):
    git(project, "init", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    return project


@pytest.mark.needs("git")
@pytest.mark.parametrize("sandbox", ["copy", pytest.param(True, marks=pytest.mark.needs("bwrap"))])
def test_a_worktree_knows_its_branch_and_leaves_it_alone(make_host, repository, sandbox):
    git(repository, "worktree", "add", "../tree", "-b", "topic")
    host = make_host(repository.parent / "tree", sandbox=sandbox)
    assert host.sh("git branch --show-current; git status --short").stdout == "topic\n"
    host.sh("git -c user.name=A -c user.email=a@example.invalid commit --allow-empty -m second")
    assert git(repository, "log", "--format=%s", "topic") == "first\n"


@pytest.mark.needs("git", "bwrap")
def test_a_subfolder_sees_its_repositorys_history_and_no_more(make_host, repository):
    (repository / ".env").write_text("secret")
    assert (
        make_host(repository / "src").sh("git branch --show-current; ls -A ..").stdout
        == "main\n.git\nsrc\n"
    )


@pytest.mark.needs("git", "bwrap")
def test_a_project_cannot_claim_another_repository(make_host, repository, tmp_path):
    git(repository, "worktree", "add", "../tree")
    shutil.copytree(tmp_path / "tree", tmp_path / "claimant")
    assert make_host(tmp_path / "claimant").sh('cat "$1"', repository / ".git/HEAD").stdout == ""
