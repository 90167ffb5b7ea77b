"""The findings from trying each permission rule on calls of its own. Only `check` asks for them."""

from weakref import WeakKeyDictionary

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy, Standpoint
from workbench.engine.settings import Settings
from workbench.findings.rules import for_trials

_found: WeakKeyDictionary[Settings, list[Finding]] = WeakKeyDictionary()


def trial_findings(loaded: LoadedPolicy) -> list[Finding]:
    """Cached until the settings change."""
    if not loaded.settings.rules or loaded.settings.refusal:
        return []
    if loaded.settings not in _found:
        from workbench.engine.rules.trials import Trials  # slow, and only rules need it

        book = loaded.runtime.rulebook(Standpoint.at_start(loaded))
        trials = Trials(book) if book else None
        _found[loaded.settings] = [each for rule in for_trials if trials for each in rule(trials)]
    return _found[loaded.settings]
