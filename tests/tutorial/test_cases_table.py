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
