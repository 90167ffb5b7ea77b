"""What every result offers: HTML for a notebook, plain text, and a dict."""

from types import ModuleType
from typing import Any, ClassVar


class Report:
    """A result. `view` names the module of `workbench.views` that has its `text` and `html`."""

    view: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return str(self._view().html(self))

    def __str__(self) -> str:
        return str(self._view().text(self))

    def __repr__(self) -> str:
        return str(self)

    def _view(self) -> ModuleType:
        # A declared exception to the layers: `print(result)` has to reach up for the view.
        from workbench import views

        return views.named(self.view)
