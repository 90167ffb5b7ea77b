import errno
import os
import stat
from pathlib import Path

import pytest

from workbench import Workbench, WorkbenchError
from workbench.formats.documents import save_edit, write_document


def test_a_saved_suite_stays_when_the_disk_is_full(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    suite = tmp_path / "saved/suite.yaml"
    write_document(suite, "must_block: [old]\n")
    result = Workbench().test(must_allow=["ls"])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WorkbenchError, match=r"suite\.yaml: cannot be written: No space"):
        result.save(suite)
    assert suite.read_text() == "must_block: [old]\n"
    assert os.listdir(suite.parent) == ["suite.yaml"]


def test_a_report_can_go_into_a_pipe():
    reading, writing = os.pipe()
    with open(reading) as pipe:
        write_document(Path(f"/dev/fd/{writing}"), "report")
        os.close(writing)
        assert pipe.read() == "report"


def test_an_edit_keeps_the_mode_and_the_link(tmp_path):
    script, link = tmp_path / "guard.sh", tmp_path / "link.sh"
    script.write_text("old")
    script.chmod(0o750)
    link.symlink_to(script)
    saved = save_edit(link, "new", read=b"old")
    assert save_edit(link, "newer", read=saved) == script.read_bytes() == b"newer"
    assert stat.S_IMODE(script.stat().st_mode) == 0o750


def test_an_edit_never_overwrites_a_file_that_has_changed(tmp_path):
    script = tmp_path / "guard.sh"
    with pytest.raises(WorkbenchError, match="has changed on disk"):
        save_edit(script, "mine", read=b"old")
    script.write_text("theirs")
    with pytest.raises(WorkbenchError, match="has changed on disk"):
        save_edit(script, "mine", read=b"old")
    assert script.read_text() == "theirs"
