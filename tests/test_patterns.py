import json
import subprocess

import pytest

from workbench.errors import WorkbenchError
from workbench.formats.regex import js_error, js_search, re2_error, re2_fullmatch, re2_search

PATTERNS = [
    # Common in matchers
    *("Edit|Write", "mcp__.*__write", "^Bash$", "Bash(git *)", "Bash(*)", ""),
    # Groups, lookarounds and backreferences
    *("^(?!Read)", "(?<n>B)", "(?<=B)a", "(?:Ba)+sh", "(a)\\1", "\\k<n>"),
    # Syntax of other dialects, and what only looks like it
    *("(?i)bash", "(?i:bash)", "(?P<n>a)", "\\(?i:", "[(?i:]", "\\ABash", "\\p{L}", "\\u{42}"),
    # Malformed, or nearly
    *("*", "(", "[", "]", "[^]", "[]", "\\", "a{2,1}", "a{", "B**"),
    # Words and their boundaries
    *("^\\w+$", "\\bBash\\b", "\\B+"),
    # UTF-16 units
    *("^.$", "^..$", "\ud800", "\U0001f600", "\\ud83d", "\\ud83d\\ude00", "^[\\u0000-\\uffff]+$"),
]
SUBJECTS = [
    "Bash",
    "bash",
    "Bash\n",
    "Read",
    "MultiEdit",
    "mcp__a__write",
    "é",
    "\U0001f600",
    "\ud800",
    "",
]
IN_NODE = """
const [patterns, subjects] = JSON.parse(require("fs").readFileSync(0));
const test = p => { try { return subjects.map(s => new RegExp(p).test(s)) } catch { return null } };
console.log(JSON.stringify(patterns.map(test)));
"""


@pytest.mark.needs("node")
def test_agrees_with_node():
    reply = subprocess.check_output(
        ["node", "-e", IN_NODE], input=json.dumps([PATTERNS, SUBJECTS]), text=True
    )
    ours = {
        p: None if js_error(p) else [js_search(p, subject) for subject in SUBJECTS]
        for p in PATTERNS
    }
    assert ours == dict(zip(PATTERNS, json.loads(reply), strict=True))


def test_invalid_patterns_match_nothing_quietly(capfd):
    assert js_error("*") and re2_error("(?!a)") and js_error("(" * 100_000)
    assert not js_search("*", "*") and not re2_search("(", "(") and not re2_fullmatch("(", "(")
    assert capfd.readouterr().err == ""


def test_re2():
    assert re2_error("(?i)bash") is None
    assert re2_search("(?i)edit", "MultiEdit") and not re2_fullmatch("Edit", "MultiEdit")
    assert re2_fullmatch("..", "é\ud800")
    assert not re2_search("^(a+)+$", "a" * 100 + "b")


@pytest.mark.parametrize(
    "pattern",
    [
        "^(a+)+$",
        "^(a|a)*$",
        "(){1000000000}x",
        "a*" * 20 + "$x",
        "(a|a)" * 50 + "x",
        "a?" * 60 + "x",
    ],
)
def test_endless_backtracking_is_refused(pattern, monkeypatch):
    monkeypatch.setattr("workbench.formats.regex.MATCH_SECONDS", 0.05)
    with pytest.raises(WorkbenchError, match="backtracks") as refusal:
        js_search(pattern, "a" * 60 + "bx")
    assert pattern[:50] in str(refusal.value)


def test_ordinary_patterns_start_no_process(monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    name = "mcp__some_long_server_name__create_or_update_file"
    assert js_search("mcp__.*__(create|update|delete).*", name)
    assert js_search("|".join(f"mcp__{server}.*" for server in "abcdefghijklmnopqrs"), name)
    assert js_search("^(?!.*(Read|Glob)).*$", name)
    assert js_search("^(Bash|mcp__a.*|mcp__b.*|mcp__c.*|mcp__s.*)$", name)
