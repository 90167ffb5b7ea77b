"""The work behind each "Try it" link, made from the same data as the page that has the link."""

from dataclasses import replace
from functools import cache

from website.cookbook.model import Recipe
from website.environment import THIS_SITE
from website.playground import native
from website.playground.browser.work import Supposed, Work, conversation_form, form_of
from website.playground.links import fragment
from website.reference.outputs import Shape, run_script
from website.reference.probes import EVENT_OPTIONS
from workbench import bash, event, runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call
from workbench.findings import catalogue
from workbench.findings.codes import Code
from workbench.workspace.drafts import anchored_folder, as_text, document_of

_NOT_FOUND_THERE = {
    "one file": "The page checks it as a project, and not as a single file.",
    "port": "The page opens the example, but only <code>workbench port</code> finds this.",
}


def link(work: Work, note: str = "") -> str:
    """HTML for any page of the site. Empty for a runtime that cannot run in a browser."""
    if not runtimes.get(work.runtime).imitated:
        return ""
    anchor = f'<a href="{THIS_SITE}/try/#{fragment(work)}">Try it</a>'
    return f'<p class="try-it" data-search-exclude>{anchor} {note}</p>'


def recipe_link(recipe: Recipe, runtime: str) -> str:
    return link(of_recipe(recipe, runtime))


def output_link(runtime: Runtime, event_name: str, shape: Shape) -> str:
    return link(of_output(runtime, event_name, shape))


def of_recipe(recipe: Recipe, runtime: str) -> Work:
    """Its files, and the first step of its page. Programs that the trial fakes are left out."""
    tab = recipe.tabs[runtime]
    given = {name: text for name, text in recipe.given.items() if not name.startswith("bin/")}
    first = (tab.claims or recipe.claims)[0]
    return Work(runtime, recipe.files(runtime) | given, form_of(first.step), dict(tab.options))


def of_output(runtime: Runtime, event_name: str, shape: Shape) -> Work:
    """A hook that is just this script, which is supposed to do what it did in the build."""
    command = f"{anchored_folder(runtime)}/answer.sh"
    handler = {"type": "command", "command": command, **runtime.reply_fields}
    settings, _ = document_of(runtime, [runtime.entry(event_name, None, handler)])
    files = {
        f"{runtime.script_folder}/answer.sh": f"#!/bin/sh\n{shape.script}\n",
        runtime.layers[runtime.default_layer].file: as_text(settings),
    }
    is_before_a_tool = event_name == runtime.moments["before_tool"].name
    form = form_of(bash("npm test") if is_before_a_tool else event(event_name))
    done = run_script(shape.script)
    answer = Supposed(
        event_name, command, None, None, "exit", done.exit_code or 0, done.stdout, done.stderr
    )
    return Work(runtime.name, files, form, EVENT_OPTIONS.get(runtime.name, {}), supposed=[answer])


def finding_link(kind: Code) -> str:
    return link(of_finding(kind.code), why_not_found(kind))


def why_not_found(kind: Code) -> str:
    """A sentence, if the page can open a finding's example and cannot show the finding."""
    if any(name.endswith(".rules") for name in kind.example):
        return "The page opens the example, but only the installed workbench reads its rules."
    return _NOT_FOUND_THERE.get(kind.found_by, "")


@cache
def of_finding(code: str) -> Work:
    """Its example. Where only a run shows the fault, shell hooks have their real answers."""
    kind = catalogue.CATALOGUE[code]
    last = kind.steps[-1]
    if isinstance(last, Call):
        last = last.replace(answer=Call.answer)  # what the user answers needs a conversation
    work = Work(kind.runtime, catalogue.as_text(kind.example), form_of(last))
    if kind.found_by != "run":
        return work
    answered = native.with_real_answers(work)
    (row,) = native.respond("fire", answered)["rows"]
    if any(finding["code"] == code for finding in row["findings"]):
        return answered
    return native.with_real_answers(replace(work, form=conversation_form(*kind.steps)))
