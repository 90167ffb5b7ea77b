"""Each run is accounted for: its input, its texts, its programs, and the values that it lacks."""

import os
import sys

import pytest

from workbench import Workbench, event, prompt

pytestmark = pytest.mark.needs("jq", "node")

SETTINGS = ".claude/settings.json"
PARSE = 'const data = JSON.parse(require("fs").readFileSync(0, "utf8"));\n'
LOAD = "data = json.load(sys.stdin)\n"
REMIND = '#!/bin/sh\necho "Reminder: read NOTES.md before you start."\n'


def on(name, command):
    return {"hooks": {name: [{"hooks": [{"type": "command", "command": command}]}]}}


def severities(result):
    return {(finding.code, finding.severity) for finding in result.findings}


# Its input


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell")
@pytest.mark.parametrize(
    ("command", "read"), [("cat >/dev/null", True), ("read a", True), (":", False)]
)
@pytest.mark.parametrize("size", [1, 200_000])
def test_a_run_knows_whether_its_input_was_read(bench_with, command, read, size):
    trace = bench_with(command, "UserPromptSubmit").fire(prompt("x" * size))
    assert trace.runs[0].read_input is read
    assert f"input: {'read' if read else 'not read'}; " in str(trace)


def test_a_guard_that_only_exports_a_function(project):
    script = (
        "module.exports = function guard(name, args) {\n"
        '  if (/push.*--force/.test(args.command)) { throw new Error("No."); }\n};\n'
    )
    hooks = on("BeforeTool", 'node "$GEMINI_PROJECT_DIR"/guard.cjs')
    folder = project({".gemini/settings.json": hooks, "guard.cjs": script})
    with Workbench.load(folder, sandbox=False) as bench:
        (finding,) = bench.fire("git push --force").findings
    assert (finding.code, finding.severity) == ("input-never-read", "error")
    assert "readFileSync(0" in finding.fix


@pytest.mark.parametrize(
    ("code", "found"),
    [
        (f"py:def main():\n    {LOAD}", True),
        (f"py:def main():\n    {LOAD}main()", False),
        (f"py:def main():\n    {LOAD}status = main()", False),
        ("sh:set -e\nmain() { exit 2; }", True),
        ("sh:main() { cat; }\nmain >/dev/null", False),
        ("js:const fs = require('fs');\nexports.run = async (a) => { fs.rm(a) };", True),
        ("js:(async () => { await 1 })();", False),
        ("js:function main() {}\nif (require.main === module) { main() }", False),
        ("js:process.stdin.on('end', function () {});", False),
    ],
)
def test_a_script_that_only_defines_functions(bench_with, codes, code, found):
    assert ("input-never-read" in codes(bench_with(code).check())) is found


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell")
def test_a_guard_that_ran_without_reading_the_call(bench_with, codes):
    code = "py:tool_input = {}\nif 'rm' in tool_input.get('command', ''):\n    sys.exit(2)"
    assert codes(bench_with(code).fire("rm a")) == {"input-never-read"}
    assert codes(bench_with("[ -e frozen ] && exit 2; exit 0").fire("rm a")) == set()


# Its texts


@pytest.mark.parametrize(
    ("command", "name", "step", "receivers"),
    [
        ("echo 'Not on a Friday' >&2; exit 2", "PreToolUse", "ls", "the model"),
        ("echo 'Only a log line'", "PreToolUse", "ls", "nobody"),
        ("""echo '{"systemMessage": "Mind <the> gap"}'""", "PreToolUse", "ls", "the user"),
        ("echo 'No secrets in here' >&2; exit 2", "UserPromptSubmit", prompt("a"), "the user"),
        ("echo 'Use tabs'", "UserPromptSubmit", prompt("Use tabs"), "the model"),
    ],
)
def test_each_text_has_its_receivers(bench_with, command, name, step, receivers):
    (delivery,) = bench_with(command, name).fire(step).runs[0].texts
    assert delivery.receivers == receivers


def test_nothing_is_shown_as_nothing(bench_with):
    text = str(bench_with("true").fire("ls"))
    assert "text: nothing" in text
    assert "User sees:  nothing" in text


def test_the_same_script_in_the_settings_and_in_a_plugin(project):
    files = {
        SETTINGS: on("SessionStart", '"$CLAUDE_PROJECT_DIR"/remind.sh'),
        "remind.sh": REMIND,
        "kit/.claude-plugin/plugin.json": {"name": "kit"},
        "kit/hooks/hooks.json": on("SessionStart", '"${CLAUDE_PLUGIN_ROOT}"/remind.sh'),
        "kit/remind.sh": REMIND,
    }
    folder = project(files)
    with Workbench.load(folder, sandbox=False) as bench:
        bench.options["plugins"] = [str(folder / "kit")]
        assert severities(bench.check()) == {("duplicate-hook", "warning")}
        trace = bench.fire(event("SessionStart"))
    assert [run.texts[0].model for run in trace.runs] == [2, 2]


def test_two_hooks_that_say_the_same(bench_with, codes):
    bench = bench_with("echo 'Read the notes first'", "SessionStart")
    bench.add("SessionStart", "printf 'Read the notes first'")
    assert codes(bench.check()) == set()
    assert codes(bench.fire(event("SessionStart"))) == {"duplicate-hook"}


def test_one_script_with_other_arguments_is_no_double(project):
    start = '"$CLAUDE_PROJECT_DIR"/remind.sh'
    files = {SETTINGS: on("SessionStart", f"{start} a"), "remind.sh": REMIND}
    files[".claude/settings.local.json"] = on("SessionStart", f"{start} b")
    with Workbench.load(project(files), sandbox=False) as bench:
        assert bench.check().findings == []


def test_a_warning_for_the_model_that_erases_the_prompt(bench_with):
    says = 'process.stderr.write("The user is repeating a request.\\n");\n  process.exit(2);'
    bench = bench_with(
        f"js:{PARSE}if (/again/.test(data.prompt)) {{\n  {says}\n}}", "UserPromptSubmit"
    )
    (finding,) = bench.fire(prompt("again")).findings
    assert "neither the prompt nor this text" in finding.message
    bench.script("UserPromptSubmit", finding.edit.after, name="gate")
    trace = bench.fire(prompt("again"))
    assert (trace.verdict, trace.runs[0].texts[0].receivers) == ("allow", "the model")


@pytest.mark.needs("bwrap")
def test_a_stop_block_lost_to_no_such_file(bench_with):
    code = (
        'sh:[ "$(jq -r .stop_hook_active)" = true ] && exit 0\n'
        'if ! out=$(cat sample.csv 2>&1); then\n  echo "The tests fail: $out" >&2\n  exit 2\nfi'
    )
    bench = bench_with(code, "Stop")
    trace = bench.fire(event("Stop"))
    (finding,) = [each for each in trace.findings if each.severity == "error"]
    assert trace.verdict == "allow"
    assert "no such file" in finding.message.lower()
    assert '"decision": "block"' in finding.fix
    bench.script("Stop", finding.edit.after, name="gate")
    trace = bench.fire(event("Stop"))
    assert trace.verdict == "block"
    assert "sample.csv" in trace.runs[0].answer.reason


# Its programs


@pytest.mark.parametrize(
    "code",
    ["only-here a.js", "sh:only-here", "py:import subprocess\nsubprocess.run(['only-here'])"],
)
def test_a_program_that_only_a_version_manager_provides(bench_with, tmp_path, monkeypatch, code):
    folder = tmp_path / ".nvm/versions/node/v22.1.0/bin"
    folder.mkdir(parents=True)
    (folder / "only-here").write_text("#!/bin/sh\n")
    (folder / "only-here").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    trace = bench_with(code, "SessionStart").fire(event("SessionStart"))
    (finding,) = trace.findings
    assert (finding.severity, "nvm, a version manager" in finding.message) == ("note", True)
    assert "only-here (only from nvm)" in str(trace)


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("claude -p 'Sum it up'", True),
        ("py:import subprocess\nsubprocess.run(['claude', '-p', 'Sum it up'])", True),
        ("claude --bare -p 'Sum it up'", False),
        ("claude --version", False),
    ],
)
def test_a_hook_that_starts_the_agent(bench_with, codes, code, found):
    assert ("starts-the-agent" in codes(bench_with(code, "SessionEnd").check())) is found


# The values that it lacks


def test_a_hook_that_handles_each_absence_gets_a_note_at_most(bench_with):
    code = (
        "js:function record(line, folder) {\n"
        '  require("fs").appendFileSync((folder || ".") + "/log", line);\n}\n'
        'const origin = process.env.CLAUDE_PLUGIN_ROOT ? "plugin" : "project";\n'
        f"{PARSE}const status = data.tool_response.exitCode;\n"
        "if (status === undefined || status === 0) {\n"
        "  record(origin + data.tool_input.command, process.env.CLAUDE_PLUGIN_DATA);\n}"
    )
    assert severities(bench_with(code, "PostToolUse").check()) == {("no-such-field", "note")}


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("py:root = os.getenv('CLAUDE_PLUGIN_ROOT')\nif root:\n    open(root)", None),
        (
            "py:if 'CLAUDE_PLUGIN_ROOT' in os.environ:\n    open(os.environ['CLAUDE_PLUGIN_ROOT'])",
            None,
        ),
        ("py:def at(a):\n    return a or '.'\nat(os.getenv('CLAUDE_PLUGIN_DATA'))", None),
        ("py:root = os.getenv('CLAUDE_PLUGIN_ROOT')\nopen(root)", "error"),
        ('sh:root=$CLAUDE_PLUGIN_ROOT\nls "${root:-.}"', None),
        ('sh:[ -d "$CLAUDE_PLUGIN_ROOT" ] && ls "$CLAUDE_PLUGIN_ROOT"', None),
        ('sh:echo "$CLAUDE_SESSION_ID" >> log', "warning"),
        ("py:path = os.getenv('CLAUDE_FILE_PATH')\nif not path:\n    sys.exit()", "error"),
        (f"py:{LOAD}print(data.get('sessionId', 'none'), file=open('a', 'a'))", "warning"),
        (f"py:{LOAD}code = data.get('exit_reason')\nif code is None:\n    sys.exit()", "note"),
        (f"py:{LOAD}cmd = data.get('command')\nif not cmd:\n    sys.exit()", "error"),
        ("sh:jq -r .command >> log", "warning"),
    ],
)
def test_an_absent_value_is_an_error_only_where_it_is_used_unguarded(bench_with, code, severity):
    findings = bench_with(code).check().findings
    assert [finding.severity for finding in findings] == [severity] * bool(severity)
