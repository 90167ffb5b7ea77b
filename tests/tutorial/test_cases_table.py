import re

import pytest

from workbench import Workbench, WorkbenchError, cases


def words_of(table):
    return [" ".join(line.split()) for line in repr(table).splitlines()]


def test_a_dict_gives_a_column_for_each_key():
    table = cases({"a": {"ran": True}, "b": {"ran": False, "saw": ["x", "y"]}, "c": 3})
    assert words_of(table) == ["case ran saw result", "a yes", "b no x, y", "c 3"]
    assert table["c"] == 3


def test_a_trace_names_the_hook_that_did_not_work():
    with Workbench() as bench:
        bench.add("PreToolUse", "exit 1", name="guard")
        table = cases({"ls": bench.fire("ls")})
    assert "Hook guard: It exited 1." in repr(table)
    assert 'class="wb-badge wb-warn"' in table._repr_html_()


def test_text_stays_text():
    assert "<script>" not in cases({"<script>": {"<script>": "<script>"}})._repr_html_()


def test_a_list_is_refused():
    with pytest.raises(WorkbenchError, match="takes a dict"):
        cases(["ls"])


def badges_of(table):
    return re.findall(r'wb-badge wb-(\w+)">(?:<i.*?</i> )?([^<]+)', table._repr_html_())


def test_a_bare_verdict_has_its_colour():
    table = cases({"a": "block", "b": {"codex": "allow", "cursor": "ask"}, "c": "blocker"})
    assert badges_of(table) == [("bad", "block"), ("good", "allow"), ("warn", "ask")]


def test_a_suite_and_a_timeline_are_one_row_each():
    with Workbench() as bench:
        bench.permit(deny=["Bash(rm *)"])
        table = cases(
            {
                "good": bench.test(must_block=["rm x"]),
                "bad": bench.test(must_block=["ls"]),
                "session": bench.run(["ls", "rm x"]),
            }
        )
    assert badges_of(table) == [("good", "passed"), ("bad", "failed"), ("bad", "block")]
    assert len(words_of(table)) == 4 and "1 would run, 1 blocked" in repr(table)


def test_a_row_that_is_not_as_wanted_fails_the_table():
    with Workbench() as bench:
        results = {"ls": bench.fire("ls"), "count": 2}
    assert cases(results, want=["allow", 2]).passed
    table = cases(results, want=["block", 2])
    assert (table.passed, table.failures) == (False, ["ls"])
    assert words_of(table)[0] == "FAILED 1 of 2 cases as wanted"
    assert ("bad", "wanted: block") in badges_of(table)


@pytest.mark.parametrize("want", [[], ["a", "b"], "a"])
def test_want_needs_a_value_for_each_row(want):
    with pytest.raises(WorkbenchError, match="has 1 row"):
        cases({"a": "a"}, want=want)
