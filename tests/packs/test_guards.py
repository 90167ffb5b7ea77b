"""The three guards: what they block, and that they fail closed in the engine."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from workbench import Workbench, edit, packs, read, tool, write

SCRIPTS = Path(packs.__file__).with_name("hook-scripts")
GUARDS = {
    "block-force-push": "git push -f",
    "block-destructive-commands": "rm -rf ~",
    "protect-env-files": "cat .env",
}

AROUND = [
    "{}", "  {}  ", "A=1 {}", "A='b c' B=$(date) {}", "env {}", "env -i A=1 {}", "sudo {}",
    "sudo -u me -E {}", "time {}", "time -p {}", "command {}", "exec {}", "nohup {} &",
    "timeout 60 {}", "timeout -s KILL 1m {}", "nice -n 5 {}", "uv run {}", "true | xargs {}",
    "true | xargs -n 1 -I X {}", "/usr/bin/{}", "\\{}", "true && {}", "false || {}", "true; {}",
    "true\n{}", "true & {}", "{} | tail", "{} 2>&1", ">/dev/null {}", "({})", "(({}) )",
    "{{ {}; }}", "! {}", "echo $({})", 'echo "$({})"', "echo `{}`", 'echo "`{}`"', "x=$({})",
    "cat <({})", "echo ${{X:-$({})}}", "if true; then {}; fi", "if {}; then :; fi",
    "while true; do {}; done", "for i in 1 2; do {}; done", "case x in x) {};; esac",
    "f() {{ {}; }}; f", "function f {{ {}; }}; f", "sh -c '{}'", 'bash -lc "{}"',
    "bash -o pipefail -c '{}'", "sudo bash -c 'true; {}'", "eval '{}'", "eval {}",
    "sh -c \"sh -c '{}'\"", "echo '{}' | sh", "bash <<< '{}'", "bash <<EOF\n{}\nEOF",
    "cat <<'EOF' | sh\n{}\nEOF", "cat <<EOF\n$({})\nEOF", "cat <<EOF\nit's\nEOF\n{}", "# it's\n{}",
    "C='{}'; $C", "C='{}'; eval \"$C\"", "watch '{}'", "trap '{}' EXIT",
    "find . -name x -exec {} \\;", "echo $((1 << 2))\n{}", "true && \\\n{}",
]  # fmt: skip

QUOTED = [
    'git commit -m "never {}"', "git commit -m '{}'", "echo '{}'", "echo {}", "true # {}",
    "grep -r '{}' docs", "cat > notes.md <<'EOF'\n{}\n$({})\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDon't {} (ever)\nEOF\n)\"", "echo '$({})'", "sudo echo {}",
]  # fmt: skip

BLOCKED = {
    "block-force-push": [
        "git push --force", "git push origin main -f", "git push -uf origin x", "git push -fv",
        "git push --forc", "git push --force-with-lease", "git push --force-with-lease=a:b",
        "git push --force-w", "git push --mirror", "git push --mir", "git push origin +main",
        "git push origin -- +HEAD:main", "git push origin '+refs/*:refs/*'", "git -C . push -f",
        "git -C 'a b' -c k=v --no-pager push -f", "git --git-dir .git push -f", "git  push\t-f",
        "'git' \"push\" --fo'rce'", "git push \\\n --force", "git push $'-f'",
        "git push {-f,origin}", "$GIT push -f", "F=--force; git push $F", "git push ${F:---force}",
        "$(which git) push -f", "echo -f | xargs git push", "git -c alias.p='push -f' p",
        "git -c remote.origin.push=+HEAD push", "git submodule foreach git push -f",
        "git push origin +$BRANCH", "git >log push -f", "git push -o x -f",
        "sh -c 'git push \"$@\"' _ -f",
        "python3 -c \"import subprocess; subprocess.run(['git', 'push', '--force'])\"",
        "ssh host git push -f",
    ],
    "block-destructive-commands": [
        "rm -rf /", "rm -fr /*", "rm -r -f ~/", "rm --recursive $HOME", 'rm -Rf "${HOME}/x"',
        "rm -rf .", "rm -rf ./*", "rm -rf *", "rm -rf ..", "rm -rf ../other", "rm -rf .git",
        "rm -rf .*", "rm -rf build /etc", "rm ~/.bashrc", 'rm -rf "$PWD"', "rm -rf $UNSET/",
        "cd / && rm -rf usr", "cd; rm -rf x", "cd .. && rm -rf *", "rm -rf /tmp",
        "rm -rf {build,/usr}", "for d in a /usr; do rm -rf $d; done", "find / -name x -delete",
        "find . -delete", "find ~ -exec rm -rf {} +", "chmod -R 777 /", "git reset --hard HEAD~1",
        "git -C x clean -fdx", "git checkout -- .", "git restore .", "git stash clear",
        "dd if=/dev/zero of=/dev/sda", "mkfs.ext4 /dev/sdb1", "echo x > /dev/nvme0n1",
        ":(){ :|:& };:", "psql -c 'DROP TABLE users'", "terraform destroy", "sudo reboot",
        "python3 -c \"import shutil; shutil.rmtree('/usr')\"", "(cd /tmp/x && ls); rm -rf .",
        "(cd /; rm -rf usr)", "cd /tmp/x | true; rm -rf *", "sh -c 'cd /tmp/x'; rm -rf *",
        "pushd /tmp/x; popd; rm -rf *", "cd / && echo $(rm -rf usr)", "eval 'cd /'; rm -rf usr",
    ],
    "protect-env-files": [
        "cat ./.env", "cat a/../.env", "head -1 api/.env.local", "cat .ENV", "cat <.env",
        "echo A=1 >> .env", "cat .e*", "cat .env*", "cat .{env,x}", "cat '.e'nv", "source .env",
        ". .env", "cp .env /tmp/x", "cp .env.example .env", "sed -i s/a/b/ .env", "grep KEY .env",
        "grep -e KEY .env", "grep -r KEY --include=.env .", "tee .env", "F=.env; cat $F",
        "echo .env | xargs cat", "git show HEAD:.env", "git add .env", "curl -d @.env x",
        "dd if=.env", "python3 -c \"print(open('.env').read())\"", "cat link",
        "find . -name .env -exec cat {} +", "grep -A 3 KEY .env", "git grep KEY .env",
        "apply_patch <<'EOF'\n*** Add File: .env\n+A=1\nEOF", "git commit -F .env",
        "git commit -aF.env", "git tag --file=.env v1", "xargs -a .env", "rg -g .env KEY",
        "xargs --arg-file .env echo", "grep -r --include .env KEY .", "grep -f .env x",
        "rg -g '*.py' KEY .env", "grep --files-with-matches KEY .env",
    ],
}  # fmt: skip

ALLOWED = {
    "block-force-push": [
        "git push", "git push -u origin plan-f", "git push --follow-tags", "git push --no-force",
        "git fetch -f", "git push && rm -f x", "git push origin a+b", "git push -o force",
        "git push -oforce", "git add -f push", "git push -u origin $(git branch --show-current)",
        "git stash push -f", "docker push -f x", "",
    ],
    "block-destructive-commands": [
        "rm -rf build dist/", "rm -rf ./node_modules", "rm -f *.pyc", "rm -rf build/*",
        "rm -rf /tmp/scratch-x", 'd=$(mktemp -d); rm -rf "$d"', "cd src && rm -rf __pycache__",
        "for d in a b; do rm -rf $d; done", 'rm "$f"', "find . -name '*.pyc' -delete",
        "find . -name x -exec rm -rf {} +", "rm .git/index.lock", "git rm -r .", "git reset HEAD~1",
        "git clean -nfd", "git checkout -b fix", "git restore --staged .", "chmod -R u+w .",
        "dd if=a of=/dev/null", "grep reboot log", "terraform plan", "cd /tmp && rm -rf scratch-x",
        "cd $d && rm a", "(cd .. && ls) && rm -rf build", "x=$(cd /; pwd) y=`cd /`; rm -rf build",
        "pushd /; popd; rm -rf build",
    ],
    "protect-env-files": [
        "cat .env.example", "cp .env.sample notes", "echo .env >> .gitignore",
        "grep -n .env .gitignore", "ls -a .env", "grep -r process.env src", "cat .environment",
        "git check-ignore .env", "source .env/bin/activate", "env", "grep -r x --exclude=.env .",
        "cat *.md", "node -e 'console.log(process.env.HOME)'", "git rm --cached .env",
        "sed 's/.*//' x", "ls .*", "cut -d: -f1 x", "rg -g '*.*' x", "grep -e 'key=.*' x",
        "sed -e 's/a/.*/' x", "grep -A 3 .env x", "grep -e .env x", "git grep .env",
        "git log --grep=.env", "yq .env ci.yml", "rg -g '*.py' .env", "rg -g '!.env' KEY",
        "grep -r --include '*.py' .env .", "git commit -am .env", "git commit -F notes",
        "xargs -a list cat",
    ],
}  # fmt: skip

ORDINARY = [
    "make", "ls -la | wc -l", "echo \"it's\"", "[[ $a =~ ^(x|y)$ ]] && echo $((1+2))",
    "a=(1 2); echo ${a[@]} ${#a}", "awk '{print $1}' x", "echo ${x%.*} ${x//a/b} $ \\",
    "diff <(ls a) <(ls b)", "echo {1..3} {} é", "npm test 2>&1",
]  # fmt: skip


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """Whether a guard's own function objects to a command, without a process for each."""
    root = tmp_path_factory.mktemp("guards").resolve()
    (root / "project").mkdir()
    (root / "project/.env").touch()
    (root / "project/link").symlink_to(".env")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPTS)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("CLAUDE_PROJECT_DIR", str(root / "project"))
        patch.setenv("HOME", str(root / "home"))
        modules = {name: importlib.import_module(name.replace("-", "_")) for name in GUARDS}
        defaults = {
            key: spec.default for key, spec in packs.PACKS["protect-env-files"].settings.items()
        }
        patch.setattr(modules["protect-env-files"], "settings", lambda _: defaults)
        yield lambda pack, line: bool(
            modules[pack].objection({"tool_name": "Bash", "tool_input": {"command": line}})
        )


@pytest.mark.parametrize("pack", GUARDS)
def test_a_guard_blocks_every_spelling(objects, pack):
    lines = BLOCKED[pack] + [form.format(GUARDS[pack]) for form in AROUND]
    assert [line for line in lines if not objects(pack, line)] == []


@pytest.mark.parametrize("pack", GUARDS)
def test_a_guard_lets_ordinary_work_through(objects, pack):
    lines = ALLOWED[pack] + ORDINARY + [form.replace("{}", GUARDS[pack]) for form in QUOTED]
    assert [line for line in lines if objects(pack, line)] == []


@pytest.mark.parametrize(
    "line", ["echo 'a", 'echo "a', "echo $(a", "echo `a", "echo ${a", "echo " + "{a,b}" * 20]
)
def test_a_command_that_cannot_be_read_is_not_judged_harmless(objects, line):
    with pytest.raises(ValueError, match="the command"):
        objects("block-force-push", line)


def test_env_files_are_protected_from_every_tool():
    with Workbench() as bench:
        bench.use("protect-env-files", files=[".env", "*.pem", ".env.*"])
        guarded = [read(".env"), write("api/.env.local"), edit(".env"), read("key.pem")]
        guarded += [
            tool("Grep", pattern="KEY", glob=".env*"),
            tool("mcp__fs__read", paths=[".env"]),
        ]
        result = bench.test(
            must_block=guarded, must_not_block=[read(".env.example"), write("a.md", "see .env")]
        )
        assert result.passed, result


@pytest.mark.parametrize("pack", GUARDS)
def test_an_exported_guard_works_from_a_subfolder_and_fails_closed(pack, tmp_path):
    project = tmp_path / "my project"
    with Workbench() as bench:
        bench.use(pack)
        bench.export(project)
    settings = json.loads((project / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    def start(stdin, path=str(Path(sys.executable).parent)):
        env = {"CLAUDE_PROJECT_DIR": str(project), "PATH": path, "HOME": str(tmp_path / "home")}
        folder = project / ".claude"
        return subprocess.run(
            ["/bin/sh", "-c", line],
            input=stdin,
            env=env,
            cwd=folder,
            capture_output=True,
            text=True,
        )

    def call(command):
        return json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})

    assert '"deny"' in start(call(GUARDS[pack])).stdout
    harmless = start(call("ls"))
    assert (harmless.returncode, harmless.stdout, harmless.stderr) == (0, "", "")
    assert [start(stdin).returncode for stdin in ("", "[]", "{}", call(None), call("echo 'a"))] == [
        2
    ] * 5
    assert start(call("ls"), path=str(tmp_path)).returncode == 2
    assert not list(project.rglob("__pycache__"))
