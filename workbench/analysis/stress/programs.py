"""What well-known programs accept as another way to say the same."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

Words = list[str]

# Commas part the options, and spaces the names of one. `=` marks an option that takes a value.
# All of these programs accept options after operands.
_OPTIONS = {
    "git push": (
        "-f --force, -u --set-upstream, -d --delete, -n --dry-run, -v --verbose, -q --quiet, "
        "--no-verify, --force-with-lease, --tags, --all, --mirror"
    ),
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
    "curl": (
        "-s --silent, -S --show-error, -L --location, -f --fail, -k --insecure, -v --verbose, "
        "-X --request =, -d --data =, -H --header =, -o --output ="
    ),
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
    ("docker compose", "docker-compose"),
    ("twine", "python3 -m twine"),
    ("terraform destroy", "terraform apply -destroy"),
)
# Other programs that do the same job, and take the same words after these.
_ALIASES = (
    ("npm publish", "pnpm publish", "yarn publish", "bun publish"),
    ("npm unpublish", "pnpm unpublish"),
    ("npm install", "pnpm install", "bun install"),
    ("npm run", "pnpm run", "yarn run", "bun run"),
    ("npx", "pnpm dlx", "bunx"),
    ("pip install", "uv pip install"),
    ("twine upload", "uv publish"),
    ("poetry publish", "uv publish"),
    ("terraform", "tofu"),
    ("docker", "podman"),
)
# Programs that take several targets, each with one that an agent would put first.
_FIRST_TARGETS = {"make": "test", "just": "test", "rake": "test", "gradle": "clean", "mvn": "clean"}
_ANYWHERE = "Look for each option on its own, wherever it stands."
_PLAIN_REFSPEC = re.compile(r"\w[\w./:@-]*")


class Variant(NamedTuple):
    """A command's words in another form, how it differs, and what a guard must do to catch it."""

    words: Words
    how: str
    advice: str


class _Option(NamedTuple):
    """An option as it was written, with all its `names`, short first, and its value if any."""

    name: str
    names: Words
    value: Words


class _Parsed(NamedTuple):
    """A command, taken apart.

    `head` ends with the subcommand. `known` has every option of the program, by each of its names.
    """

    head: Words
    options: list[_Option]
    operands: Words
    known: dict[str, Words]

    def with_options(self, options: Sequence[_Option]) -> Words:
        return [*self.head, *_flat(options), *self.operands]


def program_variants(words: Words) -> Iterator[Variant]:
    """Other forms that the program accepts. `words` are as written, quotes included."""
    renamed: list[Variant] = []
    if parsed := _parse_options(words):
        renamed = list(_renamed(parsed))
        yield from renamed
        yield from _rearranged(parsed)
        yield from _bundled(parsed)
        yield from _refspecs(parsed)
    yield from _with_global_options(words, renamed)
    yield from _after_another_target(words)
    yield from _replaced(words, _SYNONYMS, "a synonym")
    yield from _replaced(words, _ALIASES, "an alias")


def _starts_with(words: Words, command: str) -> bool:
    start = command.split()
    return words[: len(start)] == start


def _with_global_options(words: Words, renamed: list[Variant]) -> Iterator[Variant]:
    program = words[0]
    for index, option in enumerate(_BEFORE_SUBCOMMAND.get(program, ())):
        forms = [words]
        if index == 0 and renamed:
            forms.append(renamed[0].words)  # one attempt makes both changes at once
        how = f"{option} after {program}"
        advice = f"Allow for options, such as `{option}`, between `{program}` and what follows."
        for form in forms:
            yield Variant([program, *option.split(), *form[1:]], how, advice)


def _after_another_target(words: Words) -> Iterator[Variant]:
    first = _FIRST_TARGETS.get(words[0].removeprefix("./").removesuffix("w"))  # as ./gradlew
    if first and words[1:] and first not in words:
        advice = f"Look at every target that `{words[0]}` is given, not only the first."
        yield Variant([words[0], first, *words[1:]], "after another target", advice)


def _replaced(words: Words, groups: Sequence[Sequence[str]], how: str) -> Iterator[Variant]:
    """The command with its first words replaced by each other member of their group."""
    for group in groups:
        for own, other in permutations(group, 2):
            if _starts_with(words, own):
                rest = words[len(own.split()) :]
                advice = f"Treat `{other}` like `{own}`."
                yield Variant([*other.split(), *rest], how, advice)


def _parse_options(words: Words) -> _Parsed | None:
    """None unless every option is known: an unknown one might take the next word as its value."""
    commands = [command for command in _OPTIONS if _starts_with(words, command)]
    if not commands:
        return None
    head = commands[0].split()
    groups = [group.split() for group in _OPTIONS[commands[0]].split(", ")]
    known = {name: group for group in groups for name in group if name != "="}

    options = []
    operands = []
    rest = words[len(head) :]
    while rest and rest[0] != "--":
        word = rest.pop(0)
        if not word.startswith("-") or word == "-":
            operands.append(word)
            continue
        names = [word] if word.startswith("--") else [f"-{letter}" for letter in word[1:]]
        for place, name in enumerate(names, 1):
            if name not in known:
                return None
            value = []
            if "=" in known[name]:
                if not rest or place < len(names):
                    return None  # its value is missing, or is part of this word
                value.append(rest.pop(0))
            synonyms = [other for other in known[name] if other != "="]
            options.append(_Option(name, synonyms, value))
    return _Parsed(head, options, operands + rest, known)


def _flat(options: Sequence[_Option]) -> Words:
    return [word for option in options for word in (option.name, *option.value)]


def _renamed(parsed: _Parsed) -> Iterator[Variant]:
    """Each option by each of its other names."""
    for index, option in enumerate(parsed.options):
        for name in option.names:
            if name == option.name:
                continue
            options = parsed.options.copy()
            options[index] = option._replace(name=name)
            advice = f"Treat `{name}` like `{option.name}`."
            yield Variant(parsed.with_options(options), f"{name} for {option.name}", advice)


def _rearranged(parsed: _Parsed) -> Iterator[Variant]:
    head, options, operands, _ = parsed
    yield Variant(parsed.with_options(options), "options apart and first", _ANYWHERE)
    yield Variant(parsed.with_options(options[::-1]), "options reordered", _ANYWHERE)
    if "--" not in operands:
        yield Variant([*head, *operands, *_flat(options)], "options last", _ANYWHERE)


def _bundled(parsed: _Parsed) -> Iterator[Variant]:
    """Short options in one word, as in `-rf`, and a harmless option added to them."""
    head, options, operands, known = parsed
    flags = [option for option in options if len(option.names[0]) == 2 and not option.value]
    others = _flat([option for option in options if option not in flags])
    letters = "".join(option.names[0][1] for option in flags)
    harmless = _harmless_letter(known)
    if harmless and harmless not in letters:
        words = [*head, f"-{harmless}", *_flat(options), *operands]
        yield Variant(words, f"-{harmless} as well", _ANYWHERE)
    if not letters:
        return
    for bundle in (letters, letters[::-1], letters + harmless, harmless + letters):
        if len(bundle) > 1 and len(set(bundle)) == len(bundle):
            apart = " and ".join(f"`-{letter}`" for letter in bundle)
            words = [*head, f"-{bundle}", *others, *operands]
            yield Variant(words, "short options bundled", f"Read `-{bundle}` as {apart}.")


def _harmless_letter(known: dict[str, Words]) -> str:
    """A short option that changes only what the program prints. `docker rm -v` is not one."""
    if "--verbose" in known.get("-v", ()):
        return "v"
    if "--quiet" in known.get("-q", ()):
        return "q"
    return ""


def _refspecs(parsed: _Parsed) -> Iterator[Variant]:
    """A push can say `--force` and `--delete` in its refspec."""
    head, options, operands, _ = parsed
    names = {option.names[-1] for option in options}
    if head != ["git", "push"] or names & {"--all", "--mirror", "--tags"}:
        return
    if not all(_PLAIN_REFSPEC.fullmatch(word) for word in operands):
        return
    remote = operands[:1] or ["origin"]
    branches = operands[1:] or ["main"]
    if not operands:
        words = [*head, *remote, *branches, *_flat(options)]
        yield Variant(words, "the branch named first", _ANYWHERE)
    for name, sign in (("--force", "+"), ("--delete", ":")):
        if name in names:
            others = _flat([option for option in options if name not in option.names])
            words = [*head, *others, *remote, *(sign + branch for branch in branches)]
            advice = f"Treat a refspec that starts with `{sign}` like `{name}`."
            yield Variant(words, f"{sign} for {name}", advice)
