"""A saved case is for sharing, so it holds no secret and no file from elsewhere."""

import pytest

from workbench import Workbench
from workbench.formats.secrets import without_secrets

GUARD = """#!/bin/sh
DB_PASSWORD="hunter2"
[ -z "$1" ] || cat "$(dirname "$0")/notes.txt" "$(dirname "$0")/config.json"
[ -z "$ANTHROPIC_BASE_URL" ] || { echo No >&2; exit 2; }
"""


@pytest.mark.parametrize(
    "text",
    [
        'ADMIN_PASSWORD="P@ss!w0rd#CANARY"',
        "PGPASSWORD=CANARY psql",
        "password = 'a b CANARY'",
        '{"db": {"password": "CANARY"}}',
        '{"tokens": ["one", "CANARY"]}',
        '{"credentials": {"user": "CANARY"}}',
        '"{\\"secret\\": \\"CANARY\\"}"',
        "tokens:\n  - one\n  - CANARY\n",
        'TOKEN_PROD="${TOKEN_PROD:-CANARY}"',
        "mysql --password=CANARY",
        "mysql -u root -pCANARY app",
        "curl -s -u admin:CANARY https://example.com",
        "deploy --api-key CANARY",
        'curl -H "Authorization: Basic CANARY12==" -H "Cookie: id=CANARY"',
        "postgres://app:p@ss/CANARY@db/app",
        "https://CANARY0123456789abcdef@example.com/a",
        "DB_PW=${DB_PW:-CANARY}",
        'os.environ.get("DB_PASSWORD", "CANARY")',
        "const token = process.env.T || 'CANARY';",
        'PASSWORD: str = """CANARY"""',
        '{"secrets": {"db": {"prod": "CANARY"}}}',
        '{"name": "API_TOKEN", "value": "CANARY"}',
        '{"args": ["--token", "CANARY"]}',
        "secrets:\n  db: CANARY\npassword: |\n  CANARY\n",
    ],
)
def test_a_value_that_is_named_like_a_password_is_withheld(text):
    assert "CANARY" not in without_secrets(text)


@pytest.mark.parametrize(
    "code",
    [
        'TOKEN="$GITHUB_TOKEN"',
        "tokens = line.split()",
        "key = command.strip()",
        'if token == "--force":',
        "for token in tokens:\n    pass\n",
        '{"bypassPermissions": true}',
    ],
)
def test_code_that_holds_no_secret_stays(code):
    assert without_secrets(code) == code


@pytest.mark.needs("bwrap", "claude")
def test_a_case_follows_no_link_out_of_the_hooks_folder(project, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)  # so that the two disagree
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": ".claude/hooks/g.sh"}]}]}
    files = {".claude/hooks/g.sh": GUARD, ".claude/hooks/config.json": {"password": "sh0rt"}}
    root = project(files | {".claude/settings.json": {"hooks": hooks}})
    (tmp_path / "private.txt").write_text("CANARY")
    (root / ".claude/hooks/notes.txt").symlink_to(tmp_path / "private.txt")
    with Workbench.load(root) as bench:
        [path] = bench.verify(["ls"]).save_cases(tmp_path / "cases")
    saved = path.read_text()
    assert "config.json" in saved
    assert [word for word in ("CANARY", "hunter2", "sh0rt") if word in saved] == []
