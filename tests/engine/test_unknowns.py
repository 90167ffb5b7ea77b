"""A verdict that something unmodelled could change is unknown, wherever it shows."""

import json

import pytest

from workbench import Workbench, bash, batch, prompt, read
from workbench.cli import main
from workbench.engine.findings import Where
from workbench.engine.known import KnownSettings
from workbench.engine.settings import Source
from workbench.runtimes.common import known

SANDBOX = {"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True}}
GUARD = "grep -q -e --force || exit 0; echo 'No force' >&2; exit 2"


@pytest.fixture
def folder(tmp_path):
    """A guard, beside a managed program that could replace it."""
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": GUARD}]}]}
    files = {
        "project/.claude/settings.json": {"hooks": hooks},
        "managed/managed-settings.json": {"policyHelper": {"path": "/opt/policy"}},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    return tmp_path


@pytest.fixture
def bench(folder):
    with Workbench.load(folder / "project", managed=folder / "managed", sandbox=False) as bench:
        yield bench


def test_a_block_that_could_be_overruled_is_no_block(bench):
    trace = bench.fire("git push --force")
    assert (trace.verdict, trace.outcome, trace.modelled) == ("unknown", "unknown", "block")
    [cause] = trace.to_dict()["unknowns"]
    assert (cause["name"], cause["where"]) == ("policyHelper", "managed/managed-settings.json:1")


@pytest.mark.parametrize("step", [bash("git push --force"), prompt("Hi"), batch("ls", read("a"))])
def test_text_and_html_name_the_cause_and_point_to_verify(bench, step):
    for result in (bench.fire(step), bench.run([step])):
        assert str(result).startswith("UNKNOWN") and result.to_dict()["verdict"] == "unknown"
        for shown in (str(result), result._repr_html_()):
            assert "policyHelper" in shown and "workbench verify" in " ".join(shown.split())


def test_nothing_passes_holds_or_is_clean(bench):
    calls = ["git push --force"]
    suite = bench.test(must_block=calls, must_allow="ls", must_not_block="ls")
    assert [(row.got, row.passed) for row in suite.rows] == [("unknown", False)] * 3
    stress = bench.stress(calls[0])
    assert not stress and str(stress).startswith("UNKNOWN")
    assert [finding.code for finding in bench.check().findings] == ["not-modelled"]
    assert bench.compare(calls[0]).verdicts["claude-code"] == "unknown"
    assert [trial.outcome for trial in bench.port("codex", calls).proof] == ["unknown"]
    diff = bench.diff(Workbench(), calls)
    assert (diff.flipped, diff.unknown) == (0, 1) and "policyHelper" in str(diff)


def test_the_command_line_says_so_too(folder, capsys):
    places = [str(folder / "project"), "--managed", str(folder / "managed"), "--no-sandbox"]
    assert main(["fire", *places, "--bash", "git push --force"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("UNKNOWN  Bash  git push --force")
    assert "Unknown. By the rest alone, it " in printed


def test_a_step_that_the_cause_cannot_change_keeps_its_verdict():
    with Workbench() as bench:
        bench.options.update(settings=SANDBOX, permission_mode="default")
        assert bench.fire("touch x").verdict == "unknown"
        assert bench.fire(prompt("Hi")).verdict == "allow"


TABLE = KnownSettings(
    keys={
        "theme": known.without_bearing(),
        "servers.*.command": known.applied(),
        "servers.*.trust": known.not_modelled(None, "can allow a call"),
        "helper": known.not_modelled(None, "can replace the policy", layers=("managed",)),
    },
    variables={"YOLO": known.not_modelled(None, "allows all", when=lambda value: value == "1")},
)


def document(layer, content):
    return Source(layer, None, layer, json.dumps(content)), content


def test_a_key_that_was_never_seen_gets_a_note():
    content = {"thene": 1, "theme": {"any": 1}, "_note": "", "servers": {"a": {"new": 1}}}
    notes = list(known.unknown_keys("X", "1.0", TABLE, *document("user", content)))
    assert [note.message.split('"')[1] for note in notes] == ["thene", "servers.a.new"]
    assert '"theme"' in notes[0].fix


def test_an_unmodelled_key_counts_where_it_is_read_and_as_long_as_it_stands():
    user = {"helper": "x", "servers": {"a": {"trust": True}, "b": {"trust": True}}}
    layers = [document("user", user), document("project", {"servers": {"a": {"trust": False}}})]
    [cause] = known.unmodelled_keys(TABLE, layers)
    assert (cause.name, cause.where) == ("servers.b.trust", Where("user", 1))


def test_an_unmodelled_variable_counts_with_a_value_that_switches_it_on():
    assert [each.name for each in known.unmodelled_variables(TABLE, {"YOLO": "1"})] == ["YOLO"]
    assert not list(known.unmodelled_variables(TABLE, {"YOLO": "0", "OTHER": "1"}))
