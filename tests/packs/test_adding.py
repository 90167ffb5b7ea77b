"""A second `use` takes nothing away, and a pack that was exported is read back as that pack."""

import json

import pytest

from workbench import Workbench, WorkbenchError, expect, packs, read, runtimes, write
from workbench.bench import workspace_of

SCRIPTS = ".claude/hooks/packs"


def outcome(bench, *steps):
    """What a hook made of each step."""
    traces = [bench.fire(step) for step in steps]
    return [trace.verdict if trace.decided_by.kind == "hook" else "passes" for trace in traces]


def settings(bench, pack="block-commands"):
    return packs.settings_of(workspace_of(bench), pack)


def loaded(folder, runtime=None):
    return Workbench.load(folder, runtime, sandbox=False)


def exported(folder, runtime="claude-code", name=None, **given):
    bench = Workbench(runtime)
    bench.use("block-commands", **given or {"deny": ["rm -rf", "git push"]})
    return bench.export(folder, name=name)


@pytest.fixture
def bench():
    with Workbench() as bench:
        yield bench


# A second use


def test_a_second_use_adds_to_the_lists(bench):
    bench.use("block-commands", deny=["npm publish"], ask=["terraform apply", "kubectl delete"])
    bench.use("block-commands", deny=["terraform apply", "npm publish"])
    assert outcome(bench, "npm publish", "kubectl delete x", "terraform apply") == [
        "block",
        "ask",
        "block",
    ]
    assert settings(bench)["deny"] == ["npm publish", "terraform apply"]


@pytest.mark.parametrize(
    "pack, more, step",
    [
        ("block-commands", {"deny": ["shred"]}, "npm publish"),
        ("protect-env-files", {"files": ["*.pem"]}, read(".env")),
        ("protect-secrets", {"files": ["a"], "decision": "ask"}, read(".env")),
    ],
)
def test_what_a_pack_did_by_default_stays(bench, pack, more, step):
    bench.use(pack)
    bench.use(pack, **more)
    assert outcome(bench, step) == ["block"]


@pytest.mark.parametrize(
    "pack, first",
    [("protect-secrets", {"credentials": False, "keys": False}), ("protect-env-files", {})],
)
def test_a_use_with_no_settings_adds_what_the_pack_is_for(bench, pack, first):
    bench.use(pack, files=["notes.txt"], **first)
    bench.use(pack)
    assert outcome(bench, read(".env"), read("notes.txt")) == ["block", "block"]


@pytest.mark.parametrize("first, second", [("block", "ask"), ("ask", "block"), ("ask", None)])
def test_a_decision_holds_for_the_files_given_with_it(bench, first, second):
    bench.use("protect-secrets", files=["one"], decision=first)
    bench.use("protect-secrets", files=["two"], decision=second)
    assert outcome(bench, read("one"), read("two")) == [first, second or "block"]


def test_a_reason_holds_for_the_commands_given_with_it(bench):
    bench.use("block-commands", deny=["one"], reason="First.")
    bench.use("block-commands", deny=["two"], ask=["three"], reason="Second.")
    reasons = [bench.fire(line).why for line in ("one", "two", "three")]
    assert ["First." in reason for reason in reasons] == [True, False, False]
    assert outcome(bench, "two", "three") == ["block", "ask"]


def test_a_single_value_that_is_given_wins_and_the_others_stay(bench):
    bench.use("require-tests-on-stop", command="make check", tries=5, layer="local")
    bench.use("require-tests-on-stop", tries=2)
    assert settings(bench, "require-tests-on-stop") == {
        "command": "make check",
        "tries": 2,
        "layer": "local",
    }


@pytest.mark.parametrize("wrong", [{"deny": "two"}, {"denny": ["two"]}, {"rules": ["two"]}])
def test_a_wrong_second_use_changes_nothing(bench, wrong):
    bench.use("block-commands", deny=["one"])
    with pytest.raises(WorkbenchError, match="block-commands"):
        bench.use("block-commands", **wrong)
    assert settings(bench) == {"deny": ["one"]}


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("how", ["replace", "remove"])
def test_settings_are_replaced_on_purpose(tmp_path, bench, how, on_disk):
    bench.use("block-commands", deny=["one"])
    bench.export(tmp_path)
    bench = loaded(tmp_path) if on_disk else bench
    if how == "remove":
        bench.remove("block-commands")
    bench.use("block-commands", deny=["two"], replace=how == "replace")
    rebuilt = {}
    exec(bench.to_python(), rebuilt)
    assert outcome(rebuilt["bench"], "one", "two") == ["passes", "block"]
    assert bench.export(tmp_path).weakened == ["The pack block-commands no longer blocks `one`."]
    for each in (bench, loaded(tmp_path)):
        assert outcome(each, "one", "two") == ["passes", "block"]
    assert not (tmp_path / ".claude/hooks/workbench").exists()


# Stress's advice


def test_the_advice_names_the_users_variable_and_takes_nothing_away():
    with Workbench() as mine:
        mine.use("block-commands", deny=["npm publish"], ask=["terraform apply"])
        result = mine.stress("terraform apply", jobs=2)
        [line] = [line for line in str(result).splitlines() if ".use(" in line]
        exec(line.strip(), {"mine": mine})
        assert outcome(mine, "npm publish", "tofu apply") == ["block", "block"]


def test_advice_on_a_file_leaves_the_credentials_protected(bench):
    bench.script("PreToolUse", "grep -q plan.txt || exit 0\nexit 2", matcher="Write")
    advice = bench.stress(write("plan.txt", "x"), jobs=2).pack
    bench.use("protect-secrets")
    exec(advice.python, {"bench": bench})
    assert outcome(bench, read(".env"), "echo x > plan.txt") == ["block", "block"]


# A pack in a loaded project


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_a_loaded_pack_is_added_to(tmp_path, runtime):
    exported(tmp_path, runtime)
    bench = loaded(tmp_path, runtime)
    assert [(hook.name, hook.pack) for hook in bench.hooks] == [("block-commands",) * 2]
    assert settings(bench) == {"deny": ["rm -rf", "git push"]}
    bench.use("block-commands", deny=["npm publish"])
    assert len(bench.hooks) == 1
    assert bench.export(tmp_path).weakened == []
    again = loaded(tmp_path, runtime)
    assert len(again.hooks) == len(bench.hooks) == 1
    assert outcome(again, "rm -rf x", "git push", "npm publish") == ["block"] * 3


@pytest.mark.filterwarnings("ignore:.*delivers only a part")
@pytest.mark.parametrize("runtime", ["claude-code", "gemini-cli"])
def test_every_pack_comes_back_with_the_names_of_its_hooks(tmp_path, runtime):
    bench = Workbench(runtime)
    for name in packs.PACKS:
        bench.use(name)
    bench.export(tmp_path)
    again = loaded(tmp_path)
    assert {(h.name, h.pack) for h in again.hooks} == {(h.name, h.pack) for h in bench.hooks}
    for name in packs.PACKS:
        again.use(name)
    assert not again.export(tmp_path).changed


@pytest.mark.parametrize("names", [("team", "team"), ("team", None), (None, "a"), ("a", "b")])
def test_a_loaded_pack_is_added_to_under_any_name(tmp_path, names):
    exported(tmp_path, name=names[0])
    bench = loaded(tmp_path)
    bench.use("block-commands", deny=["npm publish"])
    bench.export(tmp_path, name=names[1])
    assert settings(loaded(tmp_path)) == {"deny": ["rm -rf", "git push", "npm publish"]}
    assert len(loaded(tmp_path).hooks) == 1


@pytest.mark.parametrize(
    "deny, hooks", [(["npm publish"], 2), (["rm -rf", "git push", "npm publish"], 1)]
)
def test_a_new_bench_replaces_a_pack_only_if_no_rule_is_lost(tmp_path, deny, hooks):
    exported(tmp_path)
    assert exported(tmp_path, deny=deny).weakened == []
    assert outcome(loaded(tmp_path), "git push", "npm publish") == ["block", "block"]
    assert len(loaded(tmp_path).hooks) == hooks


def test_a_rule_that_was_exported_meanwhile_stays(tmp_path):
    exported(tmp_path)
    benches = {command: loaded(tmp_path) for command in ("one", "two")}
    for command, bench in benches.items():
        bench.use("block-commands", deny=[command])
    for bench in [*benches.values()] * 2:
        assert bench.export(tmp_path).weakened == []
    assert outcome(loaded(tmp_path), "git push", "one", "two") == ["block"] * 3


@pytest.mark.parametrize("added_to", [False, True])
def test_a_loaded_pack_is_removed_by_its_name(tmp_path, added_to):
    exported(tmp_path, name="team")
    bench = loaded(tmp_path)
    if added_to:
        bench.use("block-commands", deny=["one"])
    bench.remove("block-commands")
    assert bench.hooks == []
    assert "block-commands is taken out" in bench.export(tmp_path).weakened[0]
    assert (loaded(tmp_path).hooks, (tmp_path / SCRIPTS).exists()) == ([], False)


def test_a_loaded_pack_follows_its_files(tmp_path):
    exported(tmp_path)
    bench = loaded(tmp_path)
    assert bench.hooks[0].pack
    path = tmp_path / SCRIPTS / "block-commands.json"
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text()) | {"deny": ["by-hand"]}))
    assert settings(bench) == {"deny": ["by-hand"]}
    (tmp_path / SCRIPTS / "hookkit.py").write_text("raise SystemExit(0)")
    assert (bench.hooks[0].pack, outcome(bench, "by-hand")) == ("", ["passes"])


@pytest.mark.parametrize(
    "file, old, new",
    [
        (f"{SCRIPTS}/block_commands.py", "import re", "import re  # mine"),
        (f"{SCRIPTS}/shellsyntax.py", "import re", "import re  # mine"),
        (".claude/settings.json", "|| exit 2", "|| true"),
        (".claude/settings.json", "{ python3", "{ ./mine.sh; python3"),
    ],
)
def test_a_pack_that_was_changed_is_the_users_own_hook(tmp_path, file, old, new):
    exported(tmp_path)
    path = tmp_path / file
    path.write_text(path.read_text().replace(old, new, 1))
    bench = loaded(tmp_path)
    assert (bench.hooks[0].pack, settings(bench)) == ("", None)
    bench.use("block-commands", deny=["one"])
    assert bench.export(tmp_path).weakened == []
    assert new in path.read_text()
    assert outcome(loaded(tmp_path), "git push", "one") == ["block", "block"]


def test_settings_from_disk_never_become_trusted(tmp_path, bench):
    bench.use("require-tests-on-stop", command="sh from-the-repository.sh")
    bench.export(tmp_path)
    again = Workbench.load(tmp_path)
    assert not again.hooks[0].trusted
    for _ in range(2):
        assert not again.use("require-tests-on-stop", tries=2)[0].trusted
    assert not again.port("codex").hooks[0].trusted
    assert not Workbench.load(tmp_path).port("codex").hooks[0].trusted


def test_damaged_settings_are_named_and_can_be_replaced(tmp_path):
    exported(tmp_path)
    (tmp_path / SCRIPTS / "block-commands.json").write_text('{"deny": "rm"}')
    bench = loaded(tmp_path)
    with pytest.raises(WorkbenchError, match=r"block-commands\.json: .*replace=True"):
        bench.use("block-commands", deny=["one"])
    bench.use("block-commands", deny=["one"], replace=True)
    assert bench.export(tmp_path).weakened == ["The pack block-commands has other settings."]


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"deny": [,', "is not valid JSON"), ("[]", "is not a JSON object"), (None, "is missing")],
)
def test_check_finds_a_pack_that_cannot_read_its_settings(tmp_path, runtime, text, cause):
    with Workbench(runtime) as bench:
        bench.use("block-commands", deny=["npm publish"])
        bench.export(tmp_path)
    (file,) = tmp_path.rglob("packs/block-commands.json")
    with Workbench.load(tmp_path, sandbox=False) as loaded:
        assert loaded.check().findings == []
        file.unlink()
        if text:
            file.write_text(text)
        (finding,) = loaded.check().findings
    assert (finding.code, finding.severity) == ("handler-cannot-start", "error")
    assert f"block-commands.json` {cause}" in finding.message


def test_a_loaded_pack_is_ported_as_that_pack(tmp_path):
    exported(tmp_path, "codex")
    ported = loaded(tmp_path).port("gemini-cli").bench
    ported.use("block-commands", deny=["one"])
    ported.export(tmp_path)
    assert settings(loaded(tmp_path, "gemini-cli")) == {"deny": ["rm -rf", "git push", "one"]}


@pytest.mark.parametrize(
    "runtime, by", [("claude-code", "block_commands.py"), ("codex", "adapter.py")]
)
def test_a_suite_may_name_a_loaded_pack_by_its_script(tmp_path, runtime, by):
    exported(tmp_path, runtime)
    assert loaded(tmp_path).test(must_block=[expect("git push", by=by)]).passed


@pytest.mark.parametrize("how", ["remove", "disable"])
def test_to_set_a_pack_aside_does_not_remove_what_was_added_since(tmp_path, how):
    exported(tmp_path)
    bench, other = loaded(tmp_path), loaded(tmp_path)
    getattr(bench, how)("block-commands")
    other.use("block-commands", deny=["one"])
    other.export(tmp_path)
    assert "exported anew" in bench.export(tmp_path).warnings[0]
    assert outcome(bench, "one") == ["block"]
