"""What every result offers: HTML for a notebook, plain text, and a dict."""

from importlib import import_module
from typing import Any, ClassVar


class Report:
    """A result. `workbench.views.<view>` has its `text(result)` and `html(result)`, imported on demand."""

    view: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return str(import_module(f"workbench.views.{self.view}").html(self))

    def __str__(self) -> str:
        return str(import_module(f"workbench.views.{self.view}").text(self))

    def __repr__(self) -> str:
        return str(self)
