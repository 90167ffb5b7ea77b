"""A hook whose script is there, and is looked for in another place."""

import json

import pytest

from workbench import Workbench

SCRIPT = "#!/bin/sh\ncat >/dev/null\n"
CLAUDE_PLUGIN = {".claude-plugin/plugin.json": {"name": "kit"}}
CODEX_PLUGIN = {".codex-plugin/plugin.json": {"name": "kit"}}


def hooks(command):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}


@pytest.fixture
def findings(tmp_path):
    """The errors and warnings in a folder with `tools/start.sh` and these files."""

    def found(files):
        for name, content in (files | {"tools/start.sh": SCRIPT}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
            path.chmod(0o755)
        with Workbench.load(tmp_path) as bench:
            return [each for each in bench.check().findings if each.severity != "note"]

    return found


@pytest.mark.parametrize(
    ("manifest", "file", "written", "meant"),
    [
        ({}, ".gemini/settings.json", "${PLUGIN_ROOT}/tools", "${GEMINI_PROJECT_DIR}/tools"),
        ({}, ".gemini/settings.json", "${extensionPath}/tools", "${GEMINI_PROJECT_DIR}"),
        ({}, ".claude/settings.json", "$PROJECT_ROOT/tools", "CLAUDE_PROJECT_DIR"),
        ({}, ".claude/settings.json", "$CLAUDE_PROJECT_DIR/scripts", "/tools/start.sh"),
        (CODEX_PLUGIN, "hooks/hooks.json", "${CODEX_PLUGIN_ROOT}/tools", "${CLAUDE_PLUGIN_ROOT}"),
        (CLAUDE_PLUGIN, "hooks/hooks.json", "./tools", "${CLAUDE_PLUGIN_ROOT}"),
    ],
)
def test_the_edit_leads_to_the_script(findings, manifest, file, written, meant):
    (finding,) = findings(manifest | {file: hooks(f'sh "{written}/start.sh"')})
    assert meant in finding.edit.after
    assert findings({file: finding.edit.after}) == []


@pytest.mark.parametrize(
    "command",
    [
        'PROJECT_ROOT=$(pwd); sh "$PROJECT_ROOT/tools/start.sh"',
        'sh "${PROJECT_ROOT:-$CLAUDE_PROJECT_DIR}/tools/start.sh"',
        'sh "$PROJECT_ROOT/a/file/of/another/project.sh"',
    ],
)
def test_a_folder_that_the_user_may_set_draws_no_alarm(findings, command):
    assert findings({".claude/settings.json": hooks(command)}) == []


@pytest.mark.parametrize(
    ("fields", "count"), [({}, 0), ({"cwd": "${PLUGIN_ROOT}"}, 0), ({"cwd": "."}, 1)]
)
def test_a_plugins_relative_path_is_reported_if_it_starts_from_the_project(findings, fields, count):
    handler = {"type": "command", "bash": "./tools/start.sh"} | fields
    document = {"version": 1, "hooks": {"preToolUse": [handler]}}
    assert len(findings({"plugin.json": {"name": "kit"}, "hooks.json": document})) == count


def test_a_name_too_long_for_a_file_is_only_missing(findings):
    (finding,) = findings({".claude/settings.json": hooks(f"sh ./{'a' * 300}.sh")})
    assert "does not exist" in finding.message


def test_a_run_says_where_the_script_of_a_computed_path_is(bench_with):
    bench = bench_with('sh:dir=$(pwd)\n"$dir/scripts/start.sh"', files={"tools/start.sh": SCRIPT})
    (finding,) = bench.fire("ls").findings
    assert "`tools/start.sh`" in finding.fix
