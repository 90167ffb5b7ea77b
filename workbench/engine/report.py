"""What every result offers: HTML for a notebook, plain text, and a dict."""

from types import ModuleType
from typing import Any, ClassVar


class Report:
    """A result. `view` names its module and its template in `workbench.views`."""

    view: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return str(_kit().stylesheet() + _kit().embed(self))

    def __str__(self) -> str:
        return str(_kit().view_of(self).text(self))

    def __repr__(self) -> str:
        return str(self)


def _kit() -> ModuleType:
    # A declared exception to the layers: `print(result)` has to reach up for the view.
    from workbench.views import kit

    return kit
