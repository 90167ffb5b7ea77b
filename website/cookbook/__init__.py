"""The cookbook's pages, and the example that starts each runtime's page.

`recipes` lists the recipes, whose scripts are in the repository's `recipes` folder. A page is made
only if its blocks, laid out as files, do what the recipe claims (`trial`).
"""

from functools import cache
from pathlib import Path
from textwrap import indent

from website.cookbook import proofs, trial
from website.cookbook.model import Claim, Recipe
from website.cookbook.recipes import BLOCK_A_COMMAND, GROUPS, RECIPES
from website.playground import try_it
from website.reference.markdown import bullets, code, page, prose, table
from website.results import embedded
from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call, Prompt

_FAILS_CLOSED = {
    "claude-code": "`|| exit 2` blocks if the script crashes. Without it, a crash blocks nothing.",
    **dict.fromkeys(
        ("codex", "gemini-cli"),
        "The part after `||` blocks if the script crashes. It prints a reason, since a silent "
        "exit 2 does not block here.",
    ),
    "copilot-cli": "Copilot CLI blocks the call if the script crashes.",
    "cursor": "`failClosed` blocks the call if the script crashes or times out.",
    "ax-code": "`blockOnFailure` blocks the call on any exit code but 0, and on a timeout.",
    "gemini-api": "The `echo` blocks the call if the script crashes. Without it, the call runs.",
}
_FINDS_THE_PROJECT = (
    "Codex has no variable for the project's folder, so the command looks upwards for "
    "`.codex/hooks`."
)


def pages() -> dict[str, str]:
    """Markdown, by its path among the site's sources."""
    recipe_pages = {f"cookbook/{recipe.name}.md": recipe_page(recipe) for recipe in RECIPES}
    return {"cookbook/index.md": _index(), **recipe_pages}


def first_example(runtime: Runtime | str) -> str:
    """A section for the top of the runtime's page: a whole guard, and how to confirm it."""
    return _first_example(runtime if isinstance(runtime, str) else runtime.name)


@cache
def _first_example(name: str) -> str:
    runtime = runtimes.get(name)
    blocks = _blocks(BLOCK_A_COMMAND, name)
    with trial.project_with(trial.files_in(blocks)) as project:
        trial.traces_of(BLOCK_A_COMMAND, name, project)
        commands = proofs.commands(BLOCK_A_COMMAND, name, project)
    return page(
        "## Write your first hook",
        "This guard blocks a force-push. Save the two files under these names in your project. "
        "If the settings file exists, add the entry to it.",
        blocks,
        try_it.recipe_link(BLOCK_A_COMMAND, name),
        _notes(BLOCK_A_COMMAND, name),
        "To confirm that it works, run these in the project. Nothing is pushed.",
        commands,
        # What Strands says of trust is about an export, and the tab's note covers the rest.
        prose(runtime.trust) if runtime.imitated else "",
        "The [cookbook](../cookbook/index.md) has more, and says "
        "[what this guard cannot see](../cookbook/block-a-command.md#what-it-cannot-see).",
    )


def recipe_page(recipe: Recipe) -> str:
    limits = list(recipe.limits)
    if recipe.guard:
        limits.append("Its own timeout. On most runtimes, a guard that hangs blocks nothing.")
    in_order = [name for name in BLOCK_A_COMMAND.tabs if name in recipe.tabs]
    needs = f"`python3`, and {recipe.needs}" if recipe.needs else "only `python3`"
    return page(
        f"# {recipe.title}",
        f"{recipe.summary} [Save both files](index.md#use-a-recipe) in your project.",
        f"It needs {needs}.",
        *(_tab(recipe, name) for name in in_order),
        _tested(recipe.claims_on(in_order[0])),
        "## What it cannot see",
        bullets(limits),
    )


def _tested(claims: tuple[Claim, ...]) -> str:
    """The suite, where there is more to it than the traces show."""
    calls = [claim for claim in claims if isinstance(claim.step, Call | Prompt)]
    if not any(claim.verdict for claim in calls):
        return ""
    rows = [
        (code(getattr(claim.step, "text", str(claim.step))), claim.verdict or "no objection")
        for claim in calls
    ]
    return page("## What was tested", table(("Call", "The hook's answer"), rows))


def _tab(recipe: Recipe, name: str) -> str:
    runtime = runtimes.get(name)
    blocks = _blocks(recipe, name)
    with trial.project_with({**recipe.given, **trial.files_in(blocks)}) as project:
        traces = trial.traces_of(recipe, name, project)[: recipe.shown]
        shown = [embedded(trace._repr_html_(), project.parent) for trace in traces]
        commands = proofs.commands(recipe, name, project)
    lead = f"What [{runtime.title}](../runtimes/{name}.md) does with these files:"
    files = page(blocks, try_it.recipe_link(recipe, name), _notes(recipe, name))
    body = page(files, lead, *shown, "Confirm it in your project:", commands)
    return f'=== "{runtime.title}"\n\n{indent(body, "    ")}'


def _blocks(recipe: Recipe, runtime: str) -> str:
    languages = {".json": "json", ".py": "python"}
    return "\n\n".join(
        f'```{languages[Path(path).suffix]} title="{path}"\n{text}```'
        for path, text in recipe.files(runtime).items()
    )


def _notes(recipe: Recipe, runtime: str) -> str:
    notes = [recipe.tabs[runtime].note]
    if recipe.guard:
        notes.append(_FAILS_CLOSED.get(runtime, ""))
    if runtime == "codex":
        notes.append(_FINDS_THE_PROJECT)
    return " ".join(filter(None, notes))


def _index() -> str:
    sections = []
    for heading, recipes in GROUPS.items():
        rows = [
            (
                f"[{recipe.title}]({recipe.name}.md)",
                recipe.summary,
                ", ".join(runtimes.get(name).title for name in recipe.tabs),
            )
            for recipe in recipes
        ]
        sections += [f"## {heading}", table(("Recipe", "Does", "Written for"), rows)]
    return page(
        "# Cookbook",
        "Hooks to copy. Each is a settings file and one short script that needs `python3`, and "
        "nothing from the workbench. Each was run, exactly as shown, when this site was built.",
        *sections,
        "## Use a recipe",
        "1. Save both files under the names above their blocks. If the settings file exists, add "
        "the entry to its `hooks`.\n"
        "2. Change the names in capitals at the top of the script to fit your project.\n"
        "3. Run the commands under its trace. They need the [workbench](../guide/install.md).\n"
        "4. Start a new session, and trust the folder and its hooks if the runtime asks.",
        "If a recipe has no tab for your runtime, [port it](../guide/port.md). For guards that "
        "parse the shell, see the [packs](../reference/packs.md).",
    )
