"""A runtime's table of the settings keys, variables and files that its release knows.

`runtimes/common/known.py` makes the rows, and holds settings against the table.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from workbench.engine.unknowns import Reach, any_step
from workbench.formats.schema import FieldSpec

Status = Literal["applied", "without bearing", "not modelled"]


class Known(NamedTuple):
    """One key, variable or file.

    Attributes:
        accepts: The values that the runtime takes. None if it takes any.
        effect: What it does to a verdict, as a clause that follows "It": "can allow a call".
        could_change: If it is not modelled, the steps whose verdict it makes unknown.
        when: If it is not modelled, whether a value switches it on.
        layers: The layers in which it counts, if not in all.
    """

    status: Status
    accepts: FieldSpec | None = None
    effect: str = ""
    could_change: Reach = any_step
    when: Callable[[Any], bool] = bool
    layers: tuple[str, ...] = ()


class KnownSettings(NamedTuple):
    """The table.

    Attributes:
        keys: By their path, with dots: `permissions.defaultMode`. A `*` stands for any name. Where
            a path is listed below a key, all that the release knows there must be listed.
        files: By the name that their owner would give them, such as `~/.claude.json`.
    """

    keys: Mapping[str, Known]
    variables: Mapping[str, Known] = {}
    files: Mapping[str, Known] = {}
