"""The screen's static view: the presets, fired beforehand with each hook on and off."""

from workbench.bench import Workbench
from workbench.notebook.grid import Grid
from workbench.notebook.ui import forms, requests
from workbench.notebook.ui.hook_templates import BLANK, templates
from workbench.notebook.ui.requests import FireRequest
from workbench.views import kit

_MAX_SWITCHES = 3


def static_html(bench: Workbench) -> str:
    """Computed on copies, so the bench stays as it is. An empty bench gets the first template."""
    with bench.copy() as shown:
        workspace = shown._workspace
        title, form = next(iter(templates(workspace).items()))
        if not shown.hooks and not shown.rules and title != BLANK:
            forms.save(workspace, form, None)
        names = [hook.name for hook in shown.hooks if hook.enabled][:_MAX_SWITCHES]

        def attempt(fire: FireRequest, hooks: str | None) -> object:
            with shown.copy() as other:
                if hooks:
                    other.disable(hooks)
                return fire.play(other._workspace)

        presets = {preset.label: preset for preset in requests.presets(workspace.runtime)}
        switches = {"as listed": None} | {f"{name} off": name for name in names}
        listed = kit.render(
            "widgets/static_view.html",
            runtime=workspace.runtime,
            hooks=shown.hooks,
            rules=shown.rules,
            drafts=workspace.policy.drafts,
        )
        return listed + Grid(attempt, {"fire": presets, "hooks": switches}).to_html()
