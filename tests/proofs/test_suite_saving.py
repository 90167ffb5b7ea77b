"""A saved suite holds no secret, and saving loses nothing of the file that was there."""

import json
import stat

import pytest

from workbench import Workbench, expect, read
from workbench.cli import main
from workbench.formats.documents import read_document
from workbench.formats.secrets import StandIns

pytestmark = pytest.mark.filterwarnings("error")

SUITE = """\
# The team's suite.
strict: false  # for now
env:
  API_TOKEN: dummy-for-tests

# Never these.
must_block:
  - git push --force  # history
  # With a reason.
  - bash: "rm -rf /"
    by: guard

# Everyday work.
must_allow:
  - 'ls'
  - bash: pwd

# More to come.
"""
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def bench():
    with Workbench() as bench:
        bench.script("PreToolUse", "grep -qE 'force|rm -rf|shred' || exit 0\nexit 2", name="guard")
        yield bench


@pytest.fixture
def path(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)
    return tmp_path / "suite.yaml"


def backups(path):
    return [each.read_text() for each in sorted(path.parent.glob("*.bak"))]


@pytest.mark.parametrize(
    "style",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n  -", "\n-").replace("\n    by", "\n  by"),
        lambda text: "# Licence.\n---\n" + text,
    ],
    ids=["plain", "BOM and CRLF", "no indent", "document marker"],
)
def test_a_suite_is_extended_and_keeps_its_comments(bench, path, style):
    path.write_bytes(style(SUITE).encode())
    result = bench.test(suite=path, must_block=["shred x"])
    assert (result.passed, len(result.rows), result.strict) == (True, 5, False)
    result.save(path)
    extended = SUITE.replace("by: guard\n", "by: guard\n  - shred x\n")
    assert path.read_bytes().decode() == style(extended)
    assert backups(path) == []


def test_a_suite_that_is_saved_as_it_was_opened_is_the_same_file(bench, path):
    bench.test(suite=path).save(path)
    assert path.read_text() == SUITE


@pytest.mark.parametrize(
    "name, text",
    [
        ("suite.yaml", "must_block: git push --force  # one\n"),
        ("suite.yaml", "must_block: [git push --force]  # one\nmust_ask:\n"),
        ("suite.json", '{"must_block": ["git push --force"]}'),
    ],
)
def test_other_forms_of_a_list_are_extended(bench, tmp_path, name, text):
    path = tmp_path / name
    path.write_text(text)
    more = {"must_block": ["shred a, b # c"], "must_allow": [read("a")]}
    bench.test(suite=path, **more).save(path)
    assert [row.call for row in bench.test(suite=path).rows][:2] == [
        "git push --force",
        "shred a, b # c",
    ]
    assert (len(bench.test(suite=path).rows), backups(path)) == (3, [])
    assert ("# one" in path.read_text()) is ("# one" in text)


def test_a_smaller_suite_never_replaces_a_larger_one_in_silence(bench, path):
    path.chmod(0o600)
    with pytest.warns(UserWarning, match=r"kept as suite\.yaml\.1\.bak"):
        bench.test(must_block=["git push --force"]).save(path)
    assert backups(path) == [SUITE]
    assert stat.S_IMODE(path.with_name("suite.yaml.1.bak").stat().st_mode) == 0o600
    assert len(bench.test(suite=path).rows) == 1


@pytest.mark.parametrize(
    "old",
    [
        "must_allow: [git push --force]\n",
        "must_block: [{bash: git push --force, by: guard}]\n",
        "env: {MODE: prod}\nmust_block: [git push --force]\n",
        "steps: [ls]\n",
        "not: [yaml\n",
    ],
)
def test_whatever_would_be_lost_is_backed_up(bench, path, old):
    path.write_text(old)
    with pytest.warns(UserWarning, match="held another suite"):
        bench.test(must_block=["git push --force"]).save(path)
    assert backups(path) == [old]
    assert bench.test(suite=path).passed


def test_a_row_that_was_added_to_the_file_meanwhile_is_backed_up(bench, path):
    result = bench.test(suite=path)
    path.write_text(SUITE.replace("- 'ls'", "- 'ls'\n  - date"))
    with pytest.warns(UserWarning, match="held another suite"):
        result.save(path)
    assert "date" in backups(path)[0]


def test_a_suite_that_grows_needs_no_backup(bench, tmp_path):
    path = tmp_path / "suite.yaml"
    for rows in (["shred a"], ["shred a"], [expect("shred b", by="guard"), "shred a"]):
        bench.test(must_block=rows).save(path)
    assert (len(bench.test(suite=path).rows), backups(path)) == (2, [])


def test_two_lists_that_an_alias_joins_do_not_grow_together(bench, path):
    path.write_text("must_allow: &same [ls]\nmust_not_block: *same\n")
    with pytest.warns(UserWarning, match="kept as"):
        bench.test(suite=path, must_allow=["pwd"]).save(path)
    assert read_document(path).value == {"must_allow": ["ls", "pwd"], "must_not_block": ["ls"]}


# Secrets


def test_a_saved_suite_holds_no_secret_and_still_passes(tmp_path):
    guard = '[ -n "$API_TOKEN" ] && [ "$MODE" = prod ] || exit 2\n! grep -qF "$DB_PASS" || exit 2'
    with Workbench() as bench:
        bench.script("PreToolUse", guard, name="guard")
        bench.use("protect-secrets")
        bench.env.update(API_TOKEN=TOKEN, DB_PASS="made-up-password", MODE="prod")
        bench.export(tmp_path)
        rows = ["echo made-up-password", expect(f"echo {TOKEN}", by="protect-secrets")]
        for _ in range(2):
            path = bench.test(must_block=rows, must_allow=["ls"]).save(tmp_path / "suite.yaml")
    assert "made-up" not in path.read_text()
    assert TOKEN not in path.read_text()
    assert main(["test", str(path), "--no-sandbox"]) == 0


@pytest.mark.parametrize(
    "name, value",
    [
        ("API_TOKEN", "CANARY"),
        ("token_prod", "CANARY"),
        ("PGPASSWORD", "CANARY"),
        ("MYSQL_PWD", "CANARY"),
        ("GH_PAT", "CANARY"),
        ("OPENAI_API_KEY", "CANARY"),
        ("STRIPE_KEY", "CANARY-and-more"),
        ("AWS_SECRET_ACCESS_KEY", "/CANARY/abc+def"),
        ("DATABASE_URL", "postgres://app:CANARY@db/app"),
        ("REDIS_URL", "redis://:CANARY@cache"),
        ("ENDPOINT", "https://example.com/?api_key=CANARY-123"),
        ("HEADER", "Bearer CANARY-123"),
        ("DSN", "host=db password=CANARY"),
        ("CONNECTION", "Server=db;Pwd=CANARY!;"),
        ("CONFIG", '{"password": "CANARY"}'),
        ("SENTRY_DSN", "https://CANARY0123456789abcdef@example.com/1"),
        ("OTEL_HEADERS", "Authorization=Basic CANARY12"),
        ("DEPLOY", "CANARY0a1b2c3d4e5f6a7b8c9d0e"),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_form(name, value):
    stand_ins = StandIns({name: value})
    assert "CANARY" not in json.dumps([stand_ins.env, stand_ins.put_in([f"curl {value}"])])
    assert StandIns(stand_ins.env).env == stand_ins.env


@pytest.mark.parametrize(
    "name, value",
    [
        ("JIRA_PROJECT_KEY", "OPS"),
        ("MAX_TOKENS", "4096"),
        ("USE_AUTH", "true"),
        ("GIT_AUTHOR_NAME", "Someone"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/keys/app.json"),
        ("PATH", "/usr/bin:/bin"),
        ("MODEL", "some-model-4-5-20250929-preview"),
        ("API", "https://example.com:8080/v1"),
        ("MIRROR", "https://example.com:8080/@scope/name"),
        ("PWD", "/srv/app"),
    ],
)
def test_other_values_stay(name, value):
    assert StandIns({name: value}).env == {name: value}
