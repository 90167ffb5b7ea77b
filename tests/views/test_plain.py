import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.views import plain


def test_control_characters_and_surrogates_become_escapes():
    assert (
        plain.visible("a\x1b[31m\r\0\x9b\u202e\udc80\n\té")
        == "a\\x1b[31m\\r\\x00\\x9b\\u202e\\udc80\n\té"
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(categories=("Cc", "Cs", "Zl", "Zp", "Ll"))))
def test_a_line_is_one_short_printable_line(text):
    line = plain.line(text, 20)
    assert line.isprintable()
    assert len(line) <= 20


@pytest.mark.parametrize(
    ("text", "clipped"),
    [
        ("abcde", "abcde"),
        ("abcdef", "abcde\n[clipped: 1 more character]"),
        ("a\nb\nc", "a\nb\n[clipped: 2 more characters]"),
    ],
)
def test_clipping_says_what_it_left_out(text, clipped):
    assert plain.clip(text, 5, 2) == clipped


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('"/tmp/workbench-0123456789ab/work/project/a.txt"', '"<project>/a.txt"'),
        ("cd /private/var/folders/x_1/T/workbench-0123456789ab/home", "cd <home>"),
        (
            "/srv/app/x /srv/app-2 /srv/app.bak /old/srv/app /srv/app.",
            "<project>/x /srv/app-2 /srv/app.bak /old/srv/app <project>.",
        ),
    ],
)
def test_folders_get_stand_ins(text, shown):
    with plain.inside(Path("/srv/app")):
        assert plain.shown(text) == shown
    assert plain.shown("/srv/app") == "/srv/app"


def test_columns_align():
    assert (
        plain.columns([("a", "b\nc", ""), ("long", 1, "z")], "> ")
        == "> a     b\\nc\n> long  1     z"
    )


def test_seconds():
    assert [*map(plain.seconds, (0.0001, 0.024, 0.9999, 61))] == [
        "1 ms",
        "24 ms",
        "1.0 s",
        "61.0 s",
    ]


def test_printing_loads_no_template_library():
    code = "import sys, workbench; b = workbench.Workbench(); str(b.fire('ls')), str(b.run(['ls']))"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'jinja2' not in sys.modules"], check=True
    )
