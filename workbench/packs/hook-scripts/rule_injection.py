#!/usr/bin/env python3
"""Give the model the team's rules beside the code that they concern. It decides nothing.

SessionStart: the context for the project's languages. PostToolUse: at most two rules that the
written file triggers. Stop: at most four that the whole change triggers, as a reminder. A rule
comes once a session at each of the two moments, so the reminder cannot loop.

A rule is a file NAME.md in the rules' folder:

    files: *.py
    pattern: except\\s*:
    exclude: tests/*
    when: write

    Catch the exception that you expect, never all of them.

Any one `pattern` line triggers it. `files` and `exclude` are patterns of paths, joined by spaces.
`when` is `write` or `finish`, and both if absent; `start` makes it context for projects that have
one of its `files`.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from fnmatch import fnmatch
from glob import escape, glob

import hookkit
from hookkit import PROJECT, STATE, Json, append, git, read

MOST = {"write": 2, "finish": 4}
CENTRAL = os.path.join(STATE, "central-rules")
REMINDER = (
    "A reminder to review, not a failure: "
    "see whether these team rules apply to your change, then finish."
)


def rule_in(path: str) -> Json:
    # The keys may also stand between two lines of ---.
    plain = re.sub(r"\A---\n(.*?)\n---\n", r"\1\n\n", read(path), flags=re.DOTALL)
    head, _, text = plain.partition("\n\n")
    pairs = re.findall(r"(?m)^(\w+):[ \t]*(.*?)[ \t]*$", head)
    patterns = [value for key, value in pairs if key == "pattern"]
    return {
        **dict(pairs),
        "name": os.path.basename(path)[:-3],
        "pattern": patterns,
        "text": text.strip(),
    }


def all_rules(chosen: Json) -> list[Json]:
    """The project's own rules replace central ones of the same name, and those the settings'."""
    folders = [os.path.join(PROJECT, chosen["folder"])]
    if chosen["repository"]:
        folders.insert(0, CENTRAL)
    filed = [rule_in(path) for folder in folders for path in sorted(glob(f"{escape(folder)}/*.md"))]
    rules = [*chosen["rules"], *(rule for rule in filed if rule["text"] and "files" in rule)]
    return list({rule["name"]: rule for rule in rules}.values())


def named(file: str, patterns: str) -> bool:
    forms = [form for pattern in patterns.split() for form in (pattern, pattern.replace("**/", ""))]
    return any(fnmatch(file, form) or fnmatch(os.path.basename(file), form) for form in forms)


def trigger(rule: Json, code: dict[str, str]) -> tuple[str, str] | None:
    """The first file and expression by which a rule applies."""
    patterns = rule.get("pattern", [])
    if isinstance(patterns, str):
        patterns = [patterns]
    try:
        for file, text in code.items():
            if not named(file, rule.get("files", "*")) or named(file, rule.get("exclude", "")):
                continue
            for pattern in patterns or [""]:
                if re.search(pattern, text, re.MULTILINE):
                    return file, pattern
    except re.error as error:
        print(f"The rule {rule['name']} is skipped: {error}", file=sys.stderr)
    return None


def due(rules: list[Json], moment: str, code: dict[str, str], event: Json) -> str:
    """The texts of the first rules that the code triggers anew. Each is logged, for tuning."""
    history = hookkit.session_file("rule-injection", event)
    given = read(history).splitlines()
    fresh = [
        rule
        for rule in rules
        if rule.get("when", moment) == moment and f"{moment} {rule['name']}" not in given
    ]
    firing = [(rule, found) for rule in fresh if (found := trigger(rule, code))][: MOST[moment]]
    for rule, (file, pattern) in firing:
        append(history, f"{moment} {rule['name']}\n")
        entry = {"time": time.strftime("%Y-%m-%dT%H:%M:%S%z"), "rule": rule["name"], "when": moment}
        entry.update(file=file, pattern=pattern)
        append(f"{STATE}/rule-injection.jsonl", json.dumps(entry) + "\n")
    return "\n".join(f"- {rule['name']} ({file}): {rule['text']}" for rule, (file, _) in firing)


def added_code() -> dict[str, str]:
    """By file, the lines that `git diff` adds, and the whole of new files."""
    new = (git("ls-files", "--others", "--exclude-standard", "-z") or "").split("\0")
    code = {file: read(file) for file in new if file}
    plain = ("--unified=0", "--no-color", "--no-ext-diff", "--no-prefix")
    diff = git("diff", "HEAD", "--relative", *plain) or ""
    for part in re.split(r"(?m)^diff --git ", diff):
        if added := re.findall(r"(?m)^\+(.*)", part):
            code[added[0].removeprefix("++ ").rstrip("\t")] = "\n".join(added[1:])
    code.pop("/dev/null", None)
    return code


def fetch(repository: str) -> None:
    """Bring the central rules up to date in the background; hooks use the last copy meanwhile."""
    from subprocess import DEVNULL, Popen

    append(f"{STATE}/rule-injection.jsonl", "")
    if os.path.isdir(f"{CENTRAL}/.git"):
        action = ["-C", CENTRAL, "pull", "--ff-only"]
    else:
        action = ["clone", "--depth=1", "--", repository, CENTRAL]
    Popen(
        ["git", *action],
        cwd=PROJECT,
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )


def start(rules: list[Json], repository: str | None) -> None:
    present = os.listdir(PROJECT)
    texts = [
        rule["text"]
        for rule in rules
        if rule.get("when") == "start"
        and any(named(file, rule.get("files", "*")) for file in present)
    ]
    if texts:
        hookkit.tell_model("SessionStart", "\n\n".join(texts))
    if repository:
        fetch(repository)


def main() -> None:
    event, chosen = hookkit.payload(), hookkit.settings("rule-injection")
    rules = all_rules(chosen)
    if event["hook_event_name"] == "SessionStart":
        start(rules, chosen["repository"])
    elif event["hook_event_name"] == "Stop":
        if event.get("stop_hook_active"):
            return
        if texts := due(rules, "finish", added_code(), event):
            hookkit.keep_going(f"{REMINDER}\n{texts}")
    else:
        file = hookkit.edited_file(event)
        if file and (texts := due(rules, "write", {file: read(file)}, event)):
            heading = "Team rules for the code that you just wrote:"
            hookkit.tell_model("PostToolUse", f"{heading}\n{texts}")


if __name__ == "__main__":
    main()
