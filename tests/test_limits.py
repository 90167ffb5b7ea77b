import os

import pytest

from workbench.errors import WorkbenchError
from workbench.formats.json_text import check_nesting
from workbench.limits import FILE_BYTES, NESTING, read_bounded


def test_size(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b" " * FILE_BYTES)
    assert len(read_bounded(path, "suite")) == FILE_BYTES
    os.truncate(path, FILE_BYTES + 1)
    with pytest.raises(WorkbenchError, match="suite: is larger than the limit of 16 MB"):
        read_bounded(path, "suite")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "a folder"),
        ("pipe", "not a regular file"),
        ("gone", "No such file"),
        ("\0", "null byte"),
    ],
)
def test_what_is_no_file(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(WorkbenchError, match=f"suite: .*{cause}"):
        read_bounded(tmp_path / name, "suite")


def test_nesting_counts_depth_outside_strings():
    check_nesting("[" * NESTING + '"\\"' + "{" * 500 + '"' + "]" * NESTING + "[]" * 500, "suite")
    with pytest.raises(WorkbenchError, match="suite:2: is nested deeper"):
        check_nesting('"\\\\"\n' + "[" * (NESTING + 1), "suite")
