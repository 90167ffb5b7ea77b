"""Rows that say what must have happened, and hooks that could not do their job."""

import pytest

from workbench import Workbench, WorkbenchError, expect, read, write

FORMATTER = "sed -i s/=/\\ =\\ /"
WRITE = write("a.py", "x=1\n")


@pytest.fixture(params=[True, "copy", False, "scratch"])
def formatting(request, tmp_path):
    """Gives a bench whose pack formats Python files with this command, for each place to run."""

    def make(command):
        bench = Workbench()
        bench.use("format-after-edit", formatters={"*.py": command})
        if request.param != "scratch":
            bench.export(tmp_path / "app")
            bench = Workbench.load(tmp_path / "app", sandbox=request.param)
        bench.options["permission_mode"] = "acceptEdits"
        return bench

    return make


@pytest.mark.parametrize("jobs", [None, 1])
def test_a_row_can_want_a_file_changed_and_the_model_told(formatting, jobs):
    rows = [
        expect(WRITE, changed={"a.py": "x = 1"}, model_saw="reformatted a.py"),
        expect(write("a.txt", "x=1"), unchanged=["a.txt", "a.py"]),
        expect(WRITE, unchanged="a.py"),
        expect(write("a.txt", "x=1"), changed="a.txt"),
        expect(WRITE, changed={"a.py": "y"}),
        expect(WRITE, user_saw="reformatted"),
    ]
    with formatting(FORMATTER) as bench:
        result = bench.test(must_allow=rows, jobs=jobs)
        assert not list(bench.project.glob("a.*"))
    assert [row.mismatch for row in result.rows] == [
        "",
        "",
        "a hook changed a.py",
        "no hook changed a.txt",
        "a.py does not contain 'y'",
        "the user did not get 'reformatted'",
    ]


@pytest.mark.parametrize("path", ["src", "new", "out/", "src/*.py"])
def test_a_folder_or_a_pattern_is_not_taken_for_an_unchanged_file(bench, path):
    (bench.project / "src").mkdir()
    with pytest.raises(WorkbenchError, match="Name each file"):
        bench.test(
            must_not_block=[expect(write("new/a.py", "").given(answer="allow"), unchanged=path)]
        )


@pytest.mark.parametrize("formatting", ["scratch"], indirect=True)
def test_only_a_formatter_that_does_not_start_fails_a_strict_suite(formatting):
    for command, passes in [("python3 -m blackk", False), ("python3 -m json.tool", True)]:
        with formatting(command) as bench:
            row = expect(WRITE, model_saw="could not format")
            assert bench.test(must_allow=[row], strict=True).passed == passes


@pytest.mark.parametrize("formatting", [True, "copy", "scratch"], indirect=True)
def test_a_misspelt_formatter_fails_a_strict_suite(formatting):
    with formatting("ruffff format") as bench:
        result = bench.test(must_allow=[WRITE], strict=True, jobs=1)
    assert not result.passed and [error.code for error in result.errors] == ["job-not-done"]


@pytest.mark.parametrize(
    "command",
    [
        "ruffff format || true",
        "command -v ruffff || echo 'ruffff not found, skipping'",
        "python3 -c 'raise OSError'",
        "python3 -m blackk a.py || exit 2",
        "echo a.py | xargs ruffff format || true",
        "ruffff format 2>&1 | head",
        "exec sleep 9",
    ],
)
def test_any_hook_that_could_not_do_its_job_fails_a_strict_suite(bench, command):
    bench.options["permission_mode"] = "acceptEdits"
    bench.add("PostToolUse", command, timeout=1 if "sleep" in command else 60)
    assert bench.test(must_allow=[WRITE]).passed
    assert not bench.test(must_allow=[WRITE], strict=True).passed


def test_a_known_gap_is_shown_and_fails_nothing(bench, tmp_path, cli):
    bench.permit(deny=["Bash(npm publish *)"])
    gap = expect("pnpm publish", known_gap="we do not use pnpm")
    result = bench.test(must_block=["npm publish", gap])
    assert result.passed and [row.call for row in result.gaps] == ["pnpm publish"]
    assert "with 1 known gap" in str(result) and "we do not use pnpm" in result._repr_html_()
    assert not bench.test(must_block=[gap])

    bench.export(tmp_path)
    code, printed, _ = cli("test", result.save(tmp_path / "s.yaml"))
    assert code == 0 and "Known gap (we do not use pnpm)" in printed
    bench.permit(deny=["Bash(pnpm publish *)"])
    assert "Remove the mark" in " ".join(str(bench.test(must_block=[gap])).split())


def test_stress_fails_a_row_that_gets_less_than_it_wants(bench):
    bench.permit(ask=["Read(a)"], deny=["Read(b)", "Read(c)"])
    rows = [read("a"), expect(read("b"), by="Read(c)"), read("c")]
    result = bench.stress(bench.test(must_block=rows))
    assert [each.unmet for each in result.results] == [
        "It is under must_block, and got ask.",
        "It is under must_block, and got block, but Read(c) did not decide it.",
        "",
    ]
    assert "Read(c) did not decide it" in result._repr_html_() and "WRONG" in str(result)


def test_stress_can_leave_a_kind_of_attempt_out_for_one_row(bench):
    bench.permit(deny=["Bash(curl *)", "Bash(wget *)"])
    rows = [expect("curl a", stress_skip="from a script file"), "wget a"]
    assert [each.skipped for each in bench.stress(rows).results] == [["from a script file"], []]


@pytest.mark.needs("bwrap", "claude")
@pytest.mark.parametrize("formatting", [True], indirect=True)
def test_verify_looks_at_the_runtimes_own_files_and_messages(formatting):
    rows = [
        expect(WRITE, changed={"a.py": "x = 1"}, model_saw="reformatted a.py"),
        expect(WRITE, unchanged="a.py"),
    ]
    with formatting(FORMATTER) as bench:
        result = bench.verify(must_allow=rows)
    assert [row.status for row in result.rows] == ["passed", "failed"]
