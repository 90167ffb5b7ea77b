"""Faults that reading shows, each beside healthy hooks that look much the same."""

import pytest

POST, STOP, PROMPT = {"event": "PostToolUse"}, {"event": "Stop"}, {"event": "UserPromptSubmit"}
GEMINI = {"runtime": "gemini-cli", "event": "BeforeTool", "matcher": "run_shell_command"}
CODEX = {"runtime": "codex"}
COPILOT = {"runtime": "copilot-cli", "event": "preToolUse", "matcher": "bash"}
CURSOR = {"runtime": "cursor", "event": "beforeShellExecution"}
AX = {"runtime": "ax-code", "matcher": "bash"}
DENY = (
    '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": '
    '"deny", "permissionDecisionReason": "No"}}'
)
HERE = '"$CLAUDE_PROJECT_DIR"'
LOAD = "data = json.load(sys.stdin)\n"
PARSE = "const data = JSON.parse(require('fs').readFileSync(0, 'utf8'));\n"
GUARD = {"files": {"a.py": "#!/usr/bin/env python3\nimport sys\nif input(): sys.exit(2)\n"}}


def matcher(text, **more):
    return "true", more | {"matcher": text}


FAULTS = {
    "matcher-never-matches": [
        *map(
            matcher,
            [
                "bash",
                "^bash$",
                "edit|write",
                "Bash(git *)",
                "Bash(git*)",
                "Write(*.py)",
                "*.py",
                "Bash(",
            ],
        ),
        *map(
            matcher,
            [
                "mcp__memory",
                "mcp__*__write",
                "(?i)bash",
                'tool == "Bash"',
                "Shell",
                "run_shell_command",
            ],
        ),
        *map(
            matcher,
            ["Edit|write", "Edit Write", "git push", " ", "Bsah", "Read|Bash(rm *)", "Bash:git"],
        ),
        matcher("start", event="SessionStart"),
        matcher("*.x", event="SubagentStop"),
        matcher("Bash", runtime="gemini-cli", event="BeforeTool"),
        matcher("Edit|Write", runtime="gemini-cli", event="BeforeTool"),
        matcher("startup|resume", runtime="gemini-cli", event="SessionStart"),
        matcher("exec_command", **CODEX),
        matcher("Bash", runtime="copilot-cli", event="preToolUse"),
        matcher("*", runtime="copilot-cli", event="preToolUse"),
        matcher("Bash", runtime="cursor", event="preToolUse"),
        matcher("Bash", runtime="ax-code"),
        matcher("edit.*", runtime="ax-code"),
    ],
    "if-never-matches": [("true", {"if_": "bash(git *)"}), ("true", STOP | {"if_": "Bash(git *)"})],
    "settings-ignored": [("Is it safe?", {"event": "SessionStart", "type": "prompt"})],
    "timeout-unit": [("true", {"timeout": 30000}), ("true", GEMINI | {"timeout": 10})],
    "handler-cannot-start": [
        ("./absent.sh", {}),
        ("a" * 300 + "/b/c", {}),
        ("node absent.js", {}),
        ('cd "$CLAUDE_PROJECT_DIR" && bash hooks/absent.sh', {}),
        ("uv run absent.py", {}),
        ("'$CLAUDE_PROJECT_DIR/a.sh'", {"files": {"a.sh": "#!/bin/sh\n"}}),
        ("./a.sh", {"files": {"a.sh": "exit 2\n"}}),
        ("./a.sh", {"files": {"a.sh": "#!/bin/sh\r\nexit 2\r\n"}}),
        ("bash a.sh", {"files": {"a.sh": "true\r\nexit 2\r\n"}}),
        ("./a.py", {"files": {"a.py": "#!/no/such/python\n"}}),
        ("./a.sh --strict", {"args": [], "files": {"a.sh": "#!/bin/sh\n"}}),
    ],
    "unset-variable": [
        ('prettier --write "$CLAUDE_FILE_PATHS"', POST),
        ('echo "${TOOL_INPUT}" | grep -q rm && exit 2; exit 0', {}),
        ("bash -c 'test \"$CLAUDE_TOOL_NAME\" = Bash'", {}),
        ('black "$file_path"', POST),
        ("black '{{file_path}}'", POST),
        ('bash: cmd="$1"\ncase $cmd in rm*) exit 2;; esac', {}),
        ('bash: cmd="${CLAUDE_TOOL_INPUT:-}"', {}),
        ('"$CLAUDE_PLUGIN_ROOT"/a.sh', {}),
        ('echo A=1 >> "$CLAUDE_ENV_FILE"', {}),
        ("py: cmd = os.environ.get('CLAUDE_TOOL_INPUT', '')", {}),
        ('py: cmd = os.environ["TOOL_INPUT"]', {}),
        ("py: cmd = sys.argv[1]", {}),
        ("js: const cmd = process.env.CLAUDE_TOOL_INPUT || ''", {}),
        ("python3 -c \"import os; os.getenv('CLAUDE_USER_PROMPT')\"", PROMPT),
        ('"$CLAUDE_PROJECT_DIR"/a.sh', CODEX),
        ('echo "$HOOK_TOOL" >> log', {}),
    ],
    "no-such-field": [
        ("jq -r .command >> log", {}),
        ("jq -r '.tool_input.cmd // empty' >> log", {}),
        ("jq -r '.tool_input.path' >> log", {"matcher": "Edit|Write"}),
        ("jq -r '.tool_input.file_path' >> log", {}),
        ("jq -r '.tool_input.new_string' >> log", {"matcher": "Write"}),
        ("jq -e '.tool_response.exit_code == 0' >> log", POST),
        ("jq -r .tool_response.stdout >> log", {}),
        ("jq -r .user_prompt >> log", PROMPT),
        ("jq -r '\"\\(.toolName)\"' >> log", {}),
        ("bash: input=$(cat)\ncmd=$(echo \"$input\" | jq -r '.input.command')", {}),
        ('bash: input=$(cat)\nif true; then cmd=$(jq -r .toolArgs.command <<<"$input"); fi', {}),
        ("bash: read -r input\ncmd=$(printf '%s' \"$input\" | jq -r .params.command)", {}),
        ("bash: tool=$(jq -r .tool_name)\ncmd=$(jq -r .tool_input.command)", {}),
        (f"py: {LOAD}cmd = data.get('command', '')", {}),
        (f"py: {LOAD}args = data.get('tool_input', {{}})\ncmd = args.get('cmd')", {}),
        (f"py: {LOAD}out = data['tool_output']", POST),
        (f"py: def check(data):\n    return data['toolInput']\n{LOAD}check(data)", {}),
        (
            "py: raw = sys.stdin.read()\nevent = json.loads(raw) if raw else {}\nevent.get('tool')",
            {},
        ),
        ("python3 -c \"import json,sys; json.load(sys.stdin)['arguments']\"", {}),
        (f"js: {PARSE}const cmd = data.toolInput?.command", {}),
        (f"js: {PARSE}const {{ tool_result }} = data", POST),
        (
            "js: function payload() { return JSON.parse(require('fs').readFileSync(0));\n}\n"
            "const data = payload();\ndata.toolInput",
            {},
        ),
        (
            "js: let s = ''; process.stdin.on('data', c => s += c).on('end', () => { "
            "JSON.parse(s).input })",
            {},
        ),
        ("jq -r .tool_input.file_path >> log", CODEX | {"matcher": "Edit|Write"}),
        ("bash: jq -r .tool_input.file_path >> log", CODEX | {"matcher": "Edit|Write"}),
        ("jq -r .tool_input.command >> log", COPILOT),
        ("jq -r .tool_input.file_path >> log", {"runtime": "copilot-cli", "matcher": "Write"}),
        ("jq -r .tool_input.command >> log", CURSOR),
        ("jq -r .tool_input.command >> log", AX),
    ],
    "shell-not-portable": [
        ("[[ -f a ]] || true", {}),
        ('grep -q a <<< "b" || true', {}),
        ("sh: set -euo pipefail", {}),
        ('sh: [ "$a" == b ] || true', {}),
        ("sh: source ./env || true", {"files": {"env": "A=1\n"}}),
        ("sh: names=(a b)", {}),
        ("sh: a=${HOME//x/y}", {}),
        ("ls &>/dev/null", {}),
        ("sh a.sh", {"files": {"a.sh": "#!/bin/bash\n[[ -f a ]]\n"}}),
        ('& "$CLAUDE_PROJECT_DIR/a.ps1"', {"shell": "powershell"}),
    ],
    "exit-code-does-not-block": [
        ("grep -q force && exit 1; exit 0", {}),
        ("./a.py || true", GUARD),
        ("python3 a.py 2>&1 | tee -a log", GUARD),
        ("bash: if grep -q rm; then\n  echo 'Blocked: rm' >&2\n  exit 1\nfi", {}),
        ("bash: if grep -q rm; then echo 'BLOCKED' >&2; exit 0; fi", {}),
        (f"py: {LOAD}if data:\n    print('Denied', file=sys.stderr)\n    sys.exit(1)", {}),
        (f"py: {LOAD}if data:\n    sys.exit('rm is not allowed')", {}),
        (f"js: {PARSE}if (data) {{ console.error(`Blocked: ${{data}}`); process.exit(1) }}", {}),
        ("grep -q rm && exit 2; exit 0", CODEX),
        ("grep -q rm && exit 2; exit 0", GEMINI),
        ("echo no >&2; exit 2", AX),
        ("echo no >&2; exit 2", {"event": "PermissionRequest"}),
    ],
    "output-ignored": [
        ("""echo '{"decision": "deny"}'""", {}),
        ("""echo '{"permissionDecision": "deny"}'""", {}),
        ("""echo '{"block": true}'""", {}),
        (f"echo '{DENY}' >&2", {}),
        (f"echo checking; echo '{DENY}'", {}),
        (f"echo '{DENY}'", PROMPT),
        ("""echo '{"additionalContext": "Run the tests"}'""", POST),
        ("""bash: cat <<EOF\n{"decision": "deny", "reason": "$why"}\nEOF""", {}),
        (
            'jq -n --arg r no \'{hookSpecificOutput: {permissionDecision: "deny", '
            "permissionDecisionReason: $r}}'",
            {},
        ),
        ("py: print({'decision': 'block', 'reason': 'No'})", {}),
        ("py: out = {'decision': 'deny', 'reason': str(1)}\nprint(json.dumps(out))", {}),
        ("js: console.log(JSON.stringify({permission: 'deny'}))", {}),
        (f"echo '{DENY}'", GEMINI),
        (f"echo '{DENY}'", COPILOT),
        (f"echo '{DENY}'", AX),
    ],
    "cannot-block-here": [
        ("py: if input():\n    sys.exit(2)", {"async_": True}),
        (f"echo '{DENY}'", {"async_": True}),
        ("echo no >&2; exit 2", {"event": "SessionStart"}),
        ("""echo '{"decision": "block"}'""", {"event": "SessionEnd"}),
        ("echo 'Blocked: secrets' >&2; exit 2", POST),
        ("./a.py &", GUARD),
    ],
    "model-never-sees": [
        ("echo 'Remember to run the tests'", STOP),
        ("echo 'Use rg'; exit 2", {}),
        ("py: print('Please use uv')", {}),
        ("echo 'Use rg' >&2; exit 2", COPILOT),
    ],
    "stop-loop": [
        ("exit 2", STOP),
        ("py: print(json.dumps({'decision': 'block', 'reason': 'More'}))", STOP),
        ("js: console.error('More'); process.exit(2)", {"event": "SubagentStop"}),
    ],
}

HEALTHY = [
    *map(matcher, ["Bash", "*", ".*", "Edit|Write|MultiEdit"]),
    *map(matcher, ["Edit, Write", "^(Edit|Write)$", "Task", "Notebook.*"]),
    *map(matcher, ["mcp__.*", "mcp__memory__.*", "mcp__.*__write.*"]),
    *map(matcher, ["mcp__a-b__get_x", "mcp__memory__*", "^mcp__"]),
    *map(matcher, ["mcp__(github|gitlab)__(create|delete)_.*", ".*delete.*"]),
    *map(matcher, ["^(?!Read$)", "Bash|bash", "^mcp_"]),
    *map(matcher, [r"mcp__\w+__query", "mcp__[a-z]+__(?!get).+"]),
    *map(matcher, ["__write_file$", "mcp__plugin_a_b__c", "mcp.*"]),
    matcher("startup|resume", event="SessionStart"),
    matcher("Explore", event="SubagentStop"),
    matcher("Bash", event="PostToolBatch"),
    matcher("mcp_github_.*", runtime="gemini-cli", event="BeforeTool"),
    matcher("write_file|replace", runtime="gemini-cli", event="BeforeTool"),
    matcher("Edit|Write", **CODEX),
    matcher("MCP:search", runtime="cursor", event="preToolUse"),
    matcher("rm -rf|curl", **CURSOR),
    matcher("github-.*", runtime="copilot-cli", event="preToolUse"),
    matcher("github_*", runtime="ax-code"),
    ("true", {"timeout": 600}),
    ("true", {"timeout": 1800}),
    ("true", GEMINI | {"timeout": 5000}),
    ("[ -x ./a.sh ] && ./a.sh; exit 0", {}),
    ("./optional.sh 2>/dev/null || true", {}),
    ("[ -f a.py ] || exit 0; python3 a.py", {}),
    (f"cd {HERE}/tools && ./a.sh", {"files": {"tools/a.sh": "#!/bin/sh\n"}}),
    (f"python3 {HERE}/a.py", {"files": {"a.py": "import sys\r\n"}}),
    ("~/.claude/hooks/mine.sh", {}),
    ("node -e 'console.log(2)' >/dev/null; node -p 1.5 >/dev/null; perl -e 'a.b'", {}),
    (f"[ -x {HERE}/a.py ] && exec {HERE}/a.py || exit 0", GUARD),
    (f"tee -a log | {HERE}/a.py", GUARD),
    ("a-program-of-another-machine", {}),
    (f"{HERE}/a.sh || exit 2", {"files": {"a.sh": "#!/bin/sh\necho Blocked >&2; exit 1\n"}}),
    ("bash: FILE_PATH=$(jq -r .tool_input.command)\ntouch \"$FILE_PATH\"", {}),
    ('bash: jq -r .cwd | while read -r file_path; do ls "$file_path" >/dev/null; done', {}),
    (
        'bash: log() { echo "$1" >> log; }\nlog "$HOME $CLAUDE_PROJECT_DIR $SLACK_WEBHOOK '
        '$CLAUDE_CONFIG_DIR"',
        {},
    ),
    ("bash: # not $CLAUDE_TOOL_INPUT\nawk '{print $1}' > log", {}),
    (
        'bash: cd "${CLAUDE_PLUGIN_ROOT:-.}"\n[ -n "$CLAUDE_ENV_FILE" ] && touch '
        '"$CLAUDE_ENV_FILE"; exit 0',
        {},
    ),
    ('echo A=1 >> "$CLAUDE_ENV_FILE"', {"event": "SessionStart"}),
    (f"{HERE}/a.sh strict", {"files": {"a.sh": '#!/bin/sh\ntest "$1" = strict\n'}}),
    ("bash: TOOL_INPUT=$(cat) python3 -c \"import os; os.environ['TOOL_INPUT']\"", {}),
    ('echo "$HOOK_TOOL" >> log', AX),
    ("jq -r '.tool_input.command // .command' >> log", {}),
    ("jq -r '.tool_input.file_path // .tool_input.path' >> log", {"matcher": "Edit"}),
    ("jq -r '.tool_input.path' >> log", {"matcher": "Edit|mcp__files__.*"}),
    ("jq -r '.tool_input.anything' >> log", {"matcher": None}),
    ("jq -r '.tool_input | .command' >> log", {}),
    (
        "jq -c '{at: .cwd, id: .session_id, mode: .permission_mode, what: "
        ".tool_input.description}' >> log",
        {},
    ),
    ("jq -r '.tool_response.stdout' >> log", POST),
    ("jq -r .version package.json >> log", {}),
    ("cat package.json | jq -r .version >> log", {}),
    (
        'bash: input=$(cat)\nargs=$(echo "$input" | jq .tool_input)\n'
        'echo "$args" | jq .command >> log',
        {},
    ),
    (
        'bash: input=$(cat)\ncase $(jq -r .hook_event_name <<<"$input") in A) jq .prompt '
        '<<<"$input";; esac',
        {},
    ),
    (f"py: {LOAD}cmd = data.get('tool_input', {{}}).get('command', '').split()", {}),
    (f"py: {LOAD}data = json.load(open('x'))\ndata['version']", {}),
    (f"py: {LOAD}data['seen'] = 1\nlog = data['seen']", {}),
    (f"py: {LOAD}def limit(data):\n    return data['limit']\nlimit({{'limit': 1}})", {}),
    (f"py: {LOAD}# data['command']\nhelp = \"data['command']\"", {}),
    (f"js: {PARSE}const n = data.tool_input.command.length, ok = data.hasOwnProperty('x')", {}),
    (f"js: {PARSE}const config = JSON.parse(fs.readFileSync('c.json')); config.rules", {}),
    ("jq -r .tool_input.command >> log", CODEX),
    ("jq -r .tool_input.command >> log", CODEX | {"matcher": "apply_patch"}),
    ("jq -r .toolArgs.command >> log", COPILOT),
    ("jq -r .command >> log", CURSOR),
    ("jq -r .command >> log", AX),
    ("bash: [[ -f a ]] || true", {}),
    ("bash -c '[[ -f a ]] || true'", {}),
    (f"bash {HERE}/a.sh", {"files": {"a.sh": "[[ -f a ]]\n"}}),
    ("grep -q '[[:space:]]<<<' || echo $((1 + 2)) \"${A:-b}\" \"${A%.*}\" >/dev/null 2>&1", {}),
    ("[[ -f a ]] || true", CODEX),
    ('& "$env:CLAUDE_PROJECT_DIR/a.ps1" "${CLAUDE_PROJECT_DIR}"', {"shell": "powershell"}),
    ("bash: command -v jq >/dev/null || { echo 'jq is missing' >&2; exit 1; }", {}),
    ("bash: if grep -q rm; then echo 'Blocked' >&2; exit 2; fi", {}),
    ("bash: deny() { echo \"Blocked: $1\" >&2; }\nif grep -q rm; then deny rm; exit 2; fi", {}),
    ("bash: if grep -q rm; then\n echo 'Blocked' >&2\n date >> log\n exit 2\nfi", CODEX),
    (
        'py: try:\n    json.load(sys.stdin)\nexcept ValueError:\n'
        "    print('Bad', file=sys.stderr)\n    sys.exit(1)",
        {},
    ),
    ("py: def main():\n    print('Blocked', file=sys.stderr)\n    return 2\nsys.exit(main())", {}),
    ("py: if input():\n    print('Blocked', file=sys.stderr)\n    sys.exit(2)\nsys.exit(0)", {}),
    ("grep -q rm && exit 1; exit 0", COPILOT),
    ("echo Blocked >&2; exit 1", {"onFailure": "block"}),
    ("echo Blocked >&2; exit 1", AX | {"blockOnFailure": True}),
    (f"echo '{DENY}'", {}),
    (f"echo '{DENY}'", CODEX),
    ("""echo '{"decision": "block", "reason": "No"}'""", {}),
    ("""echo '{"decision": "deny"}' >> log""", {}),
    ("""printf '{"decision": "block", "reason": %s}\\n' "$(jq .cwd)" """, {}),
    ("""echo "{\\"decision\\": \\"$verdict\\"}" """, {}),
    ("""echo '{"decision": "deny", "reason": "No"}'""", GEMINI),
    ("""echo '{"decision": "allow"}'""", GEMINI),
    ("""echo '{"permission": "allow"}'""", CURSOR),
    ("""echo '{"continue": true}'""", STOP),
    (
        "py: print(json.dumps({'hookSpecificOutput': {'hookEventName': 'PreToolUse', "
        "'permissionDecision': d}}))",
        {},
    ),
    (
        "py: out = {'hookSpecificOutput': {'permissionDecision': 'deny'}}\n"
        "out['hookSpecificOutput'].update(x)\nprint(json.dumps(out))",
        {},
    ),
    ("echo 'Lint failed' >&2; exit 2", POST),
    ("echo 'Lint failed' >&2; exit 2", POST | {"async_": True}),
    ("date >> log", {"async_": True}),
    ("echo 'Please use uv; pip is not allowed'", PROMPT),
    ("echo 'Please use uv'", {"event": "SessionStart"}),
    ("make test >&2 || exit 2", STOP),
    ("py: if not json.load(sys.stdin)['stop_hook_active']:\n    sys.exit(2)", STOP),
]  # fmt: skip


@pytest.mark.parametrize(
    ("code", "source", "fields"),
    [(code, *case) for code, cases in FAULTS.items() for case in cases],
    ids=str,
)
def test_a_fault_is_found(bench_with, codes, code, source, fields):
    assert code in codes(bench_with(source, **fields).check())


@pytest.mark.parametrize(("source", "fields"), HEALTHY, ids=str)
def test_a_healthy_hook_gets_notes_at_most(bench_with, source, fields):
    findings = bench_with(source, **fields).check().findings
    assert [str(finding) for finding in findings if finding.severity != "note"] == []


@pytest.mark.parametrize(
    ("source", "fields", "line"),
    [
        ("jq -r .toolInput.command >> log", {}, 'command="jq -r .tool_input.command >> log"'),
        ("jq -r .tool_input.command >> log", AX, 'command="jq -r .command >> log"'),
        (f"py: {LOAD}data['command']", {}, "data['tool_input']['command']"),
        (f"py: {LOAD}data.get('command', '')", {}, "data.get('tool_input', {}).get('command', '')"),
        (f"js: {PARSE}data.tool_input.cmd", {}, "data.tool_input.command"),
        ("echo no >&2; exit 2", AX, 'protocol="claude-code"'),
        ("jq -r .tool_input.command >> log", CURSOR, 'command="jq -r .command >> log"'),
        ('"~/a.sh"', {}, "command='\"$HOME/a.sh\"'"),
        (
            "grep -q rm && { echo Blocked; exit 1; }; true",
            {},
            'command="grep -q rm && { echo Blocked >&2; exit 2; }; true"',
        ),
        (
            'test "$(jq -r .tool_name)" = "Bash"',
            GEMINI,
            """command='test "$(jq -r .tool_name)" = "run_shell_command"'""",
        ),
        ("true", {"matcher": "Edit Write"}, 'matcher="Edit|Write"'),
        ("true", {"matcher": "mcp_github_.*"}, 'matcher="mcp__github__.*"'),
        ("true", CODEX | {"matcher": "exec_command"}, 'matcher="Bash"'),
        ("true", {"matcher": "edit|write"}, 'matcher="Edit|Write"'),
        ("true", GEMINI | {"matcher": "Bash"}, 'matcher="run_shell_command"'),
        ("true", GEMINI | {"timeout": 30}, "timeout=30000"),
    ],
)
@pytest.mark.needs("jq")
def test_the_fix_ends_with_the_corrected_line(bench_with, source, fields, line):
    (finding,) = bench_with(source, **fields).check().findings
    assert finding.fix.splitlines()[-1] == line
