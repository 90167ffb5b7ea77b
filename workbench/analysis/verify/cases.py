"""A disagreement as a conformance case, which can be shared.

It holds the settings, the hooks' scripts and the one call. The user's folders become `{root}`, and
whatever is named or formed like a secret is taken out.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from workbench.analysis.verify.drivers.script import Json
from workbench.analysis.verify.result import VerifiedRow
from workbench.analysis.verify.scripts import Conversation
from workbench.analysis.verify.staging import Staging
from workbench.formats.json_values import map_texts
from workbench.formats.secrets import WITHHELD, secrets_in, without_secrets
from workbench.handlers.homes import real_homes
from workbench.workspace.hook_files import needs_of

_SCRIPT_BYTES = 200_000


def case_for(
    row: VerifiedRow, conversation: Conversation, report: Json, staging: Staging, version: str
) -> Json:
    places = _places(staging)
    scenario = staging.scenario(conversation.steps)
    del scenario["project"], scenario["home"]
    scenario["env"] = {
        name: WITHHELD if secrets_in(name, value) else value
        for name, value in scenario["env"].items()
    }
    files = {}
    not_executable = []
    for path, text in _texts(row, conversation, staging).items():
        name = _shared(str(path), places)
        if not name.startswith("{root}/"):
            continue  # a program of the system
        name = name.removeprefix("{root}/")
        files[name] = text
        if text.startswith("#!") and path.exists() and not os.access(path, os.X_OK):
            not_executable.append(name)
    tools = [{"outcome": tool["outcome"], "asked": tool["asked"]} for tool in report["tools"]]
    case = {
        "about": f"{row.call}: the runtime gave {row.runtime}, the workbench {row.workbench}.",
        "files": files,
        "not_executable": not_executable,
        "scenario": scenario,
        "evidence": {"kind": "recorded", "version": version},
        "expect": {
            "tools": tools,
            "model_calls": report["model_calls"],
            "model_saw": [],
            "probes": {},
        },
    }
    shared: Json = map_texts(case, lambda text: _shared(text, places))
    return shared


def _texts(row: VerifiedRow, conversation: Conversation, staging: Staging) -> dict[Path, str]:
    """The files that the case needs, by their paths in the sandbox."""
    workspace = staging.workspace
    folders = {staging.project / workspace.runtime.script_folder, workspace.scripts.resolve()}
    paths: list[Path] = []
    for hook in staging.loaded.settings.hooks:
        needs = needs_of(workspace, hook)
        # A case is for sharing, so data from the rest of the project or the home stays out.
        # That goes for a link's target too.
        paths += needs.scripts
        paths += [path for path in needs.files if folders & set(path.resolve().parents)]
    texts = {}
    for path in paths:
        with suppress(OSError, UnicodeDecodeError):
            if path.stat().st_size <= _SCRIPT_BYTES and not path.name.startswith("."):
                texts[path] = path.read_bytes().decode()
    # Only the row's own files: one that was prepared for an edit holds the user's text.
    for name, text in row.imitated.expected.files.items():
        texts[staging.project / name] = text
    for name, text in conversation.files.items():
        texts.setdefault(Path(name), text.splitlines()[-1] + "\n" if text else "")
    return texts | staging.settings


def _places(staging: Staging) -> dict[str, str]:
    """For each of the user's folders, its place in a case."""
    workspace = staging.workspace
    places = dict.fromkeys(real_homes(), "home")
    if workspace.locations.project and workspace.state.drafts:
        places[workspace.scripts] = "project/added-scripts"
    for entry in staging.loaded.setup.options.get("plugins") or ():
        plugin = staging.project / entry
        if not plugin.is_relative_to(staging.project):
            places[plugin] = f"plugins/{plugin.name}"
    if workspace.locations.managed:
        places[workspace.locations.managed] = "managed"
    places |= {staging.managed: "managed", staging.home: "home", staging.project: "project"}
    return {str(path): f"{{root}}/{name}" for path, name in places.items()}


def _shared(text: str, places: dict[str, str]) -> str:
    """A text without the user's folders and secrets."""
    longest_first = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    text = re.sub(rf"(?<!\w)(?:{longest_first})(?![\w-])", lambda found: places[found[0]], text)
    return without_secrets(text)
