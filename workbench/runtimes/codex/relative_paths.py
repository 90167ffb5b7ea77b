"""A relative path that keeps Codex from starting.

Codex resolves a file's paths before it merges the layers, but only if that file is valid on its
own. One that needs another layer keeps `~/a` and `a` as they are, and the merged settings then fail
to load. The release blames the value that the other layer completes, and not the path.
"""

import os
from collections.abc import Iterator

from workbench.formats.json_values import as_list
from workbench.runtimes.codex import known
from workbench.runtimes.codex.approvals import parse_policy
from workbench.runtimes.codex.config import Config, incomplete_servers, wrong_values
from workbench.runtimes.common.loading import SettingsError

_PATH_KEYS = (
    ("sandbox_workspace_write", "writable_roots"),
    ("model_instructions_file",),
    ("model_catalog_json",),
    ("experimental_compact_prompt_file",),
    ("js_repl_node_path",),
    ("log_dir",),
    ("sqlite_home",),
)


def unresolved_paths(config: Config) -> Iterator[SettingsError]:
    """`config` has no wrong values once it is merged."""
    for keys in _PATH_KEYS:
        value = config.get(*keys) or []
        paths = as_list(value)
        if all(map(os.path.isabs, paths)):
            continue
        source = config.source_of(*keys)
        if error := _first_error(Config({source: config.layers[source]})):
            problem = (
                f"`{keys[-1]}` has a relative path, in a file that is not valid on its own "
                f"({error.where}: {error.problem})"
            )
            yield config.error(keys, problem, "Write the path in full, without `~`.")


def _first_error(alone: Config) -> SettingsError | None:
    if error := next(wrong_values(alone, known.CONFIG), None):
        return error
    if (policy := alone.get("approval_policy")) is not None:
        try:
            parse_policy(policy, alone.where("approval_policy"))
        except SettingsError as wrong_policy:
            return wrong_policy
    return next(incomplete_servers(alone), None)
