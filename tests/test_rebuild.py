import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, runtimes


def rebuilt(bench):
    names = {}
    exec(bench.to_python(), names)
    return names["bench"]


def state(bench):
    policy = bench._workspace.state
    added = (list(policy.drafts.values()), policy.rules, policy.packs, policy.off, policy.removed)
    return (
        bench.runtime,
        bench._workspace.locations,
        *added,
        dict(bench.options),
        bench.env,
        bench.judge,
    )


def test_it_reads_as_a_person_would_write_it():
    bench = Workbench()
    bench.script(
        "PreToolUse",
        "\ngrep -q '\\bforce' || exit 0\nexit 2\n",
        matcher="Bash",
        name="guard",
        if_="Bash(git *)",
    )
    bench.permit(deny=["Bash(rm *)", "Read(.env)"])
    bench.disable("guard")
    assert bench.to_python().splitlines() == [
        "from workbench import Workbench",
        "",
        'bench = Workbench("claude-code")',
        'bench.script("PreToolUse", r"""',
        "grep -q '\\bforce' || exit 0",
        "exit 2",
        '""", matcher="Bash", name="guard", if_="Bash(git *)")',
        'bench.permit(deny=["Bash(rm *)", "Read(.env)"])',
        'bench.disable("guard")',
    ]


def test_everything_that_was_done_to_a_bench_comes_back():
    bench = Workbench(trusted=False)
    bench.files({"check.sh": "#!/bin/sh\nexit 2\n"})
    bench.add("PreToolUse", "./check.sh", async_=False, layer="local")
    bench.add("Stop", type="http", url="http://127.0.0.1:9/", headers={"A": "b"})
    bench.use("require-tests-on-stop", command="make test")
    bench.remove(bench.use("session-notes")[0].name)
    bench.permit(allow="Read", ask="Bash(npm *)", layer="user")
    bench.options["permission_mode"] = "plan"
    bench.env["A"] = "1"
    bench.judge = [{"ok": True}]
    other = rebuilt(bench)
    assert state(other) == state(bench)
    assert other.fire("ls").decided_by.name == "check.sh"


def test_a_loaded_bench_is_loaded_again(project):
    handlers = [{"type": "command", "command": word} for word in ("one", "two")]
    folder = project(
        {".claude/settings.json": {"hooks": {"Stop": [{"hooks": handlers}]}}}, "it's here"
    )
    bench = Workbench.load(folder, home=project({}, "home"), sandbox="copy")
    bench.disable("one")
    bench.remove("two")
    assert state(rebuilt(bench)) == state(bench)


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_in_every_runtime(runtime):
    bench = Workbench(runtime)
    event = runtimes.get(runtime).moments["before_tool"].name
    bench.add(event, "true")
    bench.script(event, "exit 2")
    bench.use("block-force-push")
    for pack in runtimes.get(runtime).packs:
        bench.use(f"{runtime}:{pack}")
    assert state(rebuilt(bench)) == state(bench)


def test_a_ported_bench_gives_the_same_verdicts():
    bench = Workbench()
    bench.script("PreToolUse", "grep -q force || exit 0\necho no >&2; exit 2", matcher="Bash")
    other = rebuilt(bench.port("gemini-api").bench)
    assert [other.fire(command).verdict for command in ("git push --force", "ls")] == [
        "block",
        "allow",
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("a\"'\\\n\r\t\x1b\u2028é{", min_size=1, max_size=12))
def test_any_text_survives(text):
    bench = Workbench()
    bench.add("Stop", text, name="hook")
    assert rebuilt(bench).hooks[0].action == text


def test_a_ported_bench_is_its_original_and_the_port():
    bench = Workbench()
    for name in ("guard", "off", "gone"):
        bench.script("PreToolUse", "exit 2", matcher="Bash", name=name)
    bench.permit(deny="Bash(rm *)")
    ported = bench.port("codex").bench
    ported.remove("gone")
    ported.disable("off")
    ported.add("Stop", "true")
    assert ported.to_python().removeprefix(bench.to_python()).splitlines() == [
        "",
        "# Not carried over to Codex:",
        "#   deny Bash(rm *)",
        'bench = bench.port("codex").bench',
        'bench.remove("gone")',
        'bench.add("Stop", "true", name="true")',
        'bench.disable("off")',
    ]
    assert state(rebuilt(ported)) == state(ported)
