"""The commands with which a reader confirms a recipe. The build runs each as it is printed."""

import json
import os
import shlex
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

from website.cookbook.model import Claim, Recipe
from website.cookbook.trial import PATH, RecipeError
from workbench import cli
from workbench.engine.steps import Call, Event, Prompt


def commands(recipe: Recipe, runtime: str, project: Path) -> str:
    """A block of shell: each command, under a comment on what it prints."""
    claims = recipe.claims_on(runtime)
    # With --copy, since the reader may have no bubblewrap, and the script is the reader's own.
    start = ["fire", "--copy", "--runtime", runtime]
    for name, value in recipe.tabs[runtime].options.items():
        start += ["--option", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    lines = []
    for place in dict.fromkeys(place % len(claims) for place in recipe.proof):
        words = [*start, *_flags(claims[place])]
        headline, text = _expected(claims[place])
        _confirm(words, project, headline, text)
        printed = f'{headline}, and "{text}"' if headline and text else headline or f'"{text}"'
        lines += [f"# Prints {printed}", shlex.join(["workbench", *words])]
    return "\n".join(["```sh", *lines, "```"])


def _flags(claim: Claim) -> list[str]:
    step = claim.step
    if isinstance(step, Event):
        return [
            "--event",
            step.name,
            *(["--input", json.dumps(step.fields)] if step.fields else []),
        ]
    if not isinstance(step, Call):
        return ["--prompt" if isinstance(step, Prompt) else "--say", step.text]
    flags = ["--tool", step.tool, "--input", json.dumps(step.input)]
    if step.neutral:
        flags = [f"--{step.tool}", step.subject]
        if content := step.input.get("content"):
            flags += ["--content", content.strip()]
    return flags + (["--answer", "allow"] if step.answer == "allow" else [])


def _expected(claim: Claim) -> tuple[str, str]:
    """The first word, and text that shows the cause. A missing script would block too."""
    text = claim.shows or claim.tells.partition("\n")[0] or (claim.writes or ("", ""))[1]
    if claim.verdict:
        return claim.verdict.upper(), text
    is_rewritten = isinstance(claim.step, Call) and claim.runs not in ("", claim.step.subject)
    return "", text or (claim.runs if is_rewritten else "no objection")


def _confirm(words: list[str], project: Path, headline: str, text: str) -> None:
    variables = [f"PATH={project / 'bin'}{os.pathsep}{PATH}", "RUFF_NO_CACHE=true"]
    with chdir(project), redirect_stdout(StringIO()) as printed:
        code = cli.main([*words, *(f"--env={each}" for each in variables)])
    output = " ".join(printed.getvalue().split())
    first_word_fits = output.startswith(f"{headline} ") if headline else "BLOCK" not in output[:5]
    if code or not first_word_fits or text not in output:
        command = shlex.join(words)
        raise RecipeError(f"`{command}` should print {headline} {text}:\n{printed.getvalue()}")
