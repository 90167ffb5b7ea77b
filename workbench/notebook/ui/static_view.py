"""The screen's static view: the presets, fired beforehand with each hook on and off."""

from workbench.bench import Workbench
from workbench.notebook.explorer import Grid
from workbench.notebook.ui import forms, orders
from workbench.notebook.ui.history import Order
from workbench.notebook.ui.starters import BLANK, starters
from workbench.views import kit

_MOST_SWITCHES = 3


def still(bench: Workbench) -> str:
    """It is computed on copies, so the bench stays as it is. An empty one is shown with the first template."""
    with bench.copy() as shown:
        workspace = shown._workspace
        title, form = next(iter(starters(workspace).items()))
        if not shown.hooks and not shown.rules and title != BLANK:
            forms.save(workspace, form, None)
        names = [hook.name for hook in shown.hooks if hook.enabled][:_MOST_SWITCHES]

        def attempt(fire: Order, hooks: str | None) -> object:
            with shown.copy() as other:
                if hooks:
                    other.disable(hooks)
                return fire.play(other._workspace)

        presets = {order.label: order for order in orders.presets(workspace.runtime)}
        switches = {"as listed": None} | {f"{name} off": name for name in names}
        listed = kit.render(
            "widgets/still.html",
            runtime=workspace.runtime,
            hooks=shown.hooks,
            rules=shown.rules,
            drafts=workspace.policy.drafts,
        )
        return listed + Grid(attempt, {"fire": presets, "hooks": switches}).to_html()
