"""Codex's `config.toml` files as one table, the values that it refuses, and what it trusts.

Codex merges its layers first, and checks the result. So a wrong value that a later layer replaces
does no harm (but see `relative_paths`), and any other keeps Codex from starting.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from workbench.engine.findings import Where
from workbench.engine.known import KnownSettings
from workbench.engine.settings import Setup, Source
from workbench.errors import nearest
from workbench.formats.json_values import object_at, value_at
from workbench.formats.schema import FieldSpec, problems, type_error
from workbench.runtimes.common import places
from workbench.runtimes.common.known import values_at
from workbench.runtimes.common.loading import SettingsError

NOT_FOR_PROJECTS = (
    *("profile", "profiles", "notify", "otel", "model_provider", "model_providers"),
    *("openai_base_url", "chatgpt_base_url", "apps_mcp_product_sku"),
    "experimental_realtime_ws_base_url",
)
"""The keys that Codex passes over in a project's config.toml."""


@dataclass
class Config:
    """Some TOML files, of which a later one beats an earlier one."""

    layers: dict[Source, dict[str, Any]]

    @cached_property
    def merged(self) -> dict[str, Any]:
        return reduce(_merge, self.layers.values(), {})

    def get(self, *keys: str) -> Any:
        return value_at(self.merged, *keys)

    def source_of(self, *keys: str) -> Source:
        """The file whose value stands. There must be one."""
        setting = [
            each for each, table in self.layers.items() if value_at(table, *keys) is not None
        ]
        return setting[-1]

    def where(self, *keys: str) -> Where:
        return self.source_of(*keys).where(keys)

    def error(self, keys: tuple[str, ...], problem: str, fix: str) -> SettingsError:
        return SettingsError(self.where(*keys), problem, fix)


def _merge(lower: dict[str, Any], higher: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Any other value, a list too, replaces the earlier one."""
    merged = dict(lower)
    for key, value in higher.items():
        both_tables = isinstance(value, dict) and isinstance(lower.get(key), dict)
        merged[key] = _merge(lower[key], value) if both_tables else value
    return merged


def wrong_values(config: Config, table: KnownSettings) -> Iterator[SettingsError]:
    """Each value of a type or a spelling that Codex does not accept."""
    for path, row in table.keys.items():
        if row.accepts is None or path.partition(".")[0] not in config.merged:
            continue
        for pointer, value in values_at(config.merged, path.split("."), ()):
            keys = tuple(map(str, pointer))
            name = ".".join(keys)
            for problem in problems({name: value}, {name: row.accepts}):
                yield config.error(keys, problem.text, _fix(keys[-1], value, row.accepts))


def _fix(key: str, value: object, spec: FieldSpec) -> str:
    guesses: list[object] = [nearest(str(value), map(str, spec.choices)), [value]]
    if isinstance(value, str) and value in ("true", "false"):
        guesses.insert(0, value == "true")
    for guess in guesses:
        if guess is not None and not type_error(key, guess, spec):
            return f"{key} = {json.dumps(guess)}"
    return f"Correct or remove `{key}`."


def refused_settings(config: Config, profile: str | None) -> Iterator[SettingsError]:
    """What else keeps Codex from starting, once every value has the right type."""
    if name := config.get("profile"):
        fix = f"Move [profiles.{name}] to ~/.codex/{name}.config.toml, and use --profile {name}."
        yield config.error(("profile",), "`profile` is no longer supported", fix)
    if profile and config.get("profiles", profile) is not None:
        fix = f"Move its keys to ~/.codex/{profile}.config.toml."
        yield config.error(("profiles", profile), "a profile is a file now, and no table", fix)
    if config.get(key := "experimental_thread_store_endpoint"):
        yield config.error((key,), f"`{key}` is no longer supported", "Remove it.")
    yield from incomplete_servers(config)


def incomplete_servers(config: Config) -> Iterator[SettingsError]:
    for name, server in object_at(config.merged, "mcp_servers").items():
        if ("command" in server) == ("url" in server):
            problem = f"the MCP server {name} needs either `command` or `url`"
            yield config.error(("mcp_servers", name), problem, "Give it one of the two.")


# Trust


def trust_level(folder: Path, config: Config, setup: Setup) -> str | None:
    """`trusted` or `untrusted`, for the start folder or one above it. None if nothing says so.

    `config` has the layers that come before the project's.
    """
    given = setup.options["trust_project"]
    stored = _stored_level(folder, config, setup)
    if given is None:
        # A terminal session goes on only once the user trusts a project that is new to it.
        return "trusted" if is_new_project(config, setup) else stored
    # The user's answer is for the whole repository. In a scenario with a home folder, it is for
    # the start folder alone. Case: start-folder/folders-above-need-their-own-trust
    if folder == setup.project or setup.terminal or not (setup.home or "CODEX_HOME" in setup.env):
        return "trusted" if given else "untrusted"
    return stored


def is_new_project(config: Config, setup: Setup) -> bool:
    """Trust is to come from the settings, and they do not know the project."""
    is_given = setup.options["trust_project"] is not None
    return not is_given and _stored_level(setup.project, config, setup) is None


def _stored_level(folder: Path, config: Config, setup: Setup) -> str | None:
    """A folder's own entry, or else its repository's. Case: trust/a-folder-before-its-repository"""
    root = places.repository_root(setup) or folder
    for key in (folder, root, places.main_worktree(root)):
        if isinstance(level := config.get("projects", str(key), "trust_level"), str):
            return level
    return None
