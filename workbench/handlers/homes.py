"""The user's real home folder, which is too large to copy and holds what hooks should not see."""

import os
import pwd
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from workbench.handlers import files
from workbench.handlers.mirrors import Mirror

AGENT_FOLDERS = (
    ".agents",
    ".ax-code",
    ".claude",
    ".codex",
    ".copilot",
    ".cursor",
    ".gemini",
    ".config/ax-code",
    ".config/opencode",
)
"""The only parts of a real home folder that are copied."""

SECRETS = (
    ".aws",
    ".azure",
    ".docker",
    ".gnupg",
    ".kube",
    ".password-store",
    ".ssh",
    ".git-credentials",
    ".netrc",
    ".npm/_logs",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".local/share/keyrings",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
)
"""What the sandbox hides even where the home folder is visible."""

SIGN_IN_FILES = (
    *(".claude.json*", ".claude/backups/.claude.json*", ".claude/.credentials.json"),
    *(".codex/auth.json", ".codex/.credentials.json", ".codex/.env", ".copilot/config.json"),
    *(".gemini/*oauth*.json", ".gemini/*credentials.json", ".gemini/.env"),
)
"""Where in the home folder the runtimes keep an account."""


def is_credential(path: Path) -> bool:
    """Whether it is a key or a runtime's account, also by way of a link."""
    forms = (path, Path(os.path.realpath(path)))
    if any(form.match(pattern) for form in forms for pattern in (".env", *SIGN_IN_FILES)):
        return True
    return any(f"/{name}/" in f"{form}/" for name in SECRETS for form in forms)


def shows_credentials(path: Path) -> bool:
    """Whether to expose this file or folder would show hooks a credential."""
    signed_in = (
        file for home in real_homes() for name in SIGN_IN_FILES for file in home.glob(name)
    )
    unmasked = (file for file in signed_in if not str(file).endswith(SECRETS))
    return is_credential(path) or any(file.is_relative_to(path) for file in unmasked)


def real_homes() -> list[Path]:
    """`$HOME`, and the account's home folder if it differs. Never the root folder."""
    names = [os.environ.get("HOME", "")]
    with suppress(KeyError):
        names.append(pwd.getpwuid(os.getuid()).pw_dir)
    homes = (Path(name).resolve() for name in names if os.path.isdir(name))
    return [home for home in dict.fromkeys(homes) if home != home.parent]


def parts_to_copy(home: Path) -> list[Path]:
    """All of a home folder that was made for testing; of a real one, the agents' folders."""
    if home not in real_homes():
        return [home]
    return [home / name for name in AGENT_FOLDERS if (home / name).is_dir()]


def copy_home(home: Path, target: Path) -> list[Mirror]:
    mirrors = []
    for part in parts_to_copy(home):
        copy = target / part.relative_to(home)
        copy.mkdir(parents=True, exist_ok=True)
        mirrors.append(Mirror(part.resolve(), copy, relink=True))
    return mirrors


def link_into_home(
    scratch_home: Path, paths: Iterable[Path], without: Collection[Path] = ()
) -> None:
    """Let `~/NAME` lead to those of these paths that lie in the real home folder."""
    homes = real_homes()
    for path in sorted(filter(os.path.exists, paths)):
        for home in filter(path.is_relative_to, homes):
            for target in home.iterdir() if path == home else [path]:
                if target in without:
                    continue
                with suppress(OSError):  # it, or a folder around it, has its link already
                    files.link(scratch_home, target.relative_to(home), target)
