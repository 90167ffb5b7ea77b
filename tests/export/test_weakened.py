"""Whatever an export removes or loosens is in `weakened`, and nothing else is."""

import json

import pytest

from workbench import Workbench

SETTINGS = ".claude/settings.json"


def hook(source="exit 2", event="PreToolUse", **fields):
    return lambda bench: bench.script(
        event, source, **{"matcher": "Bash|Edit", "name": "g"} | fields
    )


def pack(name, **settings):
    return lambda bench: bench.use(name, **settings)


def rules(**lists):
    return lambda bench: bench.permit(**lists)


def nothing(bench):
    pass


def export_both(folder, old, new, **options):
    for compose in (old, new):
        with Workbench() as bench:
            compose(bench)
            result = bench.export(folder, name="team", **options if compose is new else {})
    return result


@pytest.mark.parametrize(
    "old, new, change",
    [
        (hook(), nothing, "The hook g is taken out"),
        (hook(), hook("exit 0"), "g gets other code"),
        (hook(), hook("#!/usr/bin/env python3\npass"), "g gets other code"),
        (hook(), hook(matcher="Bash"), "no longer for all of `Bash|Edit`"),
        (hook(), hook(event="PostToolUse"), "moves from PreToolUse to PostToolUse"),
        (hook(), hook(layer="local"), "moves from `.claude/settings.json`"),
        (hook(), hook(if_="Bash(git *)"), "gets another `if`"),
        (hook(), hook(async_=True), "gets another `async`"),
        (hook(timeout=9), hook(timeout=1), "less time"),
        (rules(deny="Read"), nothing, "no longer denies `Read`"),
        (rules(deny="Read"), rules(ask="Read"), "no longer denies `Read`"),
        (hook(), lambda bench: [hook()(bench), bench.permit(allow="Read")], "allows `Read`"),
        (pack("block-commands", deny=["a"]), pack("block-commands", ask=["a"]), "blocks `a`"),
        (pack("block-commands", ask=["a", "b"]), pack("block-commands", ask=["b"]), "asks for `a`"),
        (pack("block-force-push"), pack("block-force-push", allow_lease=True), "`allow_lease`"),
        (pack("protect-secrets"), pack("protect-secrets", keys=False), "`keys`"),
        (pack("protect-secrets"), pack("protect-secrets", decision="ask"), "`decision`"),
        (pack("protect-secrets"), pack("protect-secrets", allow=[".env"]), "lets `.env` pass"),
        (
            pack("protect-secrets", files=["a"]),
            pack("protect-secrets", rules=[{"files": ["a"], "allow_read": True}]),
            "no longer blocks `a`",
        ),
        (pack("require-tests-on-stop"), pack("require-tests-on-stop", command=":"), "`command`"),
    ],
)
def test_a_loss_is_named(tmp_path, old, new, change):
    [found] = export_both(tmp_path, old, new).weakened
    assert change in found


@pytest.mark.parametrize(
    "old, new",
    [
        (nothing, rules(allow="Read")),
        (nothing, hook()),
        (hook(), hook()),
        (hook(), hook(matcher="Write|Edit|Bash")),
        (hook(), hook(matcher=None)),
        (hook(timeout=1), hook(timeout=9, statusMessage="Checking")),
        (hook(": a", "SessionEnd", matcher=None), hook(": b", "SessionEnd", matcher=None)),
        (rules(ask="Read"), rules(deny="Read")),
        (pack("block-commands", ask=["a"]), pack("block-commands", deny=["a", "b"], reason="No.")),
        (pack("block-commands", deny=["a"]), pack("block-commands", rules=[{"commands": ["a"]}])),
        (pack("protect-secrets", decision="ask", keys=False), pack("protect-secrets")),
    ],
)
def test_a_change_that_loses_nothing_is_not(tmp_path, old, new):
    assert export_both(tmp_path, old, new).weakened == []


@pytest.mark.parametrize("dry_run", [True, False])
def test_it_stands_in_the_headline_and_in_json(tmp_path, dry_run):
    old, new = pack("block-commands", deny=["a", "b"]), pack("block-commands", deny=["b"])
    result = export_both(tmp_path, old, new, dry_run=dry_run)
    head = str(result).partition("\n\n")[0].splitlines()
    assert f"{'weaken' if dry_run else 'weakened'} protection in 1 place" in head[0]
    assert head[1:] == ["! Weakens: The pack block-commands no longer blocks `a`."]
    assert "protection in 1 place" in result._repr_html_().partition("<details")[0]
    assert json.loads(json.dumps(result.to_dict()))["weakened"] == result.weakened


def test_what_prune_removes_is_named(tmp_path):
    export_both(tmp_path, nothing, hook())
    assert Workbench().export(tmp_path, prune=["g"]).weakened == [
        f"The hook g is taken out of `{SETTINGS}`."
    ]


def test_a_setting_that_a_copy_loses_is_named(project, tmp_path):
    source = project({SETTINGS: {"sandbox": {"enabled": True}, "model": "m"}})
    Workbench.load(source).export(tmp_path / "copy")
    project({SETTINGS: {"model": "m"}})
    result = Workbench.load(source).export(tmp_path / "copy")
    assert result.weakened == [f"`{SETTINGS}` no longer has its `sandbox.enabled`."]
