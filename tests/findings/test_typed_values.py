"""Findings and views learn from typed values and a runtime's tables, never from its sentences."""

import ast
from pathlib import Path

import pytest

import workbench
from workbench import Workbench, bash, prompt, runtimes
from workbench.views import summary

PACKAGE = Path(workbench.__file__).parent
SENTENCES = {"why", "selection", "unloaded", "failure", "detail", "ignored", "message", "summary"}
SEARCHES = {"startswith", "endswith", "search", "match", "fullmatch", "findall"}


def nodes(*folders):
    for folder in folders:
        for path in (PACKAGE / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                yield path, node


def searched_in(node):
    """The texts in which `"word" in text`, `text.endswith(…)` or `re.search(…, text)` looks."""
    match node:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=texts):
            return texts
        case ast.Call(func=ast.Attribute(value=owner, attr=name), args=texts) if name in SEARCHES:
            return [owner, *texts]
    return []


def test_nothing_searches_another_layers_sentences():
    found = [
        f"{path.name}: {ast.unparse(node)}"
        for path, node in nodes("findings", "analysis", "views")
        for text in searched_in(node)
        if isinstance(text, ast.Attribute) and text.attr in SENTENCES
    ]
    assert found == []


def test_no_rule_names_a_runtime():
    """Only an example does, in a keyword argument or as a default."""
    every = list(nodes("findings"))
    in_examples = {node.value for _, node in every if isinstance(node, ast.keyword | ast.AnnAssign)}
    packages = tuple(f"workbench.runtimes.{name.replace('-', '_')}" for name in runtimes.NAMES)
    found = [
        f"{path.name}: {ast.unparse(node)}"
        for path, node in every
        if (isinstance(node, ast.Constant) and node.value in runtimes.NAMES)
        or (isinstance(node, ast.ImportFrom) and node.module.startswith(packages))
        if node not in in_examples
    ]
    assert found == []


@pytest.mark.parametrize(
    "runtime",
    [runtime for runtime in runtimes.every() if runtime.trust_options],
    ids=lambda r: r.name,
)
def test_a_hook_that_waits_for_trust_is_marked(runtime):
    with Workbench(runtime.name, trusted=False) as bench:
        if "interactive" in runtime.options:  # a headless run asks for no trust
            bench.options["interactive"] = True
        # Over ACP, Copilot CLI loads its default layer without trust.
        layer = "local" if "local" in runtime.layers else "project"
        bench.add(runtime.moments["before_tool"].name, "true", layer=layer)
        trace = bench.fire("ls")
    assert [hook.needs_trust for hook in trace.configured] == [True]
    assert summary.trust(trace) == runtime.trust


def test_the_word_trust_in_a_matcher_does_not_bring_up_the_runtimes_trust(bench_with):
    trace = bench_with("true", matcher="mcp__trustpilot__.*").fire("ls")
    assert summary.trust(trace) == ""


def test_a_relative_program_with_no_shell_is_explained_after_a_cd(bench_with):
    bench = bench_with("./tools/guard.sh", files={"tools/guard.sh": "#!/bin/sh\n"}, args=[])
    calls = [bash(line).given(answer="allow") for line in ("cd tools", "ls")]
    errors = [
        each for each in bench.run([prompt("go"), *calls]).findings if each.severity == "error"
    ]
    assert [each.code for each in errors] == ["handler-cannot-start"]
    assert "is relative, and after a `cd`" in errors[0].message


def test_a_corrected_filter_is_given_as_a_field_whatever_it_holds(bench_with):
    bench = bench_with("true", **{"if": "bash(git commit -m fix: *)"})
    assert bench.check().findings[0].fix.endswith('if_="Bash(git commit -m fix: *)"')
