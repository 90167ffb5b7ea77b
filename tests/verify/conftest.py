import pytest

from workbench.handlers.sandbox import diagnosis


@pytest.fixture
def never_held(monkeypatch):
    """For a hook that looks for hidden files on purpose, to report what it finds."""
    monkeypatch.setattr(diagnosis, "withheld", lambda result, reason: result)
