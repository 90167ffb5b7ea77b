"""The variables that an installed program reads, though the hook that starts it names none.

`kubectl config current-context` answers by `KUBECONFIG`. A program's variables start with its name.
"""

import os
import re
from collections.abc import Iterable

from workbench.handlers.sandbox.tracer import Lookup

_OTHER_PREFIXES = {
    "az": ("AZURE_",),
    "gcloud": ("CLOUDSDK_",),
    "gh": ("GITHUB_TOKEN",),
    "helm": ("KUBECONFIG",),
    "kubectl": ("KUBECONFIG",),
    "oc": ("KUBECONFIG",),
    "psql": ("PG",),
    "terraform": ("TF_",),
    "tofu": ("TF_",),
}
# Nearly every terminal has some of theirs, such as GIT_ASKPASS, LS_COLORS or NODE_VERSION. They
# say how a program is installed or talks to its user, and not what it answers.
_SET_EVERYWHERE = {
    *("bash", "zsh", "git", "gpg", "grep", "less", "ls", "ssh"),
    *("bun", "cargo", "deno", "java", "node", "perl", "python", "ruby", "rustup"),
    *("corepack", "npm", "pip", "pipx", "pnpm", "poetry", "uv", "yarn"),
    *("asdf", "conda", "fnm", "mise", "pyenv", "rbenv", "volta"),
    "pytest",
}
# The few of theirs that do change an answer, and are not given to hooks, since they name files or
# may hold a secret.
_DECISIVE = {
    "node": ("NODE_OPTIONS",),
    "perl": ("PERL5LIB", "PERL5OPT"),
    "pytest": ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"),
    "ruby": ("RUBYLIB", "RUBYOPT"),
}
_MEMORY_OPTIONS = re.compile(r"(?:\s*--max[-_](?:old|semi)[-_]space[-_]size=\d+)*\s*")


def readers(names: Iterable[str], lookups: Iterable[Lookup]) -> dict[str, str]:
    """Those of these variables that a program which the hook started reads, each with its name."""
    programs = {os.path.basename(path) for use, path in lookups if use == "run"}
    prefixes = {program: _prefixes_of(program) for program in sorted(programs)}
    return {
        name: program
        for name in names
        for program, starts in prefixes.items()
        if name.startswith(starts) and not _only_sizes_memory(name)
    }


def _prefixes_of(program: str) -> tuple[str, ...]:
    if program in _SET_EVERYWHERE:
        return _DECISIVE.get(program, ())
    return (f"{program.upper().replace('-', '_')}_", *_OTHER_PREFIXES.get(program, ()))


def _only_sizes_memory(name: str) -> bool:
    """The usual reason to set NODE_OPTIONS, which changes no answer."""
    return name == "NODE_OPTIONS" and bool(_MEMORY_OPTIONS.fullmatch(os.environ.get(name, "")))
