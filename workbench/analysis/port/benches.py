"""A bench for another runtime, in the same surroundings as the old one."""

import shutil
from collections.abc import Iterable

from workbench.drafts import Draft
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.rig import Rig


def beside(rig: Rig, runtime: Runtime, drafts: Iterable[Draft]) -> tuple[Rig, list[Hook]]:
    """A bench with these hooks alone, and the hooks that its runtime found on disk, which are set aside."""
    other = Rig(runtime, rig.places, rig.trusted)
    other.env, other.judge = dict(rig.env), rig.judge
    if rig.places.project is None:
        own = {str(rig.scripts / name) for draft in rig.policy.drafts.values() for name in draft.files}

        def left_out(folder: str, names: list[str]) -> list[str]:
            return [name for name in names if f"{folder}/{name}" in own]

        shutil.copytree(rig.project, other.project, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    for draft in drafts:
        other.put(draft)
    other.policy.used = dict(rig.policy.used)
    other.policy.off = rig.policy.off & other.policy.drafts.keys()
    found = [hook for hook in other.reading().settings.hooks if hook.name not in other.policy.drafts]
    other.policy.removed = {hook.name for hook in found}
    return other, found
