"""A guard that asks git about the session's folder, while the command works in another."""

import pytest

ON_A_TOPIC = "git branch --show-current | grep -q topic && exit 0\necho 'Use a topic' >&2; exit 2"


def found(bench, command="cd topic && git commit"):
    return [each.code for each in bench.fire(command).findings]


@pytest.mark.needs("git")
def test_a_guard_that_ignores_the_commands_folder_is_reported(bench_with):
    bench = bench_with(f"sh: {ON_A_TOPIC}")
    assert found(bench) == found(bench, "git -C topic commit") == ["wrong-folder"]
    assert found(bench, "git commit") == []


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    "handles_folders",
    [
        "grep -q -e 'git -C' && exit 0",
        "grep -q .worktrees/ && exit 0",
        r"""folder=$(grep -oE 'cd +[a-z]+' | cut -c4-); [ -d "$folder" ] && cd "$folder" """,
        r"grep -qE 'cd\s+/tmp' && exit 0",
    ],
)
def test_a_guard_that_knows_of_other_folders_is_left_alone(bench_with, handles_folders):
    assert found(bench_with(f"sh: {handles_folders}\n{ON_A_TOPIC}")) == []
