import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from workbench import Workbench, WorkbenchError, packs, say


@pytest.fixture(scope="module")
def ipython(tmp_path_factory):
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(
        config=config, ipython_dir=str(tmp_path_factory.mktemp("ipython"))
    )
    shell.run_line_magic("load_ext", "workbench")
    yield shell
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.fixture
def bench(ipython):
    with Workbench() as ipython.user_ns["bench"]:
        yield ipython.user_ns["bench"]


@pytest.fixture
def cell(ipython, bench):
    return lambda text, id=None: ipython.run_cell(text, cell_id=id).error_in_exec


def actions(bench):
    return {name: draft.source.strip() for name, draft in bench._workspace.state.drafts.items()}


def test_a_cell_is_a_hook_with_the_runtimes_fields(cell, bench, capsys):
    cell(
        "%%hook PreToolUse --matcher Bash --name guard --layer local "
        '--if "Bash(git *)" --timeout=5\nexit 2'
    )
    [hook] = bench.hooks
    assert (hook.name, hook.layer, hook.timeout, hook.fields["if"]) == (
        "guard",
        "local",
        5,
        "Bash(git *)",
    )
    assert bench.fire("git push").verdict == "block"
    assert "Added hook guard on PreToolUse." in capsys.readouterr().out


def test_a_cell_reports_its_hooks_findings(cell, capsys):
    cell("%%hook PreToolUse --matcher bash\nexit 2")
    assert "matcher-never-matches" in capsys.readouterr().out


def test_a_switch_needs_no_value(cell, bench):
    cell("%%hook --async Stop\ntrue")
    assert bench.hooks[0].background


@pytest.mark.parametrize("id", ["one", None])
@pytest.mark.parametrize("line", ["%%hook Stop", "%%hook Stop --name guard"])
def test_an_edited_cell_replaces_its_hook(cell, bench, line, id):
    cell(f"{line}\nexit 1", id)
    cell(f"{line}\nexit 2", id)
    assert list(actions(bench).values()) == ["exit 2"]


def test_a_renamed_cell_leaves_no_hook_behind(cell, bench, capsys):
    cell("%%hook Stop --name old\nexit 1", "one")
    cell("%%hook PreToolUse --name new\nexit 1", "one")
    assert actions(bench) == {"new": "exit 1"}
    assert "Replaced hook new, which was old," in capsys.readouterr().out


def test_a_copied_cell_once_edited_is_a_second_hook(cell, bench):
    cell("%%hook Stop\nexit 1", "one")
    cell("%%hook Stop\nexit 1", "two")
    cell("%%hook Stop\nexit 2", "two")
    assert actions(bench) == {"stop": "exit 1", "stop-2": "exit 2"}


def test_variables_braces_and_backslashes_stay_as_typed(cell, bench):
    cell("x = HOME = 'python'")
    cell("%%hook PreToolUse --matcher ^\\w{x}$HOME#\necho $HOME {x}")
    assert bench.hooks[0].matcher == "^\\w{x}$HOME#"
    assert list(actions(bench).values()) == ["echo $HOME {x}"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "needs an event"),
        ("PreTool", "Did you mean 'PreToolUse'?"),
        ("Stop --macher x", "Did you mean '--matcher'?"),
        ("Stop --name", "--name needs a value"),
        ("Stop --name a --name b", "given twice"),
        ("Stop --timeout soon", "must be a number"),
        ("Stop --if Bash(git *)", "Quote a value"),
        ("Stop --name 'open", "quote is not closed"),
        ("Stop --layer usr", "Did you mean 'user'?"),
    ],
)
def test_a_mistake_is_one_message_and_keeps_the_hook(cell, bench, capsys, line, message):
    cell("%%hook Stop\nexit 1", "one")
    capsys.readouterr()
    assert isinstance(cell(f"%%hook {line}\nexit 2", "one"), WorkbenchError)
    [shown] = capsys.readouterr().out.strip().splitlines()
    assert message in shown
    assert actions(bench) == {"stop": "exit 1"}


def test_with_no_bench_it_says_how_to_make_one(cell):
    cell("del bench")
    assert "bench = Workbench(" in str(cell("%%hook Stop\ntrue"))


def test_a_function_in_a_cell(cell, bench):
    source = (
        "@bench.hook('Stop')\n"
        "def again(payload):\n"
        "    open('seen', 'w').close()\n"
        "    return {'decision': %s}"
    )
    assert cell(source % "'block'") is None
    assert bench.fire(say("done")).verdict == "block"
    assert "uses WORD, display" in str(cell("WORD = 'block'\n" + source % "display(WORD)"))


def function_cell(*names, then=""):
    return (
        "".join(f'@bench.hook("Stop")\ndef {name}(payload):\n    pass\n' for name in names) + then
    )


def test_renaming_a_function_replaces_its_hook(cell, bench, capsys, ipython):
    cell(function_cell("old", "kept"), "a")
    cell(function_cell("new", "kept", then="seen = [hook.name for hook in bench.hooks]"), "a")
    assert sorted(ipython.user_ns["seen"]) == ["kept", "new"]
    assert "Replaced hook new, which was old, on Stop." in capsys.readouterr().out


def test_a_hook_goes_with_its_decorator(cell, bench, capsys):
    cell(function_cell("guard"), "a")
    cell(function_cell("other"), "b")
    cell("def guard(payload):\n    pass", "a")
    assert [hook.name for hook in bench.hooks] == ["other"]
    assert "Removed hook guard" in capsys.readouterr().out


def test_a_cell_that_fails_keeps_its_hooks(cell, bench):
    cell(function_cell("guard"), "a")
    cell("1 / 0\n" + function_cell("guard"), "a")
    assert [hook.name for hook in bench.hooks] == ["guard"]


@pytest.mark.parametrize("text", [function_cell("guard"), "%%hook Stop --name guard\nexit 0"])
def test_a_cell_says_that_its_hook_is_still_off(text, cell, bench, capsys):
    cell(text, "a")
    bench.disable("guard")
    cell(text, "a")
    assert "still switched off" in capsys.readouterr().out


@pytest.mark.parametrize("body", ["import json, sys\nsys.exit(2)", "print('no')"])
def test_python_needs_its_first_line(body, cell, bench):
    assert "#!/usr/bin/env python3" in str(cell(f"%%hook Stop\n{body}"))
    assert bench.hooks == []
    assert cell(f"%%hook Stop\n#!/usr/bin/env python3\n{body}") is None
    assert cell("%%hook Stop --name shell\nx=1\ntrue") is None


# Who owns a hook


@pytest.mark.parametrize("first", ["cat > /dev/null", "exit 2"])
def test_a_cell_owns_a_name_that_an_earlier_cell_used_too(cell, bench, first, tmp_path):
    cell(f"%%hook PreToolUse --name guard\n{first}", "look")
    cell("%%hook PreToolUse --name guard\nexit 2", "guard")
    cell("%%hook PreToolUse --name mine\nexit 0", "guard")
    assert actions(bench) == {"mine": "exit 0"}
    assert bench.fire("ls").verdict != "block"
    assert not any("guard" in file.path for file in bench.export(tmp_path).files)


@pytest.mark.parametrize(
    "takes", ["%%hook Stop --name guard\nexit 2", "bench.script('Stop', 'exit 2', name='guard')"]
)
def test_a_cell_no_longer_owns_a_name_that_another_has_taken(cell, bench, takes):
    cell("%%hook Stop --name guard\nexit 1", "one")
    cell(takes, "two")
    cell("%%hook Stop --name other\nexit 1", "one")
    assert actions(bench) == {"guard": "exit 2", "other": "exit 1"}


def named_function(*names):
    decorators = [f'@bench.hook("Stop"{f", name={name!r}" if name else ""})\n' for name in names]
    return (
        "".join(decorators) + "def guard(payload):\n    pass\nseen = [h.name for h in bench.hooks]"
    )


@pytest.mark.parametrize(
    "old, new",
    [
        (["a"], ["b"]),
        ([None], ["b"]),
        (["a"], [None]),
        (["a", "b"], ["a", "c"]),
        (["a", None], ["c", None]),
        (["a"], ["a", "c"]),
    ],
)
def test_a_changed_name_holds_for_the_rest_of_the_cell(cell, ipython, old, new):
    cell(named_function(*old), "a")
    cell(named_function(*new), "a")
    assert sorted(ipython.user_ns["seen"]) == sorted(name or "guard" for name in new)


def test_a_name_that_is_left_in_a_comment_keeps_no_hook(cell, ipython):
    cell(named_function("a"), "a")
    cell('# @bench.hook("Stop", name="a")\n' + named_function("b"), "a")
    assert ipython.user_ns["seen"] == ["b"]


def test_a_function_reports_its_hooks_findings(cell, capsys):
    cell("@bench.hook('PreToolUse', matcher='bash')\ndef guard(payload):\n    pass")
    assert "matcher-never-matches" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--bench copilot", "--bench=copilot"])
def test_a_cell_names_its_bench_and_says_its_runtime(cell, bench, ipython, capsys, option):
    with Workbench("copilot-cli") as ipython.user_ns["copilot"]:
        for code in (1, 2):
            cell(f"%%hook preToolUse {option} --timeoutSec 5\nexit {code}", "one")
        assert (actions(bench), actions(ipython.user_ns["copilot"])) == (
            {},
            {"pretooluse": "exit 2"},
        )
        assert "It is in `copilot`, for Copilot CLI." in capsys.readouterr().out
        assert "--bench: bench, copilot" in str(cell("%%hook Stop --bench copliot\ntrue"))
    del ipython.user_ns["copilot"]


# Packs


def denies(*commands):
    return "".join(f"bench.use('block-commands', deny=[{command!r}])\n" for command in commands)


def denied(bench):
    return sorted((packs.settings_of(bench._workspace, "block-commands") or {}).get("deny", []))


def test_a_cell_that_runs_again_replaces_what_it_added_to_a_pack(cell, bench, capsys):
    bench.use("block-commands", deny=["outside"])
    cell(denies("one", "both", "old"), "a")
    cell(denies("two", "both"), "b")
    cell(denies("one", "new"), "a")
    assert denied(bench) == ["both", "new", "one", "outside", "two"]
    assert capsys.readouterr().out.count("It no longer blocks `old`.") == 1
    assert [bench.fire(line).decided_by.kind == "hook" for line in ("old", "new")] == [False, True]


def test_what_a_cell_added_to_a_pack_goes_with_its_line(cell, bench, capsys):
    cell(denies("one"), "a")
    cell(denies("two"), "b")
    cell("pass", "a")
    assert denied(bench) == ["two"]
    cell("pass", "b")
    assert bench.hooks == []
    assert capsys.readouterr().out.count("Removed what this cell added") == 2


@pytest.mark.parametrize("edited", ["1 / 0", "bench.use('block-commands', deny='one')"])
def test_a_cell_that_fails_keeps_what_it_added_to_a_pack(cell, bench, edited):
    cell(denies("one"), "a")
    assert cell(edited, "a") is not None
    assert denied(bench) == ["one"]


def test_a_cell_takes_nothing_from_a_pack_that_other_code_has_changed(cell, bench):
    cell(denies("one"), "a")
    bench.use("block-commands", deny=["one", "two"])
    cell(denies("new"), "a")
    assert {"one", "two", "new"} <= set(denied(bench))


def test_a_cell_keeps_what_the_projects_pack_had(cell, bench, ipython, tmp_path):
    bench.use("block-commands", deny=["on-disk"])
    bench.export(tmp_path)
    with Workbench.load(tmp_path) as ipython.user_ns["bench"]:
        cell(denies("old"), "a")
        cell(denies("new"), "a")
        assert denied(ipython.user_ns["bench"]) == ["new", "on-disk"]
