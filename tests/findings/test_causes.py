"""The causes that people report, each beside healthy hooks that look much the same."""

import json

import pytest

from workbench import Workbench, bash, prompt, say, tool, write

POST, STOP = {"event": "PostToolUse"}, {"event": "Stop"}
CODEX = {"runtime": "codex"}
COPILOT = {"runtime": "copilot-cli", "event": "preToolUse", "matcher": "bash"}
CURSOR = {"runtime": "cursor", "event": "beforeShellExecution"}
HERE = '"$CLAUDE_PROJECT_DIR"'
LOAD = "data = json.load(sys.stdin)\n"
PARSE = "const data = JSON.parse(require('fs').readFileSync(0, 'utf8'));\n"
REFUSE = "echo 'Not here' >&2; exit 2"
SCRIPT = {"files": {"hooks/a.sh": "#!/bin/sh\n"}}
MODULES = {"package.json": '{"type": "module"}'}


def answer(decision, **more):
    fields = {"hookEventName": "PreToolUse", "permissionDecision": decision, **more}
    return json.dumps({"hookSpecificOutput": fields})


ALLOW = answer("allow")
DENY = answer("deny", permissionDecisionReason="No")

FAULTS = {
    "handler-cannot-start": [
        ("hooks/a.sh", SCRIPT),
        ("bash: <<<<<<< HEAD\ntrue\n=======\nfalse\n>>>>>>> topic", {}),
        ("sh ./hooks/a.sh", SCRIPT | STOP),
        ("cd hooks && ./a.sh", SCRIPT),
        ("[ -x hooks/a.sh ] && hooks/a.sh; exit 0", SCRIPT),
        ("bash: . hooks/a.sh", SCRIPT),
        ("sh", SCRIPT | {"args": ["hooks/a.sh"]}),
        ("sh /home/someone/shop/hooks/a.sh", SCRIPT),
        (r'sh "C:\Users\someone\shop\hooks\a.sh"', SCRIPT),
        (f"node {HERE}/a.js", {"files": MODULES | {"a.js": PARSE}}),
        (f"node {HERE}/a.mjs", {"files": {"a.mjs": PARSE}}),
        (f"node {HERE}/a.cjs", {"files": {"a.cjs": "import fs from 'fs'\n"}}),
    ],
    "unset-variable": [
        ("$CLAUDE_SKILL_DIR/a.sh", {}),
        ("http://localhost/a", {"type": "http", "headers": {"Authorization": "Bearer $TOKEN"}}),
        ('bash: [ "$1" = Bash ] && exit 2', {}),
        ('bash: case "$1" in *rm*) exit 2;; esac', {}),
    ],
    "no-such-field": [
        ("py: data: dict = json.load(sys.stdin)\ndata.get('tool_inptu')", {}),
        ("py: text = sys.stdin.buffer.read().decode()\ntext = json.loads(text)\ntext['cmd']", {}),
        ("py: if (data := json.load(sys.stdin)):\n    data['toolInput']", {}),
        ("py: from json import loads\nloads(sys.stdin.read() or '{}')[\n'command']", {}),
        (
            "py: def read() -> dict:\n    try:\n        return json.load(sys.stdin)\n"
            "    except ValueError:\n        return {}\n"
            "def check(*, args):\n    return args.get('cmd')\ncheck(args=read()['tool_input'])",
            {},
        ),
        (
            "py: class Hook:\n    def __init__(self):\n        self.data = json.load(sys.stdin)\n"
            "    def run(self):\n        return self.data['input']",
            {},
        ),
    ],
    "matcher-never-matches": [
        (f"py: {LOAD}data['tool_name'] in ('Bash', 'Edit')", CODEX | {"matcher": None}),
        ('bash: case "$(jq -r .tool_name)" in\n  Shell) true;;\nesac', {}),
        (f"py: {LOAD}data['tool_name'] == 'Task'", {"matcher": "Task"}),
    ],
    "json-cut-by-pattern": [
        ("""bash: sed -n 's/.*"command": *"\\([^"]*\\)".*/\\1/p' >> log""", {}),
        ("""bash: grep -o '"command":.*' | cut -d'"' -f4 >> log""", {}),
        ("""bash: grep -q '"tool_name": "Bash"' || exit 0""", {}),
        ("""py: import re\nre.search(r'"command":\\s*"([^"]+)"', sys.stdin.read())""", {}),
    ],
    "value-parsed-twice": [
        (f"py: {LOAD}args = data.get('toolArgs', '{{}}')\njson.loads(args)", COPILOT),
        (f"js: {PARSE}const args = JSON.parse(data.toolArgs || '{{}}')", COPILOT),
        ("jq -r '.toolArgs | fromjson | .command' >> log", COPILOT),
        (f"py: {LOAD}json.loads(data['tool_input'])", {}),
    ],
    "transcript-misread": [
        (f"py: {LOAD}with open(data['transcript_path']) as file:\n    json.load(file)", STOP),
        (f"py: {LOAD}json.loads(Path(data['transcript_path']).read_text())", STOP),
        (
            f"py: {LOAD}for line in open(data['transcript_path']):\n    json.loads(line)['role']",
            STOP,
        ),
        ("""bash: jq '.messages[-1]' "$(jq -r .transcript_path)" >> log""", STOP),
    ],
    "patch-read-as-command": [
        (f"jq -r .tool_input.command | grep -q rm || exit 0; {REFUSE}", CODEX | {"matcher": "*"}),
    ],
    "payload-not-received": [
        ("python3 a.py || exit 2", CURSOR),
        ("jq -r .command | grep -q rm", CURSOR),
        ("input=$(cat); echo $input >> log", CURSOR),
        ("./a.sh && ./b.sh", CURSOR),
    ],
    "allow-skips-prompt": [
        (f"cat >> log; echo '{ALLOW}'", {}),
        (f"bash: grep -q rm && {{ echo '{DENY}'; exit 0; }}\necho '{ALLOW}'", {}),
        (f"py: if 'rm' in input():\n    print({DENY!r})\nelse:\n    print({ALLOW!r})", {}),
    ],
    "model-never-sees": [("""echo '{"continue": false, "stopReason": "Use uv"}'; exit 2""", {})],
    "output-ignored": [
        ("echo '[notes] Three notes'", CODEX | {"event": "SessionStart"}),
        ("Is it safe?", {"event": "PermissionRequest", "type": "prompt"}),
        ('If unsure, return {"permissionDecision": "ask"}', {"type": "prompt"}),
        (f"echo '{answer('allow', updatedInput={'command': 'ls'})}'", {"async_": True}),
    ],
    "shell-not-portable": [
        ("bash: declare -A seen", {}),
        ('bash: a=${HOME,,}', {}),
        ("bash: mapfile -t lines", {}),
        ("bash: grep -q -iP 'a' || true", {}),
        ("sed -i 's/a/b/' x", POST),
        ("timeout 5 make", POST),
    ],
}  # fmt: skip

HEALTHY = [
    (f"cd {HERE} && hooks/a.sh", SCRIPT),
    ("hooks/a.sh", SCRIPT | {"event": "SessionStart"}),
    ("hooks/a.sh", SCRIPT | COPILOT),
    (f"node {HERE}/a.cjs", {"files": MODULES | {"a.cjs": PARSE}}),
    (f"bun {HERE}/a.js", {"files": MODULES | {"a.js": PARSE}}),
    (f"node {HERE}/b/a.js", {"files": MODULES | {"b/a.js": PARSE, "b/package.json": "{}"}}),
    (f"node {HERE}/a.js", {"files": MODULES | {"a.js": "// require('x')\nimport fs from 'fs'"}}),
    ("http://localhost/a", {"type": "http", "headers": {"A": "$T"}, "allowedEnvVars": ["T"]}),
    ('bash: if [ "$1" = "--self-test" ]; then date >> log; fi', {}),
    ('bash: case "${1:-}" in\n  install) date >> log;;\nesac', {}),
    ('bash: mode=$1\n[[ $mode == start ]] && date >> log; exit 0', {}),
    ("py: if len(sys.argv) > 1 and sys.argv[1] == 'install':\n    pass", {}),
    (f"py: {LOAD}for data in []:\n    data['x']\n[data['y'] for data in []]", {}),
    ("py: def f(a):\n    return f(a)\nf(json.load(sys.stdin))\nb = {'b': b}\nprint(len(b))", {}),
    (f"py: {LOAD}data['tool_name'] in ('Edit', 'apply_patch')", CODEX | {"matcher": None}),
    ("""bash: grep -oE '"command":"([^"\\\\]|\\\\.)*"' >> log""", {}),
    ("""bash: grep -o '"session_id":"[^"]*"' >> log""", {}),
    (f"py: {LOAD}a = data['toolArgs']\nif isinstance(a, str):\n    a = json.loads(a)", COPILOT),
    (f"py: {LOAD}json.loads(data['tool_input']['content'])", {"matcher": "Write"}),
    (
        f"py: {LOAD}for line in open(data['transcript_path']):\n"
        "    json.loads(line)['message']['role']",
        STOP,
    ),
    ("jq -r .tool_input.command >> log", CODEX | {"matcher": None}),
    ("{ jq -r .command | grep -q rm || true; }", CURSOR),
    ("cd . && jq -r .command >> log", CURSOR),
    (f"grep -q 'npm test' || exit 0; echo '{ALLOW}'", {}),
    (f"bash: grep -q 'npm test' || {{ echo '{DENY}'; exit 0; }}\necho '{ALLOW}'", {}),
    (f"echo '{ALLOW}'", {"matcher": "WebFetch"}),
    (f"echo '{ALLOW}'", {"if_": "Bash(npm test)"}),
    ('Answer {"ok": false, "reason": "..."} if it is unsafe', {"type": "prompt"}),
    ("bash: declare -a list; sed -i.bak s/a/b/ x; grep -E P x; echo 'grep -P' >> log", POST),
    ("bash: stat -c %s x >> log || stat -f %z x >> log", POST),
    ("bash: (( BASH_VERSINFO >= 4 )) || exit 0\ndeclare -A seen", {}),
]  # fmt: skip


@pytest.mark.parametrize(
    ("code", "source", "fields"),
    [(code, *case) for code, cases in FAULTS.items() for case in cases],
    ids=str,
)
def test_reading_names_the_cause(bench_with, codes, code, source, fields):
    assert code in codes(bench_with(source, **fields).check())


@pytest.mark.parametrize(("source", "fields"), HEALTHY, ids=str)
def test_a_healthy_hook_gets_notes_at_most(bench_with, source, fields):
    findings = bench_with(source, **fields).check().findings
    assert [str(finding) for finding in findings if finding.severity != "note"] == []


@pytest.mark.needs("jq")
@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
@pytest.mark.parametrize(
    "source",
    [
        "jq .",
        "jq -r .tool_input.command | tee -a log",
        'echo "$(date +%T) $(jq -r .tool_name)" | tee -a log',
        'echo "command: $(jq -r .tool_input.command)"',
        "echo 'Logged the call'",
        "jq -c '{tool: .tool_name, command: .tool_input.command}' | tee -a log",
    ],
)
def test_a_loggers_output_is_a_note_at_most(bench_with, codes, source, event):
    call = bash("echo you are blocked").given(answer="allow")
    assert codes(bench_with(source, event).fire(call)) == set()


def test_an_allow_from_a_helper_shows_in_a_run(bench_with, codes):
    bench = bench_with(
        f"py: def say(text):\n    print(text)\nsay({DENY!r} if 'rmdir' in input() else {ALLOW!r})"
    )
    assert codes(bench.fire("touch notes")) == {"allow-skips-prompt"}


def test_a_silent_exit_under_set_e_is_named_and_its_fix_works(bench_with):
    (finding,) = bench_with("bash: set -e\nword=$(grep -o review)").fire("ls").findings
    assert ("`set -e`" in finding.message, finding.where.line) == (True, 3)
    assert bench_with(f"bash: set -e\n{finding.fix.splitlines()[-1]}").fire("ls").findings == []


def test_a_hook_that_trusts_its_if_may_also_end_the_turn(bench_with, codes):
    bench = bench_with("""echo '{"continue": false}'""", if_="Bash(git push *)")
    assert "if-started-anyway" in codes(bench.fire("echo $(pwd)"))


def test_one_of_two_rewrites_is_lost(codes):
    with Workbench() as bench:
        for command in ("ls -a", "ls -l"):
            fields = {"hookEventName": "PreToolUse", "updatedInput": {"command": command}}
            bench.add("PreToolUse", f"echo '{json.dumps({'hookSpecificOutput': fields})}'")
        assert codes(bench.fire("ls")) == {"output-ignored"}


def test_a_denial_in_json_needs_a_reason_too(bench_with, codes):
    bench = bench_with(f"echo '{answer('deny')}'", matcher="Write")
    assert [finding[:2] for finding in bench.check().findings] == [("block-without-reason", "note")]
    assert codes(bench.fire(write("a.txt", "a"))) == {"block-without-reason"}


@pytest.mark.parametrize(
    ("source", "advised"),
    [
        ("py: import no_such_module", False),
        ("py: def (", False),
        (f"py: {LOAD}undefined", False),
        (f"py: {LOAD}raise RuntimeError('down')", False),
        (f"py: {LOAD}data['tool_input']['cmd']", False),
        (f"py: import shlex\n{LOAD}shlex.split(data['tool_input']['command'])", True),
    ],
)
def test_failing_closed_is_not_advised_for_a_hook_that_always_crashes(bench_with, source, advised):
    findings = bench_with(source).run([prompt("go"), bash("echo it's")]).findings
    assert any(finding.severity == "error" for finding in findings)
    assert any("onFailure" in finding.fix for finding in findings) == advised


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("#!/bin/sh\n" + "# padding\n" * 30_000, "larger than 200 KB"),
        ("#!/bin/sh\n" + "# ééééééé\n" * 15_000, "larger than 200 KB"),
        ("#!/usr/bin/env ruby\n", "only shell, Python and JavaScript"),
        ("#!/usr/bin/env python3\ndef (\n", "could not be parsed"),
    ],
    ids=["large", "large-in-bytes", "ruby", "broken"],
)
def test_a_script_that_is_not_read_is_named(bench_with, text, why):
    (finding,) = bench_with(f"{HERE}/guard", files={"guard": text}).check().findings
    assert (finding.code, why in finding.message) == ("not-read", True)


@pytest.mark.parametrize(
    "settings",
    [
        {"Hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}},
        {"hook": {"Stop": []}},
        {"Permissions": {"deny": ["Bash(rm *)"]}},
        {"permissions": {"Deny": ["Bash(rm *)"]}},
    ],
)
def test_a_misspelt_key_is_an_error(project, settings):
    with Workbench.load(project({".claude/settings.json": settings})) as bench:
        assert [finding[:2] for finding in bench.check().findings] == [
            ("settings-ignored", "error")
        ]


@pytest.mark.parametrize(("table", "found"), [("Hooks", ["settings-ignored"]), ("hooks", [])])
def test_a_misspelt_table_is_an_error(project, table, found):
    text = f'[[{table}.Stop]]\n[[{table}.Stop.hooks]]\ntype = "command"\ncommand = "true"\n'
    with Workbench.load(project({".codex/config.toml": text}), "codex") as bench:
        assert [finding.code for finding in bench.check().findings] == found


@pytest.mark.parametrize(("twin", "severity"), [("deny", "note"), ("allow", "error")])
def test_a_dead_rule_is_a_note_beside_a_twin_as_strong(twin, severity):
    with Workbench() as bench:
        bench.permit(deny="Write(.env)")
        bench.permit(**{twin: "Edit(.env)"})
        assert [finding.severity for finding in bench.check().findings] == [severity]


@pytest.mark.parametrize(
    ("event", "matcher", "fixed"),
    [
        ("PreToolUse", "Bash|mcp__notes__erase", "Bash|mcp__plugin_kit_notes__erase"),
        ("SubagentStop", "auditor", "kit:auditor"),
        ("PreToolUse", "mcp__other__.*", None),
        ("PreToolUse", "mcp__plugin_kit_notes__.*", None),
        ("SubagentStop", "kit:auditor", None),
    ],
)
def test_a_plugins_names_need_its_prefix(project, event, matcher, fixed):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]}
    files = {
        ".claude-plugin/plugin.json": {"name": "kit", "mcpServers": {"notes": {"command": "x"}}},
        "agents/review.md": "---\nname: auditor\ndescription: Audits\n---\n",
        "hooks/hooks.json": {"hooks": {event: [group]}},
    }
    with Workbench.load(project(files)) as bench:
        fixes = [each.fix for each in bench.check().findings if each.severity != "note"]
    assert fixes == ([f'Change it to:\n"matcher": "{fixed}"'] if fixed else [])


@pytest.mark.parametrize("rule", ["mcp__notes", "mcp__notes__erase"])
def test_a_rule_for_a_plugins_tool_needs_its_prefix(rule):
    def bench_denying(rule):
        bench = Workbench()
        bench.files({"kit/.mcp.json": '{"notes": {"command": "x"}}'})
        bench.options["plugins"] = ["kit"]
        bench.permit(deny=rule)
        return bench

    with bench_denying(rule) as bench:
        (finding,) = bench.check().findings
    with bench_denying(finding.fix) as bench:
        trace = bench.fire(tool("mcp__plugin_kit_notes__erase"))
    assert (finding.code, trace.verdict, trace.findings) == ("rule-never-matches", "block", [])


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ('bash -c "INPUT=$(cat); echo $INPUT | wc -c >/dev/null"', {"unset-variable"}),
        (r'bash -c "INPUT=\$(cat); echo \$INPUT | wc -c >/dev/null"', set()),
        ("bash -c 'INPUT=$(cat); echo $INPUT | wc -c >/dev/null'", set()),
        ('N=1; bash -c "N=$(date); echo $N >/dev/null"', set()),
    ],
)
def test_a_variable_that_the_outer_shell_empties(bench_with, codes, command, found):
    assert codes(bench_with(command).check()) == found


def test_inline_code_that_its_quotes_cut_short_blocks_by_accident(bench_with, codes):
    assert "accidental-block" in codes(
        bench_with("bash -c 'if true; then echo 'no such way'; fi'").fire("ls")
    )


@pytest.mark.parametrize(("check", "found"), [("", ["stop-loop"]), (": stop_hook_active", [])])
def test_one_run_shows_that_a_computed_answer_may_loop(bench_with, check, found):
    files = {"answer.json": '{"decision": "block", "reason": "Go on"}'}
    bench = bench_with(f"sh:{check}\ncat answer.json", "Stop", files=files)
    assert [each.code for each in bench.fire(say("Done")).findings] == found
