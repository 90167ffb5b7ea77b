"""Where the programs that a hook starts by name come from, on this machine."""

import os
import re
import shutil
from pathlib import Path

from workbench.engine.stages import Program
from workbench.reading.facts import Facts

_MANAGER = re.compile(
    r"/\.?(nvm|fnm|pyenv|rbenv|nodenv|goenv|asdf|mise|volta|sdkman|rvm)(?:_multishells)?/"
)
# What an agent has on its PATH when no shell's profile has run.
_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")


def programs_of(facts: Facts, agent: str) -> list[Program]:
    """Each program once. `agent` is the name of the runtime's own."""
    looked_up: dict[str, bool] = {}
    for use in facts.programs:
        looked_up[use.name] = looked_up.get(use.name, False) or use.on_our_path
    return [_program(name, agent, on_our_path) for name, on_our_path in looked_up.items()]


def _program(name: str, agent: str, on_our_path: bool) -> Program:
    if name == agent:
        return Program(name, "the agent itself")
    if not on_our_path:
        return Program(name, "unknown")
    path = shutil.which(name)
    if path is None:
        return Program(name, "not found")
    manager = _MANAGER.search(path)
    others = [folder for folder in os.get_exec_path() if not _MANAGER.search(f"{folder}/")]
    if manager and not shutil.which(name, path=os.pathsep.join([*others, *_SYSTEM_FOLDERS])):
        return Program(name, "version manager", Path(path), manager[1])
    return Program(name, "installed", Path(path))
