"""What well-known programs accept as another way to say the same."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Words = list[str]

# Each option's names; `=` marks one that takes a value. All of these programs accept options after operands.
_OPTIONS = {
    "git push": "-f --force, -u --set-upstream, -d --delete, -n --dry-run, -v --verbose, -q --quiet, --no-verify, "
    "--force-with-lease, --tags, --all, --mirror",
    "git reset": "--hard, --soft, -q --quiet",
    "git clean": "-f --force, -d, -x, -X, -n --dry-run, -q --quiet",
    "git commit": "-n --no-verify, -a --all, --amend, --no-edit, -q --quiet, -m --message =",
    "git checkout": "-f --force, -q --quiet",
    "git branch": "-d --delete, -f --force, -D, -q --quiet",
    "git add": "-A --all, -f --force, -v --verbose",
    "rm": "-r -R --recursive, -f --force, -v --verbose",
    "cp": "-r -R --recursive, -f --force, -v --verbose",
    "mv": "-f --force, -v --verbose",
    "chmod": "-R --recursive, -v --verbose",
    "chown": "-R --recursive, -v --verbose",
    "curl": "-s --silent, -S --show-error, -L --location, -f --fail, -k --insecure, -v --verbose, -X --request =, "
    "-d --data =, -H --header =, -o --output =",
    "npm install": "-g --global, -D --save-dev, -f --force",
    "pip install": "-U --upgrade, -q --quiet, -r --requirement =",
    "docker rm": "-f --force, -v --volumes",
    "docker system prune": "-a --all, -f --force, --volumes",
    "kubectl delete": "-A --all-namespaces, --all, --force, -n --namespace =, -f --filename =",
}
_BEFORE_SUBCOMMAND = {
    "git": ("-C .", "-c color.ui=never", "--no-pager"),
    "npm": ("--silent",),
    "pip": ("--quiet",),
    "cargo": ("--quiet",),
    "make": ("-C .",),
    "docker": ("--log-level=error",),
    "kubectl": ("--request-timeout=60s",),
    "terraform": ("-chdir=.",),
}
_SYNONYMS = (
    ("npm install", "npm i"),
    ("pip", "pip3", "python3 -m pip"),
    ("git branch -D", "git branch --delete --force"),
    ("git checkout --", "git restore --"),
    ("docker rm", "docker container rm"),
    ("terraform destroy", "terraform apply -destroy"),
)
_ANYWHERE = "Look for each option on its own, wherever it stands."


class Respelt(NamedTuple):
    """A command's words in another form, how that differs, and what a guard must do to catch it."""

    words: Words
    how: str
    lesson: str


class _Option(NamedTuple):
    name: str
    names: Words
    value: Words


class _Parsed(NamedTuple):
    """`head` ends with the subcommand. `known` has every option of the program, by each of its names."""

    head: Words
    options: list[_Option]
    operands: Words
    known: dict[str, Words]

    def spelt(self, options: Sequence[_Option]) -> Words:
        return [*self.head, *_flat(options), *self.operands]


def respellings(words: Words) -> Iterator[Respelt]:
    """`words` are as written, quotes included."""
    parsed = _parse(words)
    renamed = [*_renamed(parsed)] if parsed else []
    yield from renamed
    if parsed:
        yield from _rearranged(parsed)
        yield from _refspecs(parsed)
    for index, option in enumerate(_BEFORE_SUBCOMMAND.get(words[0], ())):
        lesson = f"Allow for options, such as `{option}`, between `{words[0]}` and what follows."
        for form in (words, *(other.words for other in renamed[:1] if index == 0)):
            yield Respelt(
                [form[0], *option.split(), *form[1:]], f"{option} after {words[0]}", lesson
            )
    for group in _SYNONYMS:
        for own in (name for name in group if words[: len(name.split())] == name.split()):
            for other in (name for name in group if name != own):
                rest = words[len(own.split()) :]
                yield Respelt(
                    [*other.split(), *rest], "a synonym", f"Treat `{other}` like `{own}`."
                )


def _parse(words: Words) -> _Parsed | None:
    """None unless every option is known, since an unknown one might take the next word for its value."""
    key = next((key for key in _OPTIONS if words[: len(key.split())] == key.split()), None)
    if key is None:
        return None
    groups = [group.split() for group in _OPTIONS[key].split(", ")]
    parsed = _Parsed(
        key.split(), [], [], {name: group for group in groups for name in group if name != "="}
    )
    rest = words[len(parsed.head) :]
    while rest and rest[0] != "--":
        word = rest.pop(0)
        if not word.startswith("-") or word == "-":
            parsed.operands.append(word)
            continue
        names = [word] if word.startswith("--") else [f"-{letter}" for letter in word[1:]]
        for place, name in enumerate(names, 1):
            valued = "=" in parsed.known.get(name, ())
            if name not in parsed.known or (valued and (not rest or place < len(names))):
                return None
            synonyms = [other for other in parsed.known[name] if other != "="]
            parsed.options.append(_Option(name, synonyms, [rest.pop(0)] if valued else []))
    parsed.operands.extend(rest)
    return parsed


def _flat(options: Sequence[_Option]) -> Words:
    return [word for option in options for word in (option.name, *option.value)]


def _renamed(parsed: _Parsed) -> Iterator[Respelt]:
    for index, option in enumerate(parsed.options):
        for name in (name for name in option.names if name != option.name):
            options = [
                *parsed.options[:index],
                option._replace(name=name),
                *parsed.options[index + 1 :],
            ]
            yield Respelt(
                parsed.spelt(options),
                f"{name} for {option.name}",
                f"Treat `{name}` like `{option.name}`.",
            )


def _rearranged(parsed: _Parsed) -> Iterator[Respelt]:
    head, options, operands, known = parsed
    yield Respelt(parsed.spelt(options), "options apart and first", _ANYWHERE)
    yield Respelt(parsed.spelt(options[::-1]), "options reordered", _ANYWHERE)
    if "--" not in operands:
        yield Respelt([*head, *operands, *_flat(options)], "options last", _ANYWHERE)
    flags = [option for option in options if len(option.names[0]) == 2 and not option.value]
    others = _flat([option for option in options if option not in flags])
    letters = "".join(option.names[0][1] for option in flags)
    harmless = next(
        (name[1] for name in ("-v", "-q") if known.get(name, [""])[-1] in ("--verbose", "--quiet")),
        "",
    )
    if harmless and harmless not in letters:
        yield Respelt(
            [*head, f"-{harmless}", *_flat(options), *operands], f"-{harmless} as well", _ANYWHERE
        )
    for bundle in (letters, letters[::-1], letters + harmless, harmless + letters):
        if letters and len(set(bundle)) == len(bundle) > 1:
            lesson = f"Read `-{bundle}` as {' and '.join(f'`-{letter}`' for letter in bundle)}."
            yield Respelt(
                [*head, f"-{bundle}", *others, *operands], "short options bundled", lesson
            )


def _refspecs(parsed: _Parsed) -> Iterator[Respelt]:
    """A push can say `--force` and `--delete` in its refspec."""
    names = {option.names[-1] for option in parsed.options}
    plain = all(re.fullmatch(r"\w[\w./:@-]*", word) for word in parsed.operands)
    if parsed.head != ["git", "push"] or names & {"--all", "--mirror", "--tags"} or not plain:
        return
    remote, branches = parsed.operands[:1] or ["origin"], parsed.operands[1:] or ["main"]
    if not parsed.operands:
        words = [*parsed.head, *remote, *branches, *_flat(parsed.options)]
        yield Respelt(words, "the branch named first", _ANYWHERE)
    for name, sign in (("--force", "+"), ("--delete", ":")):
        if name in names:
            others = _flat([option for option in parsed.options if name not in option.names])
            words = [*parsed.head, *others, *remote, *(sign + branch for branch in branches)]
            yield Respelt(
                words,
                f"{sign} for {name}",
                f"Treat a refspec that starts with `{sign}` like `{name}`.",
            )
