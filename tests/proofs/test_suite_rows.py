"""What keeps a suite from passing by accident: row keys, strictness, and YAML's slips."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from workbench import Workbench, WorkbenchError, bash, batch, expect, prompt, say, tool, write
from workbench.analysis.suite_files import read_suite_for, read_suites
from workbench.views.junit import as_xml
from workbench.views.suite import junit

REFUSE_FORCE = "grep -q -e --force || exit 0; echo 'No force' >&2; exit 2"
WHILE_TESTS_FAIL = "[ -x t/run ] || exit 0; t/run || { echo 'Tests fail' >&2; exit 2; }"


def test_a_row_names_the_hook_that_must_decide(bench):
    guard = bench.add("PreToolUse", REFUSE_FORCE, name="guard")
    bench.add("PreToolUse", f"{REFUSE_FORCE} ", name="twin")
    bench.add("PreToolUse", "true", name="idle")
    bench.permit(deny="Bash(rm *)")
    push = "git push --force"
    rows = [expect(push, by=by) for by in (guard, "twin", "idle", "Bash(rm *)")]
    rows += [expect("rm x", by="Bash(rm *)"), expect("rm x", by="guard")]
    result = bench.test(must_block=rows)
    assert [row.passed for row in result.rows] == [True, True, False, False, True, False]
    assert "got block, but idle did not decide it" in str(result)
    with pytest.raises(WorkbenchError, match="Did you mean 'guard'"):
        bench.test(must_block=expect(push, by="gaurd"))


def test_the_reason_is_the_hooks_own_words(bench):
    bench.add("PreToolUse", REFUSE_FORCE, name="guard")
    rows = [expect("x --force", reason=text) for text in ("No force", "no force", "grep")]
    assert [row.passed for row in bench.test(must_block=rows).rows] == [True, False, False]


def test_every_runtime_reads_by_and_files(guarded):
    assert guarded.test(must_block=expect("git push --force", by="guard", files={"a": ""}))


@pytest.mark.parametrize(
    "flags", [["--copy"], ["--no-sandbox"], pytest.param([], marks=pytest.mark.needs("bwrap"))]
)
def test_files_exist_for_their_row_alone(project, cli, flags):
    suite = r"""
must_block:
  - say: Done
    files: {t/run: "#!/bin/sh\nexit 1"}
    reason: Tests fail
must_allow:
  - say: Done
  - say: Done
    files: {t/run: "#!/bin/sh\nexit 0", empty: }
"""
    command = f"grep -q 'active\":true' && exit 0; {WHILE_TESTS_FAIL}"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    folder = project({".claude/settings.json": {"hooks": hooks}, "s.yaml": suite})
    code, out, err = cli("test", folder / "s.yaml", "--jobs", "1", *flags)
    assert (code, err) == (0, ""), out
    assert "would pass with no hooks" not in out and not (folder / "t").exists()


def test_row_keys_are_saved_and_the_file_is_strict(bench, tmp_path):
    bench.add("PreToolUse", REFUSE_FORCE, name="guard")
    rows = [expect("x --force", by="guard", reason="No", files={"a/b": "1\n2"}), "y --force"]
    result = bench.test(must_block=rows)
    for name in ("s.yaml", "s.json"):
        [(_, suite)] = read_suites(result.save(tmp_path / name), "copy")
        assert (suite.wanted, suite.strict) == ({"must_block": [rows[0], bash(rows[1])]}, True)


def test_a_suite_saved_by_the_first_release_means_the_same():
    [(_, suite)] = read_suites(Path(__file__).parent / "saved/aa3062f.suite.yaml", "copy")
    push = "git push --force"
    commands = [push, f"echo a\n{push}", f"! {push}", f"{push} # now", f"{push} {'x ' * 80}y"]
    assert suite.wanted == {
        "must_block": [*map(bash, commands), write(".env", "A=1\n  - b\n"), batch("ls", push)],
        "must_allow": [prompt("- a\n- b"), say("Done")],
        "must_not_block": [tool("Bash", command="ls\n  - a")],
    }
    assert not suite.strict


@pytest.mark.parametrize("matcher", ["Bash", "Write"], ids=["reached", "unreached"])
def test_a_hook_that_cannot_start_is_in_the_headline_and_fails_strict(project, cli, matcher):
    handler = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/gone.sh'}
    settings = {
        "hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]},
        "permissions": {"deny": ["Bash(rm *)"]},
    }
    suites = {"s.yaml": "must_block: rm x", "strict.yaml": "must_block: rm x\nstrict: true"}
    folder = project({".claude/settings.json": settings} | suites)
    code, out, _ = cli("test", folder / "s.yaml", "--copy")
    assert code == 0 and re.match("PASSED .*, but hook gone.* cannot start\n", out)
    assert cli("test", folder / "strict.yaml", "--copy")[0] == 1
    code, out, _ = cli("test", folder / "s.yaml", "--copy", "--strict", "--junit", folder / "j.xml")
    assert code == 1 and re.match("FAILED .* cannot start", out)
    assert ElementTree.parse(folder / "j.xml").getroot().get("failures") == "1"


def test_junit_names_are_unique(bench):
    result = bench.test(must_allow=["ls", "ls (2)", "ls", write("a", "1")], must_block=["ls"])
    cases = ElementTree.fromstring(as_xml({"s": junit(result)})).iter("testcase")
    assert len({case.get("name") for case in cases}) == 5


def test_a_failed_row_points_at_a_hook_and_reads_without_styles(bench):
    bench.add("PreToolUse", REFUSE_FORCE, name="guard", matcher="Bash")
    bench.add("PreToolUse", "true", name="files", matcher="Write")
    result = bench.test(must_block=["ls"], must_allow=["ls --force"])
    assert [[run.name for run in row.suspects] for row in result.rows] == [["guard"], ["guard"]]
    assert "Look at hook guard" in str(result)
    assert json.dumps(result.to_dict()["rows"][0]["suspects"]) == '["guard"]'
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    head, row = page.select("table.wb-suite > tbody > tr")[:2]
    assert [cell.text for cell in head.find_all("th")] == ["must_block", "got", "guard"]
    cells = row.find_all("td", recursive=False)
    assert [cell.text.strip() for cell in cells[1:]] == ["✕ allow", "✕ ran"]
    assert "wb-bad" in row.select_one(".wb-banner")["class"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("must_block:\n  - git push --force\n   - rm -rf /", "s.yaml:2: YAML joins this line"),
        ("must_block:\r\n- git push\r\n  --force\r\n", "write `- |`"),
        ("must_block: [git push --force\n  rm -rf /]", "YAML joins"),
        ("must_block:\n  -git push\n  -rm x", "YAML joins"),
        ("must_block:\n- read: .env\n    - rm x", "YAML joins"),
        ("must_block:\n- bash: a\n    b", "YAML joins"),
        ("must_block:\n- batch:\n  - a\n   - b", "YAML joins"),
        ("must_block:\n- ! git push", "s.yaml:2: YAML takes the `!` off '! git push'"),
        ("must_block:\n- !git push", "put it in quotes"),
        ("%YAML 1.3\n---\nmust_block: a", "remove the %YAML line"),
        ("%YAML 2.0\n---\nmust_block: a", "is not valid YAML"),
        ("strict: !!bool maybe", "s.yaml:1:9: is not valid YAML: 'maybe' cannot be read as !!bool"),
        ("a: !!int ''", "cannot be read as !!int"),
        ("a: !!float x", "cannot be read as !!float"),
        ("a: !!set {b}", "is not valid YAML"),
        ("a: !!omap [b: 1, b: 2]", "is not valid YAML"),
        ("a: !!map [b]", "is not valid YAML"),
        ('a: "\\UFFFFFFFF"', "is not valid YAML"),
        ("strict: yes please", "strict: must be true or false"),
        ("must_block:\n- {bash: a, by: [b]}", "must_block[0].by: must be text, not a list"),
        ("must_block:\n- {bash: a, by: }", "must_block[0].by: must be text"),
        ("must_block:\n- {bash: a, resaon: b}", "Did you mean 'reason'?"),
        ("must_block:\n- {bash: a, files: [b]}", "must_block[0].files: must be an object"),
        ("must_block:\n- {bash: a, files: {../b: c}}", "s.yaml:2: must_block[0]: files: '../b'"),
        ('must_block:\n- {bash: a, files: {"b\\0": c}}', "is not a path"),
    ],
)
def test_slips_are_refused(project, settings, cli, text, message):
    code, _, err = cli("test", project(settings() | {"s.yaml": text}) / "s.yaml", "--copy")
    assert code == 2 and message in err, err


def test_text_over_lines_is_read_where_it_is_meant(project, bench):
    text = "must_allow:\n- |\n  a\n  b\n- 'c\n  d'\n- prompt: e\n    f"
    wanted = read_suite_for(project({"s.yaml": text}) / "s.yaml", bench._workspace.runtime).wanted
    assert wanted == {"must_allow": [bash("a\nb\n"), bash("c d"), prompt("e f")]}


def test_a_command_that_yaml_cut_is_named(project, settings, cli):
    text = "must_not_block:\n- git commit -m fix #12\n- ls  # a comment\n- 'pwd' # another"
    path = project(settings() | {"s.yaml": text}) / "s.yaml"
    (note,) = json.loads(cli("test", path, "--copy", "--json")[1])["notes"]
    assert "s.yaml:2: YAML cut a command at `#`: it is 'git commit -m fix', without '#12'" in note
    code, out, _ = cli("test", path, "--copy")
    assert code == 0 and "'#12'" in out


def test_strict_from_python():
    with Workbench() as bench:
        bench.add("PreToolUse", "./gone.sh")
        assert bench.test(must_allow="ls") and not bench.test(must_allow="ls", strict=True)


def test_by_still_names_a_hook_once_it_is_exported(tmp_path, cli):
    with Workbench() as bench:
        bench.use("block-force-push")
        bench.script("PreToolUse", "grep -q publish && { echo no >&2; exit 2; }; true", name="own")
        assert bench.check().findings == []
        bench.export(tmp_path)
        rows = [expect("git push -f", by="block-force-push"), expect("npm publish", by="own")]
        bench.test(must_block=rows).save(tmp_path / "suite.yaml")
    assert cli("test", tmp_path / "suite.yaml", "--copy")[0] == 0
