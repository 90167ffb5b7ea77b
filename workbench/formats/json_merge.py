"""A three-way merge of JSON values: both sides' changes to the value that they started from."""

from typing import Any

from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer


def merged(base: Any, ours: Any, theirs: Any, pointer: Pointer = ()) -> Any:
    """None stands for a value that is not there. Raises where the two changes contradict."""
    if ours == theirs or theirs == base:
        return ours
    if ours == base:
        return theirs
    # One side may have taken the last item out of a list, and the list with it.
    kinds = {type(value) for value in (base, ours, theirs) if value is not None}
    if kinds == {dict}:
        return _merged_objects(base or {}, ours or {}, theirs or {}, pointer)
    if kinds == {list}:
        return _merged_lists(base or [], ours or [], theirs or [], pointer)
    raise _contradiction(pointer)


def _merged_objects(
    base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any], pointer: Pointer
) -> dict[str, Any]:
    result = {}
    for key in ours | theirs:
        value = merged(base.get(key), ours.get(key), theirs.get(key), (*pointer, key))
        if value is not None or (key in ours and key in theirs):
            result[key] = value
    return result


def _merged_lists(
    base: list[Any], ours: list[Any], theirs: list[Any], pointer: Pointer
) -> list[Any]:
    our_new = [item for item in ours if item not in base]
    their_new = [item for item in theirs if item not in base]
    # An object that both have dropped may be a hook that each has changed in its own way.
    dropped_by_both = [item for item in base if item not in ours and item not in theirs]
    if our_new != their_new and any(isinstance(item, dict) for item in dropped_by_both):
        raise _contradiction(pointer)
    kept = [item for item in ours if item in theirs or item not in base]
    return kept + [item for item in their_new if item not in ours]


def _contradiction(pointer: Pointer) -> WorkbenchError:
    return WorkbenchError(f"both sides changed {'.'.join(map(str, pointer))}, in different ways")
