"""Giving a saved bench this release's packs and adapter, in place of those that it was saved with.

Hooks share those scripts, so an old one beside one that is added now would break either.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

from workbench import packs
from workbench.adapter import script
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace.drafts import ADAPTER, Draft
from workbench.workspace.state import BenchState


def updated(state: BenchState) -> BenchState:
    """Every copy of a hook is updated alike, since a change of runtime compares them."""

    @cache
    def built(runtime: Runtime, pack: str) -> dict[str, Draft]:
        if pack in packs.PACKS and pack in state.used:
            with suppress(WorkbenchError):  # then it stays as it was saved
                drafts, _ = packs.drafts_for(runtime, packs.PACKS[pack], state.used[pack])
                return {draft.name: draft for draft in drafts}
        return {}

    def current(draft: Draft, runtime: Runtime = state.runtime) -> Draft:
        if draft.pack and (new := built(runtime, draft.pack).get(draft.name)):
            return new._replace(trusted=draft.trusted)
        if ADAPTER in draft.files:
            adapter = Path(script.__file__).read_text("utf-8")
            return draft._replace(files={**draft.files, ADAPTER: adapter})
        return draft

    def all_current(drafts: dict[str, Draft]) -> dict[str, Draft]:
        return {name: current(draft) for name, draft in drafts.items()}

    originals = {
        name: each._replace(
            draft=current(each.draft, each.runtime), ported=each.ported and current(each.ported)
        )
        for name, each in state.originals.items()
    }
    ported = state.ported
    if ported:
        # A pack that was changed since the port must go on differing from what the port made.
        unchanged = {name: d for name, d in ported.drafts.items() if state.drafts.get(name) == d}
        ported = ported._replace(drafts=ported.drafts | all_current(unchanged))
    return state.copy(
        drafts=all_current(state.drafts),
        originals=originals,
        ported=ported,
        left={name: updated(each) for name, each in state.left.items()},
    )
