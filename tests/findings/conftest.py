import pytest

from workbench import Workbench, bash, prompt

SHEBANGS = {"sh": "#!/bin/sh\n", "bash": "#!/usr/bin/env bash\n", "js": "#!/usr/bin/env node\n"}
SHEBANGS["py"] = "#!/usr/bin/env python3\nimport json, os, sys\n"


@pytest.fixture
def bench_with():
    """A bench with one hook. Code after `sh:`, `bash:`, `py:` or `js:` becomes a script."""
    benches = []

    def make(code, event="PreToolUse", matcher="Bash", runtime="claude-code", files=None, **fields):
        bench = Workbench(runtime)
        benches.append(bench)
        language, _, body = code.partition(":")
        if matcher == "Bash" and not bench._workspace.runtime.events[event].on_tools:
            matcher = None
        bench.files(files or {})
        if language in SHEBANGS:
            bench.script(
                event, SHEBANGS[language] + body.strip(), matcher=matcher, name="gate", **fields
            )
        else:
            bench.add(event, code, matcher=matcher, name="gate", **fields)
        return bench

    yield make
    for bench in benches:
        bench.close()


@pytest.fixture
def codes():
    """The codes of a result's errors and warnings."""
    return lambda result: {
        finding.code for finding in result.findings if finding.severity != "note"
    }


@pytest.fixture
def conversation():
    return [prompt("go"), bash("touch release").given(answer="allow")]
