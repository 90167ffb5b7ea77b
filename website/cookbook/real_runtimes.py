"""Runs every recipe's suite on the real runtimes that are installed. For `make recipes`."""

import shutil
import sys
from collections import defaultdict
from pathlib import Path

from website.cookbook import trial
from website.cookbook.model import Claim, Recipe
from website.cookbook.recipes import RECIPES
from workbench import Workbench, expect
from workbench.analysis.expectations import Expectation
from workbench.analysis.verify.installed import PRODUCTS
from workbench.analysis.verify.result import Verification
from workbench.engine.steps import Call, Event, Say

# The scripted user refuses every question, so a hook after a tool runs only where nobody is asked.
_NOBODY_IS_ASKED = {"approval_mode": "yolo", "allow_all": True}
_SECONDS = 240
_FOLDERS = ("docs", "src")  # Copilot CLI creates no file in a folder that does not exist


def verify(recipe: Recipe, runtime: str) -> Verification | None:
    """None if no claim can be driven. Each starts afresh, so only the first stop counts."""
    lists: dict[str, list[Expectation]] = defaultdict(list)
    for number, claim in enumerate(recipe.claims_on(runtime)):
        if isinstance(claim.step, Event) or (isinstance(claim.step, Say) and number):
            continue
        if _is_refused_before_hooks(claim, runtime):
            continue
        name, text = claim.writes or ("", "")
        changed = {name: text} if name and name == getattr(claim.step, "subject", None) else {}
        row = expect(claim.step, changed=changed, model_saw=[claim.tells] if claim.tells else [])
        lists[f"must_{claim.verdict or 'not_block'}"].append(row)
    if not lists:
        return None
    with (
        trial.project_with({**recipe.given, **recipe.files(runtime)}) as project,
        Workbench.load(project, runtime) as bench,
    ):
        for folder in _FOLDERS:
            (project / folder).mkdir(exist_ok=True)
        bench.env["PATH"] = f"{project / 'bin'}:{trial.PATH}"
        if not recipe.guard:
            bench.options.update({k: v for k, v in _NOBODY_IS_ASKED.items() if k in bench.options})
        bench.options.update(recipe.tabs[runtime].options)
        return bench.verify(
            must_block=lists["must_block"],
            must_ask=lists["must_ask"],
            must_allow=lists["must_allow"],
            must_not_block=lists["must_not_block"],
            timeout=_SECONDS,
            jobs=2,
        )


def _is_refused_before_hooks(claim: Claim, runtime: str) -> bool:
    """Gemini CLI's file tools refuse `.env` files themselves, which says nothing of a guard."""
    is_env_file = isinstance(claim.step, Call) and Path(claim.step.subject).name.startswith(".env")
    return runtime == "gemini-cli" and claim.verdict == "block" and is_env_file


def main(names: list[str]) -> int:
    """`names` are recipes' or runtimes'. With none, all are run."""
    failed = False
    for runtime, product in PRODUCTS.items():
        for recipe in RECIPES if shutil.which(product.command) else ():
            if runtime not in recipe.tabs or not set(names) <= {runtime, recipe.name}:
                continue
            result = verify(recipe, runtime)
            outcome = "cannot be driven" if result is None else f"{len(result.rows)} passed"
            if result is not None and not result.passed:
                failed, outcome = True, f"\n{result}"
            print(f"{recipe.name} on {runtime}: {outcome}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
