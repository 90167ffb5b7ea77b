"""The `replace` method that steps, hooks and traces offer to users' programs."""

import dataclasses
from typing import Any, Self


class Replaceable:
    """A base for dataclasses, frozen or not."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]
