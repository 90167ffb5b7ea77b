"""Whatever is given to the public API, the only error is a WorkbenchError."""

import pytest

from workbench import Workbench, WorkbenchError, bash, batch, edit, event, expect, say, tool, write

WRONG = [None, 5, -1.5, b"bytes", "", "\ud800", "a\0b", [None], {1: object()}, object()]


def with_judge(bench, value):
    bench.judge = value
    bench.add("Stop", type="prompt", prompt="Is it done?")
    bench.fire(say("Done"))


def with_variable(bench, name, value):
    bench.add("PreToolUse", "true")
    bench.env[name] = value
    bench.fire("ls")


def fired(bench, *_):
    bench.fire("ls")
    bench.to_python()


CALLS = {
    "runtime": lambda bench, value: Workbench(value).close(),
    "load home": lambda bench, value: Workbench.load(bench.project, "codex", value).close(),
    "load sandbox": lambda bench, value: Workbench.load(bench.project, "codex", sandbox=value),
    "load expose": lambda bench, value: Workbench.load(bench.project, "codex", expose=value),
    "add event": lambda bench, value: fired(bench, bench.add(value, "true")),
    "add command": lambda bench, value: fired(bench, bench.add("PreToolUse", value)),
    "add matcher": lambda bench, value: fired(bench, bench.add("PreToolUse", ":", matcher=value)),
    "add name": lambda bench, value: fired(bench, bench.script("PreToolUse", ":", name=value)),
    "add layer": lambda bench, value: fired(bench, bench.add("PreToolUse", ":", layer=value)),
    "add field": lambda bench, value: fired(bench, bench.add("PreToolUse", ":", timeout=value)),
    "script": lambda bench, value: fired(bench, bench.script("PreToolUse", value)),
    "hook": lambda bench, value: bench.hook("PreToolUse")(value),
    "use": lambda bench, value: bench.use(value),
    "use setting": lambda bench, value: bench.use("block-commands", deny=[value]),
    "permit": lambda bench, value: fired(bench, bench.permit(deny=value)),
    "remove": lambda bench, value: bench.remove(value),
    "disable": lambda bench, value: bench.disable(value),
    "file name": lambda bench, value: bench.files({value if isinstance(value, str) else 5: ""}),
    "file text": lambda bench, value: bench.files({"a.txt": value}),
    "commit": lambda bench, value: bench.commit(value),
    "option": lambda bench, value: fired(bench, bench.options.update(permission_mode=value)),
    "judge": with_judge,
    "variable": lambda bench, value: with_variable(bench, "NAME", value),
    "variable name": lambda bench, value: with_variable(bench, str(value), "a"),
    "fire": lambda bench, value: str(bench.fire(value)),
    "run": lambda bench, value: bench.run(value),
    "write": lambda bench, value: bench.fire(write(value, "a").given(answer="allow")),
    "content": lambda bench, value: bench.fire(write("a", value).given(answer="allow")),
    "edit": lambda bench, value: bench.fire(edit("a", value)),
    "tool": lambda bench, value: bench.fire(tool("Bash", command=value)),
    "event": lambda bench, value: bench.fire(event("Stop", cwd=value)),
    "batch": lambda bench, value: bench.fire(batch(value)),
    "given": lambda bench, value: bench.fire(bash("ls").given(value, steps=value)),
    "replace cwd": lambda bench, value: bench.fire(bash("ls").replace(cwd=value)),
    "replace input": lambda bench, value: bench.fire(bash("ls").replace(input=value)),
    "replace tool": lambda bench, value: bench.fire(bash("ls").replace(tool=value)),
    "replace key": lambda bench, value: bash("ls").replace(folder=value),
    "expect": lambda bench, value: bench.test(expect("ls", changed=value, runtimes=value)),
    "test": lambda bench, value: bench.test(value),
    "jobs": lambda bench, value: bench.test("ls", jobs=value),
    "stress": lambda bench, value: bench.stress(value, skip=value),
    "verify": lambda bench, value: bench.verify(["ls"], timeout=value, program="/missing"),
    "replay": lambda bench, value: bench.replay(value),
    "diff": lambda bench, value: bench.diff(bench, value),
    "port": lambda bench, value: bench.port("codex", value),
    "export": lambda bench, value: bench.export("out", name=value, dry_run=True),
    "prune": lambda bench, value: bench.export("out", prune=value, dry_run=True),
    "plugin": lambda bench, value: bench.export("out", plugin=value, dry_run=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_wrong_input_is_a_workbench_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    others = []
    for value in WRONG:
        with Workbench() as bench:
            try:
                CALLS[name](bench, value)
            except WorkbenchError:
                pass
            except Exception as error:
                others.append(f"{value!r}: {error!r}")
    assert others == []
