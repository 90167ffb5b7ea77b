"""A fix is in its user's terms, and works: each is pasted where the hook was written."""

import json
from ast import literal_eval
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from workbench import Workbench, bash, prompt
from workbench.notebook.magic import HookMagic

pytestmark = pytest.mark.needs("jq")

GUARD = "grep -q release || exit 0; echo 'Not here' >&2; exit 2"
FILES = {"hooks/guard.sh": f"#!/bin/sh\n{GUARD}\n"}
STEPS = [
    prompt("go"),
    *(bash(line).given(answer="allow") for line in ("cd hooks", "touch release")),
]
CRASHES_ON_A_QUOTE = (
    "#!/usr/bin/env python3\nimport json, shlex, sys\n"
    "shlex.split(json.load(sys.stdin)['tool_input']['command'])\n"
)

FAULTY = [
    {"command": "sh hooks/guard.sh"},
    {"command": "cd hooks && ./guard.sh"},
    {"command": "sh", "args": ["hooks/guard.sh"]},
    {"command": "/Users/someone/shop/hooks/guard.sh"},
    {"command": '"$CLAUDE_PROJECT_DIR"/hooks/gaurd.sh'},
    {"command": '"$CLAUDE_PROJECT_ROOT"/hooks/guard.sh'},
    {"command": '"$CLAUDE_PROJECT_DIR"/hooks/guard.sh || true'},
    {"command": f'jq -r ".tool_input.cmd" | {GUARD}'},
    {"command": GUARD, "matcher": "bash"},
    {"command": GUARD, "if": "bash(touch *)"},
    {"command": GUARD, "timeout": 5000},
]


def last_line(result):
    return result.findings[0].fix.splitlines()[-1]


def assert_it_guards(bench):
    timeline = bench.run(STEPS)
    assert ([call.outcome for call in timeline.calls], timeline.findings) == (
        ["ran", "blocked"],
        [],
    )


@pytest.mark.parametrize("fields", FAULTY, ids=str)
def test_for_a_file_it_is_json(project, fields):
    def load(fields, name):
        handler = {"type": "command"} | fields
        group = {"matcher": handler.pop("matcher", "Bash"), "hooks": [handler]}
        settings = {".claude/settings.json": {"hooks": {"PreToolUse": [group]}}}
        return Workbench.load(project(FILES | settings, name), sandbox=False)

    with load(fields, "faulty") as bench:
        change = json.loads(f"{{{last_line(bench.check())}}}")
    with load(fields | change, "fixed") as bench:
        assert_it_guards(bench)


@pytest.mark.parametrize("fields", FAULTY, ids=str)
def test_for_python_it_is_an_argument(fields):
    arguments = {key.replace("if", "if_"): value for key, value in fields.items()}
    with Workbench() as bench:
        bench.files(FILES)
        bench.add("PreToolUse", name="gate", **arguments)
        key, _, value = last_line(bench.check()).partition("=")
        bench.add("PreToolUse", name="gate", **arguments | {key: literal_eval(value)})
        assert_it_guards(bench)


@pytest.fixture
def cell():
    with Workbench() as bench:
        display = SimpleNamespace(publish=print)
        cells = HookMagic(Mock(user_ns={"bench": bench}, display_pub=display, transform_cell=str))

        def run(options, body):
            cells.hook(f"PreToolUse --name gate {options}", body)
            return bench

        yield run


@pytest.mark.parametrize(
    "options", ["--matcher 'bash|read'", "--timeout 5000", "--if 'bash(touch *)'"]
)
def test_for_a_cell_it_is_an_option(cell, options):
    assert_it_guards(cell(last_line(cell(options, GUARD).check()), GUARD))


def test_a_cell_fails_closed_with_an_option(cell):
    option = last_line(cell("", CRASHES_ON_A_QUOTE).fire("echo it's"))
    assert option == "--onFailure block"
    assert cell(option, CRASHES_ON_A_QUOTE).fire("echo it's").verdict == "block"


def test_a_field_to_remove_is_named_as_it_was_written(cell):
    (finding,) = cell("--async", GUARD).check().findings
    assert finding.fix == "Remove `--async` from the `%%hook` line."


@pytest.mark.needs("node")
def test_a_script_that_uses_require_works_once_renamed():
    script = "require('fs'); console.error('Not here'); process.exit(2)"
    with Workbench() as bench:
        bench.files({"package.json": '{"type": "module"}', "a.js": script, "a.cjs": script})
        bench.add("PreToolUse", 'node "$CLAUDE_PROJECT_DIR"/a.js', name="gate")
        command = literal_eval(last_line(bench.fire("ls")).removeprefix("command="))
        bench.add("PreToolUse", command, name="gate")
        trace = bench.fire("ls")
    assert (trace.verdict, trace.findings) == ("block", [])


@pytest.mark.needs("git")
@pytest.mark.parametrize("start", ["", '"$CODEX_PROJECT_DIR"/'])
@pytest.mark.parametrize(("folder", "in_git"), [(".codex/hooks", False), ("tools", True)])
def test_on_codex_a_fixed_path_finds_the_project(start, folder, in_git):
    with Workbench("codex") as bench:
        bench.files({f"{folder}/guard.sh": FILES["hooks/guard.sh"]})
        if in_git:
            bench.commit()
        bench.add("PreToolUse", f"{start}{folder}/guard.sh", name="gate")
        command = literal_eval(last_line(bench.check()).removeprefix("command="))
        bench.add("PreToolUse", command, name="gate")
        assert bench.fire("touch release").verdict == "block"
        assert bench.fire("ls").verdict != "block"
