"""`bench.ui()`: the workbench as one screen of widgets.

`screen` lays out the panels (`*_panel`) and the editors, all built from `components`. A panel's
buttons change the bench, the bench tells the `ScreenState` (`state`), and every panel draws itself
again. So a change made from Python shows on the screen in the same way. `fix_buttons` puts an
Apply button under the findings of two panels.

The logic is in modules that hold no widget:

    requests          what can be fired
    background        work that can be cancelled
    history           past fires, and what has changed since
    forms             a hook as it is being edited
    hook_templates    first scripts that work in each runtime
    pack_rules        the rules behind "Block a command" and "Protect a file"
    rule_switches     switching permission rules off and on
    file_edits        unsaved edits of a loaded project's files
    project_changes   following what others change in a loaded project
    allowed_commands  the hook behind "Allow a command"
    kept_tests        fires that were kept, and the suite that they are opened from and saved to
    reruns            running the tests again on each change
    labels            telling tests apart in a few words
    matcher_preview   what a matcher selects
    runtime_switch    moving the hooks to another runtime, and back
    saving            keeping the work in a file, and bringing it back
    withheld          keeping secrets out of that file
    static_view       the screen for a page with no kernel
"""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from workbench.bench import Workbench
from workbench.notebook import require_widgets
from workbench.workspace import Workspace, as_path

if TYPE_CHECKING:
    from workbench.notebook.ui.screen import Screen

_SCREENS: WeakValueDictionary[int, "Screen"] = WeakValueDictionary()


def ui(
    bench: Workbench, move_bench: Callable[[Workspace], None], autosave: bool | str | PathLike[str]
) -> "Screen":
    """The bench's one screen, so that running the cell again keeps the history.

    `move_bench` makes the bench stand for another project, when one is opened on the screen.
    """
    require_widgets()
    from workbench.notebook.ui.saving import usual_file
    from workbench.notebook.ui.screen import Screen  # needs ipywidgets, which is optional

    screen = _SCREENS.get(id(bench))
    if screen is None or screen.comm is None:  # a closed widget has no comm
        screen = _SCREENS[id(bench)] = Screen(bench, move_bench)
    if autosave:
        file = usual_file() if autosave is True else as_path(autosave, "screen's file")
        screen.saving.keep_in(file.absolute())
    screen.follow_project()
    return screen
