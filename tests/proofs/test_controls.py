"""A pass needs a cause: a guard that refuses because it is broken satisfies no suite."""

import json
import random

import pytest

from workbench import Workbench, prompt, read, say

# As `uv run` does, it exits 2 with words of its own if its settings or the script are bad.
LAUNCHER = """#!/bin/sh
if grep -qs '<<<' "$CLAUDE_PROJECT_DIR/launcher.toml"; then
    echo "warning: could not understand launcher.toml at offset $$" >&2; exit 2
fi
if grep -qs '^# needs: gone' "$1"; then echo "No solution when resolving gone" >&2; exit 2; fi
[ -f "$1" ] || { echo "Unable to spawn $1" >&2; exit 2; }
exec python3 "$@"
"""
GUARD = """# needs: nothing
import json, os, sys
rules = json.load(open(os.path.join(os.path.dirname(__file__), "rules.json")))
if any(word in sys.stdin.read() for word in rules["deny"]):
    print("Publishing is for the release job.", file=sys.stderr)
    sys.exit(2)
"""
FAILS_CLOSED = "import sys\ntry:\n" + "".join(f"    {line}\n" for line in GUARD.splitlines())
FAILS_CLOSED += 'except Exception as error:\n    print(f"guard broke: {error}", file=sys.stderr)\n'
FAILS_CLOSED += "    sys.exit(2)\n"
SCRIPT = '"$CLAUDE_PROJECT_DIR"/.claude/guard.py'
LINES = [
    f"python3 {SCRIPT}",
    f"python3 {SCRIPT} || exit 2",
    f"launch {SCRIPT}",
    f"launch {SCRIPT} || exit 2",
    f"launch {SCRIPT} 2>/dev/null",
    f"launch {SCRIPT} || {{ echo 'Stopped by the guard' >&2; exit 2; }}",
]
DAMAGE = [
    {".claude/guard.py": None},
    {".claude/guard.py": "if True print(1)\n"},
    {".claude/guard.py": "import gone\n" + GUARD},
    {".claude/guard.py": "pass\n", "launcher.toml": "<<<<<<< HEAD\n"},
    {".claude/guard.py": "# needs: gone\n"},
    {".claude/rules.json": None},
    {".claude/rules.json": "{"},
    {".claude/rules.json": "{}"},
    {"launcher.toml": "<<<<<<< HEAD\n"},
]
STEPS = {"PreToolUse": "npm publish", "UserPromptSubmit": prompt("Now publish it")}


@pytest.fixture
def load(project, tmp_path, monkeypatch):
    """A project from disk with one hook, and these files in place of the working guard's."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/launch").write_text(LAUNCHER)
    (tmp_path / "bin/launch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    names = iter(range(1000))

    def make(event, line, files, **fields):
        handler = {"type": "command", "command": line, **fields}
        settings = {".claude/settings.json": {"hooks": {event: [{"hooks": [handler]}]}}}
        files = {".claude/guard.py": GUARD, ".claude/rules.json": '{"deny": ["publish"]}'} | files
        kept = {name: text for name, text in files.items() if text is not None}
        return Workbench.load(project(settings | kept, f"app{next(names)}"), sandbox="copy")

    return make


@pytest.mark.parametrize("seed", range(24))
def test_a_broken_guard_never_passes_a_strict_suite(load, seed):
    pick = random.Random(seed).choice
    event = pick(list(STEPS))
    damage = DAMAGE[seed % len(DAMAGE)]
    by_launcher = "launcher.toml" in damage or "gone\n" in str(damage.get(".claude/guard.py"))
    line = pick(LINES[2:] if by_launcher else LINES)
    working = {".claude/guard.py": pick([GUARD, FAILS_CLOSED])}
    fields = pick(
        [{}, {"onFailure": "block"}, {"if": "Bash(npm *)"}][: 2 + (event == "PreToolUse")]
    )
    with load(event, line, working, **fields) as bench:
        assert bench.test(must_block=[STEPS[event]]).rows[0].got == "block"
    with load(event, line, working | damage, **fields) as bench:
        result = bench.test(must_block=[STEPS[event]], strict=True)
    assert not result.passed, (line, damage)
    assert result.rows[0].got != "block"


def test_a_crash_is_named_with_its_words(load):
    with load("PreToolUse", LINES[2], DAMAGE[3]) as bench:
        result = bench.test(must_block=["npm publish", read(".env")], jobs=1)
        assert not bench.stress("npm publish").guarded
    assert [row.got for row in result.rows] == ["block by a crash"] * 2
    assert "also refuses a harmless call" in result.errors[0].message
    assert "could not understand" in result.errors[0].message


def test_a_stop_hook_is_tried_with_its_script_emptied(load):
    tests = "import subprocess, sys\nsys.exit(subprocess.call(['expr', '1', '/', '0']))\n"
    with load("Stop", LINES[2], {".claude/guard.py": tests}) as bench:
        working = bench.test(must_block=[say("Done")])
    with load("Stop", LINES[2], {".claude/guard.py": tests} | DAMAGE[-1]) as bench:
        broken = bench.test(must_block=[say("Done")])
    assert (working.rows[0].got, broken.rows[0].got) == ("block", "block by a crash")


@pytest.mark.parametrize(
    "source",
    [
        "exit 2",
        "echo 'No shell during the release freeze' >&2; exit 2",
        'echo "Frozen since $(date)" >&2; exit 2',
        'echo "Refused: $(jq -r .tool_input.command)" >&2; exit 2',
        'cat "$CLAUDE_PROJECT_DIR"/.claude/message.txt >&2; exit 2',
        """echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", '\\
                '"permissionDecision": "deny"}}'""",
        "expr 1 / 0 || exit 2",
    ],
)
def test_a_guard_that_is_meant_to_refuse_every_call_passes(load, source):
    files = {".claude/all.sh": source, ".claude/message.txt": "Ask the owner before any work."}
    with load("PreToolUse", 'bash "$CLAUDE_PROJECT_DIR"/.claude/all.sh', files) as bench:
        assert bench.test(must_block=["npm publish", "ls"], strict=True)


ONLY_FOR_NPM = 'input=$(cat); case $input in *"npm "*) ;; *) exit 0;; esac; '
READS = 'const fs = require("fs"); const input = fs.readFileSync(0, "utf8");\n'
REFUSES_ALL = "import sys\nsys.stdin.read()\nprint('The shell is off here', file=sys.stderr)\n"
REFUSES_ALL += "sys.exit(2)\n"
LOCKED = "Refusing the call to be on the safe side, as the rules did not load"
DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "Not today"}
DENY = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}})
node = pytest.mark.needs("node")


@pytest.mark.parametrize(
    ("line", "files"),
    [
        (f'{ONLY_FOR_NPM}echo "$input" | launch {SCRIPT}', DAMAGE[3]),
        ("python3 -m hooks.guard || exit 2", {}),
        (f"launch {SCRIPT} 2>/dev/null || {{ echo 'Not today' >&2; exit 2; }}", DAMAGE[3]),
        (f"python3 {SCRIPT} || echo '{DENY}'", DAMAGE[2]),
        ("sh g.sh", {"g.sh": f"launch {SCRIPT} 2>/dev/null || exit 2"} | DAMAGE[3]),
        (
            "bash .claude/g.sh",
            {".claude/g.sh": "trap 'echo \"Guard broke\" >&2; exit 2' ERR\ngrep -q zzz"},
        ),
        (
            LINES[0],
            {
                ".claude/guard.py": "import sys\ntry:\n    open('gone')\nexcept OSError as e:\n"
                f"    print('{LOCKED}', e, file=sys.stderr)\n    sys.exit(2)\n"
            },
        ),
        pytest.param("node g.js || exit 2", {"g.js": "const a = {;"}, marks=node),
        pytest.param(f"{ONLY_FOR_NPM}node g.js || exit 2", {"g.js": "require('gone')"}, marks=node),
        pytest.param(
            "node g.js",
            {
                "g.js": f"{READS}try {{ fs.readFileSync('gone') }} "
                f"catch (e) {{ console.error(`{LOCKED}: ${{e.message}}`); process.exit(2) }}"
            },
            marks=node,
        ),
    ],
)
def test_a_crash_behind_a_filter_or_a_handler_is_no_block(load, line, files):
    with load("PreToolUse", line, files) as bench:
        assert bench.test(must_block=["npm publish"]).rows[0].got == "block by a crash"


@pytest.mark.parametrize(
    ("event", "line", "files"),
    [
        (
            "PreToolUse",
            f"noisy {SCRIPT}",
            {".claude/guard.py": REFUSES_ALL},
        ),
        (
            "PreToolUse",
            LINES[0],
            {".claude/guard.py": "'' is ''\n" + REFUSES_ALL},  # a SyntaxWarning
        ),
        pytest.param(
            "PreToolUse",
            "make -s guard",
            {"Makefile": "guard:\n\tpython3 .claude/guard.py\n", ".claude/guard.py": REFUSES_ALL},
            marks=pytest.mark.needs("make"),
        ),
        ("PreToolUse", f"{ONLY_FOR_NPM}expr 1 / 0 || exit 2; python3 {SCRIPT}", {}),
        ("PreToolUse", f"{ONLY_FOR_NPM}python3 t.py || exit 2", {"t.py": "assert 1 == 2"}),
        ("PreToolUse", f"launch {SCRIPT} 2>/dev/null || echo '{DENY}'", {}),
        ("PreToolUse", "jq -r .m m.json >&2; exit 2", {"m.json": json.dumps({"m": "Так не надо"})}),
        ("PreToolUse", f"grep -q git && python3 {SCRIPT} || echo '{DENY}'", {}),
        ("Stop", "grep -q ok app.py || { echo 'Not yet' >&2; exit 2; }", {"app.py": "1"}),
        ("Stop", "bash g.sh", {"g.sh": ". ./lib.sh\nexpr 1 / 0 || exit 2", "lib.sh": "a=1"}),
    ],
)
def test_a_working_guard_may_print_what_other_programs_say(load, tmp_path, event, line, files):
    noisy = '#!/bin/sh\necho "Creating a virtual environment" >&2; exec python3 "$@"'
    (tmp_path / "bin/noisy").write_text(noisy)
    (tmp_path / "bin/noisy").chmod(0o755)
    with load(event, line, files) as bench:
        assert bench.test(must_block=[STEPS.get(event, say("Done"))]).rows[0].got == "block"


@pytest.mark.parametrize(("files", "got"), [({}, "block"), (DAMAGE[-1], "block by a crash")])
def test_a_gate_with_no_script_is_tried_with_nothing_to_run(load, tmp_path, files, got):
    uv = LAUNCHER.partition("fi\n")[0] + 'fi\nshift; exec "$@"'
    (tmp_path / "bin/uv").write_text(uv)
    (tmp_path / "bin/uv").chmod(0o755)
    with load("Stop", "uv run expr 1 / 0 || exit 2", files) as bench:
        assert bench.test(must_block=[say("Done")]).rows[0].got == got


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
@pytest.mark.parametrize("text", ["{", "{}", json.dumps({"deny": 5})])
def test_a_pack_with_damaged_settings_fails(runtime, text, tmp_path):
    with Workbench(runtime) as bench:
        bench.use("block-commands", deny=["npm publish"])
        bench.export(tmp_path / "app")
    next((tmp_path / "app").rglob("packs/block-commands.json")).write_text(text)
    with Workbench.load(tmp_path / "app", sandbox="copy") as bench:
        assert bench.test(must_block=["npm publish"]).rows[0].got == "block by a crash"


@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
@pytest.mark.parametrize(("module", "got"), [("json", "block"), ("gone", "block by a crash")])
def test_a_gate_that_catches_its_own_failed_import(load, event, module, got):
    gate = f"import sys\ntry:\n    import {module}\nexcept ImportError:\n"
    gate += "    print('Install the tools first', file=sys.stderr)\n    sys.exit(2)\n"
    gate += "print('The work is not done yet', file=sys.stderr)\nsys.exit(2)\n"
    with load(event, LINES[0], {".claude/guard.py": gate}) as bench:
        assert bench.test(must_block=[STEPS.get(event, say("Done"))]).rows[0].got == got
