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
        rig = shown._rig
        title, form = next(iter(starters(rig).items()))
        if not shown.hooks and not shown.rules and title != BLANK:
            forms.save(rig, form, None)
        names = [hook.name for hook in shown.hooks if hook.enabled][:_MOST_SWITCHES]

        def attempt(fire: Order, hooks: str | None) -> object:
            with shown.copy() as other:
                if hooks:
                    other.disable(hooks)
                return fire.play(other._rig)

        presets = {order.label: order for order in orders.presets(rig.runtime)}
        switches = {"as listed": None} | {f"{name} off": name for name in names}
        listed = kit.render(
            "widgets/still.html", runtime=rig.runtime, hooks=shown.hooks, rules=shown.rules, drafts=rig.policy.drafts
        )
        return listed + Grid(attempt, {"fire": presets, "hooks": switches}).to_html()
