import ast
import shutil
from dataclasses import replace

import pytest

from website import cookbook
from website.cookbook import proofs, trial
from website.cookbook.model import SCRIPTS, Claim
from website.cookbook.recipes import BLOCK_A_COMMAND, RECIPES
from website.pages import for_site
from workbench import Workbench, bash, runtimes

GUARDS = [
    pytest.param(recipe, runtime, id=f"{recipe.name}-{runtime}")
    for recipe in RECIPES
    for runtime in recipe.tabs
    if recipe.guard and runtime != "strands"  # which has no script to break
]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_a_recipe_does_what_its_page_says_and_shows_no_temporary_path(recipe, tmp_path):
    html = for_site(cookbook.recipe_page(recipe))
    assert html.count('\n=== "') == len(recipe.tabs)
    assert html.count("<div data-search-exclude>") == len(recipe.tabs) * recipe.shown
    assert "/workbench-" not in html and "/recipe-" not in html


@pytest.mark.parametrize("runtime", runtimes.every(), ids=lambda runtime: runtime.name)
def test_each_runtime_has_a_first_example_of_two_whole_files(runtime):
    shown = trial.files_in(cookbook.first_example(runtime))
    assert shown == BLOCK_A_COMMAND.files(runtime.name)
    assert len(shown) == 2


def test_a_command_that_breaks_on_a_space_in_the_projects_path_fails_the_build():
    files = BLOCK_A_COMMAND.files("gemini-cli")
    settings = files[".gemini/settings.json"]
    files[".gemini/settings.json"] = settings.replace("{GEMINI_PROJECT_DIR}", "GEMINI_PROJECT_DIR")
    with (
        trial.project_with(files) as project,
        pytest.raises(trial.RecipeError, match="should decide None, not block"),
    ):
        trial.traces_of(BLOCK_A_COMMAND, "gemini-cli", project)


@pytest.mark.parametrize(("recipe", "runtime"), GUARDS)
def test_a_guard_blocks_when_its_script_crashes(recipe, runtime):
    files = recipe.files(runtime)
    files |= {path: "raise KeyError('command')\n" for path in files if path.endswith(".py")}
    harmless = recipe.claims_on(runtime)[-1]
    assert harmless.verdict is None
    with trial.project_with(files) as project, trial.bench_for(recipe, runtime, project) as bench:
        assert bench.fire(harmless.step).verdict == "block"


@pytest.mark.parametrize(
    ("claim", "problem"),
    [
        (Claim(bash("ls"), "block"), "should decide block"),
        (Claim(bash("git push -f")), "should decide None"),
        (Claim(bash("git push -f"), "block", tells="Never"), "should be told"),
        (Claim(bash("ls"), runs="ls -l"), "should run"),
        (Claim(bash("ls"), writes=("log.txt", "ls")), "should hold"),
    ],
)
def test_a_false_claim_fails_the_build(claim, problem):
    recipe = replace(BLOCK_A_COMMAND, claims=(claim,))
    with pytest.raises(trial.RecipeError, match=problem):
        cookbook.recipe_page(recipe)


def test_the_commands_do_not_confirm_a_guard_whose_script_is_missing():
    files = BLOCK_A_COMMAND.files("claude-code")
    with (
        trial.project_with({".claude/settings.json": files[".claude/settings.json"]}) as project,
        pytest.raises(trial.RecipeError, match="BLOCK, BECAUSE A HOOK FAILED"),
    ):
        proofs.commands(BLOCK_A_COMMAND, "claude-code", project)


def test_the_codex_guard_works_outside_a_repository():
    with trial.project_with(BLOCK_A_COMMAND.files("codex")) as project:
        shutil.rmtree(project / ".git")
        assert "no objection" in proofs.commands(BLOCK_A_COMMAND, "codex", project)


def test_a_finding_fails_the_build():
    files = BLOCK_A_COMMAND.files("claude-code")
    settings = files[".claude/settings.json"]
    files[".claude/settings.local.json"] = settings.replace("PreToolUse", "PreTool")
    with trial.project_with(files) as project, pytest.raises(trial.RecipeError, match="PreTool"):
        trial.traces_of(BLOCK_A_COMMAND, "claude-code", project)


def test_every_script_is_shown_and_has_the_syntax_of_the_python_of_macos():
    shown = {text for each in RECIPES for name in each.tabs for text in each.files(name).values()}
    scripts = list(SCRIPTS.glob("*/*.py"))
    assert scripts
    for script in scripts:
        assert script.read_text() in shown, script
        ast.parse(script.read_text(), feature_version=(3, 9))


@pytest.mark.parametrize(
    "runtime",
    [
        pytest.param("claude-code", marks=pytest.mark.needs("bwrap", "claude")),
        pytest.param("codex", marks=pytest.mark.needs("bwrap", "codex")),
        pytest.param("gemini-cli", marks=pytest.mark.needs("bwrap", "gemini")),
        pytest.param("copilot-cli", marks=pytest.mark.needs("bwrap", "copilot")),
    ],
)
def test_the_first_example_works_on_the_real_runtime(runtime):
    files = trial.files_in(cookbook.first_example(runtime))
    with trial.project_with(files) as project, Workbench.load(project, runtime) as bench:
        result = bench.verify(
            must_block=["git push --force"], must_not_block=["git status"], timeout=180
        )
    assert result.passed, str(result)
    assert "Do not force-push" in str(result.rows[0].told)
