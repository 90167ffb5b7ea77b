"""The screen's static view: the presets, fired beforehand with each hook on and off."""

from workbench.bench import Workbench, workspace_of
from workbench.notebook.grid import Grid
from workbench.notebook.ui import pack_rules, requests
from workbench.notebook.ui.pack_rules import COMMANDS, STARTERS
from workbench.notebook.ui.requests import FireRequest
from workbench.views import kit

_MAX_SWITCHES = 3


def static_html(bench: Workbench) -> str:
    """Computed on copies, so the bench stays as it is. An empty bench gets the first starter."""
    with bench.copy() as shown:
        workspace = workspace_of(shown)
        if not shown.hooks and not shown.rules:
            pack_rules.save(workspace, *STARTERS[COMMANDS.title])
        names = [hook.name for hook in shown.hooks if hook.enabled][:_MAX_SWITCHES]

        def attempt(fire: FireRequest, hooks: str | None) -> object:
            with shown.copy() as other:
                if hooks:
                    other.disable(hooks)
                return fire.play(workspace_of(other))

        presets = {preset.label: preset for preset in requests.presets(workspace.runtime)}
        switches = {"as listed": None} | {f"{name} off": name for name in names}
        listed = kit.render(
            "widgets/static_view.html",
            runtime=workspace.runtime,
            hooks=shown.hooks,
            rules=shown.rules,
            drafts=workspace.state.drafts,
            used=workspace.state.used,
        )
        return listed + Grid(attempt, {"fire": presets, "hooks": switches}).to_html()
