"""Reading Codex's prefix rules: from `.rules` files, from `requirements.toml`, and from `permit`.

A `.rules` file is a Starlark program, which `starlark_calls` evaluates. One mistake in any such
file loses the rules of all of them.
"""

import ast
import json
import os
import re
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench import limits
from workbench.engine.findings import Where
from workbench.engine.settings import SettingsFile, Setup, Source
from workbench.errors import WorkbenchError, nearest
from workbench.formats.json_values import as_list
from workbench.formats.schema import FieldSpec, Schema, first_problem
from workbench.runtimes.codex import rules, starlark_calls
from workbench.runtimes.codex.commands import Argv
from workbench.runtimes.codex.rules import BEHAVIORS, Executables, Pattern, PrefixRule
from workbench.runtimes.codex.tables import MCP_PREFIX
from workbench.runtimes.common.loading import SettingsError

KIND = "rules"
"""The `kind` of a `.rules` file's source."""

_DECISIONS = {behavior: decision for decision, behavior in BEHAVIORS.items()}
_PROTOCOLS = ("http", "https", "https_connect", "http-connect", "socks5_tcp", "socks5_udp")
_ARGUMENTS: dict[str, Schema] = {
    "prefix_rule": {
        "pattern": FieldSpec(list),
        "decision": FieldSpec(str, choices=tuple(BEHAVIORS)),
        "match": FieldSpec(list, items=(str, list)),
        "not_match": FieldSpec(list, items=(str, list)),
        "justification": FieldSpec(str),
        "canonical_matching": FieldSpec(bool),
    },
    "network_rule": {
        "host": FieldSpec(str),
        "protocol": FieldSpec(str, choices=_PROTOCOLS),
        "decision": FieldSpec(str, choices=(*BEHAVIORS, "deny")),
        "justification": FieldSpec(str),
    },
    "host_executable": {"name": FieldSpec(str), "paths": FieldSpec(list, items=str)},
}
_LONGEST_PLAIN_FILE = 250_000
_ALTERNATIVES = r"[\w./=-]+(\|[\w./=-]+)+"


class NotEvaluated(Exception):
    """A rules file may be valid, and the workbench cannot evaluate it. The message says why."""


class _Mistake(Exception):
    """What Codex rejects in one rule, as a clause."""


@dataclass
class RuleFile:
    """What one file holds.

    Attributes:
        error: Its first mistake, if it has one.
        canonical: Its rules with `canonical_matching`, which is not modelled.
    """

    rules: list[PrefixRule] = field(default_factory=list)
    executables: dict[str, list[str]] = field(default_factory=dict)
    error: SettingsError | None = None
    canonical: list[PrefixRule] = field(default_factory=list)


def files_in(layer: str, folder: Path) -> list[SettingsFile]:
    """The rules files of a layer's folder, in Codex's order."""
    try:
        names = sorted(os.listdir(f"{folder}/rules"))  # Case: rules/which-files-are-read
    except (OSError, ValueError):
        return []
    paths = [folder / "rules" / name for name in names]
    return [SettingsFile(layer, path, KIND) for path in paths if path.suffix == ".rules"]


# A .rules file


def read_file(source: Source, setup: Setup, earlier: Executables) -> RuleFile:
    """`earlier` has the `host_executable` entries of the files before it. Raises `NotEvaluated`."""
    evaluated = _evaluate(source.text, setup)
    if len(evaluated["calls"]) > limits.RULES:
        raise NotEvaluated(f"it makes more than {limits.RULES:,} rules")
    source.locate = lambda text: {(n,): call[1] for n, call in enumerate(evaluated["calls"])}

    file = RuleFile()
    mistakes = []
    for index, (function, line, arguments) in enumerate(evaluated["calls"]):
        try:
            _add_call(file, source, index, function, arguments)
        except _Mistake as mistake:
            mistakes.append((line, str(mistake)))
    if evaluated["error"]:
        line, message = evaluated["error"]
        mistakes.append((line, f"this one is not valid Starlark ({message})"))
    # Examples are tried last, with all of the file's executables. Case: rules/examples-must-hold
    for rule in [] if mistakes else file.rules:
        _, line, arguments = evaluated["calls"][rule.pointer[0]]
        try:
            _check_examples(rule, arguments, {**earlier, **file.executables}, setup.project)
        except _Mistake as mistake:
            mistakes.append((line, str(mistake)))

    if mistakes:
        line, problem = mistakes[0]
        fix = "Correct it. `codex execpolicy check --rules FILE true` shows Codex's own message."
        if source.text.startswith("\ufeff"):
            problem, fix = "this one starts with a byte order mark", "Save it as UTF-8 without one."
        file.error = SettingsError(Where(source.label, line), problem, fix)
    return file


def _evaluate(text: str, setup: Setup) -> dict[str, Any]:
    try:
        import starlark  # noqa: F401  (large, and missing in a browser)
    except ImportError:
        raise NotEvaluated("the Starlark library, starlark-pyo3, cannot be imported here") from None
    if _literal_calls(text) is not None:  # without a loop or an operator, it ends at once
        return starlark_calls.evaluate(text)
    if setup.run_limited is None:
        raise NotEvaluated("it is a program, and no process can be started for it here")
    printed = setup.run_limited(Path(starlark_calls.__file__), json.dumps(text))
    if printed is None:
        raise NotEvaluated(
            f"it did not finish within {limits.EVALUATION_SECONDS} seconds and "
            f"{limits.EVALUATION_BYTES // limits.MEGABYTE} MB"
        )
    evaluated: dict[str, Any] = json.loads(printed)
    return evaluated


def _literal_calls(text: str) -> list[tuple[str, dict[str, Any]]] | None:
    """The calls of a text that only calls Codex's functions, with literals. None for any other."""
    if len(text) > _LONGEST_PLAIN_FILE:
        return None
    calls = []
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes that only Python minds
            statements = ast.parse(text).body
        for statement in statements:
            match statement:
                case ast.Expr(ast.Call(ast.Name(name), given, keywords)) if name in _ARGUMENTS:
                    named = [(str(keyword.arg), keyword.value) for keyword in keywords]
                    nodes = [*zip(list(_ARGUMENTS[name])[: len(given)], given, strict=True), *named]
                    calls.append((name, {key: ast.literal_eval(node) for key, node in nodes}))
                case _:
                    return None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return calls


def _add_call(
    file: RuleFile, source: Source, index: int, function: str, arguments: dict[str, Any]
) -> None:
    _check_arguments(function, arguments)
    if function == "prefix_rule":
        rule = _prefix_rule(source, (index,), _pattern(arguments["pattern"]), arguments)
        file.rules.append(rule)
        if arguments["canonical_matching"]:
            file.canonical.append(rule)
    elif function == "host_executable":
        file.executables[arguments["name"]] = _executable_paths(**arguments)
    elif not re.fullmatch(r"[^\s*/?#]+", arguments["host"].strip()):
        raise _Mistake(f"the host {json.dumps(arguments['host'])} is not one plain name")


def _check_arguments(function: str, arguments: dict[str, Any]) -> None:
    # Case: rules/one-bad-rule-voids-all
    if problem := first_problem(arguments, _ARGUMENTS[function], closed=True):
        if problem.kind == "unknown" and (meant := nearest(problem.key, _ARGUMENTS[function])):
            raise _Mistake(f"{problem.text}; it may be meant for {meant}")
        if isinstance(problem.value, dict):  # it stands for a type that JSON lacks
            raise _Mistake(f'"{problem.key}" cannot be of type {problem.value.get("type")}')
        raise _Mistake(problem.text)
    if not arguments.get("justification", "none").strip():
        raise _Mistake('"justification" is blank')


def _pattern(tokens: list[Any]) -> Pattern:
    choices = [as_list(token) for token in tokens]
    if not choices or not all(map(_is_words, choices)):
        raise _Mistake("a pattern is a list of words, or of lists of words, and none is empty")
    return tuple(map(tuple, choices))


def _is_words(value: list[Any]) -> bool:
    return bool(value) and all(isinstance(word, str) for word in value)


def _prefix_rule(
    source: Source, pointer: tuple[str | int, ...], pattern: Pattern, fields: dict[str, Any]
) -> PrefixRule:
    behavior = BEHAVIORS.get(fields.get("decision", "allow"), "ask")  # or "prompt-user"
    return PrefixRule(
        behavior,
        rules.pattern_text(pattern),
        source,
        pointer,
        never_matches=rules.never_matches(pattern, behavior),
        pattern=pattern,
        justification=fields.get("justification", ""),
    )


def _executable_paths(name: str, paths: list[str]) -> list[str]:
    if not name or "/" in name:
        raise _Mistake(f"{json.dumps(name)} is not a program's bare name")
    for path in paths:
        if not os.path.isabs(path) or Path(path).name != name:
            raise _Mistake(f"{json.dumps(path)} is not an absolute path that ends in /{name}")
    return [os.path.normpath(path) for path in paths]


def _check_examples(
    rule: PrefixRule, arguments: dict[str, Any], executables: Executables, cwd: Path
) -> None:
    for key, should_match in (("not_match", False), ("match", True)):
        for example in arguments.get(key, ()):
            if bool(rules.matching([rule], _example(example), executables, cwd)) != should_match:
                does = "does not match" if should_match else "matches"
                raise _Mistake(f"the rule {does} its `{key}` example {json.dumps(example)}")


def _example(example: str | list[Any]) -> Argv:
    words = example
    if isinstance(example, str):
        try:
            words = shlex.split(re.sub(r"(?m)(^|\s)#[^'\"\n]*$", "", example))
        except ValueError:
            words = []
    if not _is_words(list(words)):
        raise _Mistake(f"the example {json.dumps(example)} is not a command")
    return tuple(words)


# requirements.toml

_REQUIRED_RULE: Schema = {
    "pattern": FieldSpec(list, required=True, items=dict),
    "decision": FieldSpec(str, required=True, choices=("prompt", "prompt-user", "forbidden")),
    "justification": FieldSpec(str),
}


def required_rules(source: Source, listed: list[dict[str, Any]]) -> Iterator[PrefixRule]:
    """The administrator's `rules.prefix_rules`. Raises `SettingsError`."""
    at = ("rules", "prefix_rules")
    if not listed:
        raise SettingsError(source.where(at), '"prefix_rules" is empty', "Remove [rules].")
    for index, fields in enumerate(listed):
        try:
            if problem := first_problem(fields, _REQUIRED_RULE):
                raise _Mistake(problem.text)
            if not fields.get("justification", "none").strip():
                raise _Mistake('"justification" is blank')
            pattern = _pattern([_required_token(token) for token in fields["pattern"]])
        except _Mistake as mistake:
            fix = (
                'A rule reads { pattern = [{ token = "git" }, { any_of = ["push", "fetch"] }], '
                'decision = "forbidden" }.'
            )
            raise SettingsError(source.where((*at, index)), str(mistake), fix) from None
        yield _prefix_rule(source, (*at, index), pattern, fields)


def _required_token(token: dict[str, Any]) -> list[Any]:
    choices = token["any_of"] if "any_of" in token else [token.get("token")]
    is_valid = isinstance(choices, list) and _is_words(choices) and all(map(str.strip, choices))
    if not is_valid or token.keys() >= {"token", "any_of"}:
        raise _Mistake('each word of a pattern needs either "token" or "any_of", and is not blank')
    return list(choices)


# A rule that is given to `permit`


def rule_source(behavior: str, rule: str) -> str:
    """The Starlark for a command's first words, or for one `prefix_rule(...)` with literals."""
    try:
        arguments = _given_arguments(rule.strip())
        decision = arguments.setdefault("decision", _DECISIONS[behavior])
        _check_arguments("prefix_rule", arguments)
        if decision != _DECISIONS[behavior]:
            raise _Mistake(f"its decision is {decision}, but it is given as {behavior}")
        pattern = _pattern(arguments.get("pattern", []))
        alone = _prefix_rule(Source("", Path(), "", ""), (), pattern, arguments)
        _check_examples(alone, arguments, {}, Path("/"))
    except _Mistake as mistake:
        raise WorkbenchError(f"Codex cannot take the rule {rule!r}: {mistake}.") from None
    listed = ", ".join(f"{key}={_starlark(value)}" for key, value in arguments.items())
    return f"prefix_rule({listed})"


def _given_arguments(text: str) -> dict[str, Any]:
    if re.match(r"prefix_rule\s*\(", text):
        calls = _literal_calls(text)
        if calls is None or len(calls) != 1:
            raise _Mistake("give one call with plain values, or put a program in a .rules file")
        return calls[0][1]
    if text.startswith(MCP_PREFIX) or re.fullmatch(
        r"(?s)\w+\(.*\)|[A-Z][a-z]\w*|apply_patch", text
    ):
        raise _Mistake(
            "its rules are for shell commands alone, and name their first words, as in "
            "'git push'. For another tool, use a hook"
        )
    try:
        words = shlex.split(text)
    except ValueError:
        raise _Mistake("it has an open quote") from None
    for word in words:
        if rules.is_shell_syntax(word) or word.endswith("*"):
            raise _Mistake(
                f"a rule is the plain words that a command starts with, so leave out `{word}`"
            )
    return {"pattern": [w.split("|") if re.fullmatch(_ALTERNATIVES, w) else w for w in words]}


def _starlark(value: object) -> str:
    return str(value) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)
