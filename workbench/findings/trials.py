"""Tries a proposed edit: applies it to a copy of the texts, and checks again. No code runs."""

from collections import Counter
from collections.abc import Iterable

from workbench.engine.edits import Edit, Proposal, Respelling, RuleChange, ValueChange
from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook, Rule
from workbench.errors import WorkbenchError
from workbench.findings.edits import respelt, with_value
from workbench.findings.endings import decoded_endings
from workbench.findings.hook_context import HookContext
from workbench.findings.intents import achieves
from workbench.findings.review import RANK, Review, about_hook
from workbench.findings.rules.settings import misspelt_keys

MOST_TRIALS = 200
"""Each reads the settings again. Findings after these have their advice, and no edit."""

MOST_RULE_TRIALS = 20
"""For each code. Saved rules come in hundreds, and a trial reads them all again."""


def tried_findings(review: Review, notes: bool, more: Iterable[Finding] = ()) -> list[Finding]:
    """A review's findings and `more`, each with its edit if that works. `notes`: try theirs too."""
    findings = []
    for finding in (*review.findings, *more):
        if finding.proposal and (notes or finding.severity != "note"):
            if finding not in review.tried:
                review.tried[finding] = _tried(review, finding)
            finding = review.tried[finding]
        findings.append(finding)
    return findings


def accepted(finding: Finding, proposal: Proposal) -> Finding:
    return finding._replace(fix=proposal.with_edit, edit=proposal.edit)


def is_cured(finding: Finding, before: Iterable[Finding], after: Iterable[Finding]) -> bool:
    """There are fewer of its kind, and the edited place has no new kind of fault."""
    old, new = _kinds(before, finding), _kinds(after, finding)
    return new[finding.code] < old[finding.code] and new.keys() <= old.keys()


def _kinds(findings: Iterable[Finding], cured: Finding) -> Counter[str]:
    """How often each code occurs. A milder finding may take the place of the cured one."""
    return Counter(
        each.code
        for each in findings
        if RANK[each.severity] <= RANK[cured.severity if each.code == cured.code else "warning"]
    )


def address(hook: Hook) -> object:
    """What stays the same when a hook is edited. Its name may come from its command."""
    return hook.source.label, hook.pointer


def _tried(review: Review, finding: Finding) -> Finding:
    try:
        proposal = _working_proposal(review, finding) if len(review.tried) < MOST_TRIALS else None
    except WorkbenchError:
        proposal = None
    finding = finding._replace(proposal=None)
    return accepted(finding, proposal) if proposal else finding


def _working_proposal(review: Review, finding: Finding) -> Proposal | None:
    if isinstance(finding.proposal, RuleChange):
        if sum(each.code == finding.code for each in list(review.tried)) >= MOST_RULE_TRIALS:
            return None
        from workbench.findings.rule_edits import tried_rule_edit  # slow, and only rules need it

        edit = tried_rule_edit(review.loaded, finding.where.file, finding.proposal)
        return edit and Proposal(edit, finding.fix, finding.fix)
    proposal = _proposal_of(finding, review.loaded)
    if proposal is None:
        return None
    context = next((c for c in review.contexts.values() if c.hook.name == finding.hook), None)
    if context is None:
        works = _works_for_settings(review.loaded, finding, proposal.edit)
    else:
        works = _works_for_hook(context, finding, proposal)
    return proposal if works else None


def _proposal_of(finding: Finding, loaded: LoadedPolicy) -> Proposal | None:
    """A loader names only the change. This makes the edit."""
    change = finding.proposal
    if isinstance(change, Proposal):
        return change
    entries: list[Hook | Rule] = [*loaded.settings.hooks, *loaded.settings.rules]
    source = next((at.source for at in entries if at.source.label == finding.where.file), None)
    edit = None
    if source and isinstance(change, Respelling):
        edit = respelt(source, finding.where.line, *change)
    elif source and isinstance(change, ValueChange):
        edit = with_value(source, change)
    return edit and Proposal(edit, finding.fix, finding.fix)


def _edited(loaded: LoadedPolicy, edit: Edit, reread: bool) -> LoadedPolicy | None:
    """The policy after an edit. None if that loses a hook or a rule."""
    old = loaded.settings
    setup = loaded.setup
    if edit.draft is None:
        setup = setup._replace(edits={**setup.edits, edit.path: edit.after})
    if not reread:
        return loaded._replace(setup=setup)
    if old.reread is None:
        return None
    new = old.reread(edit)
    is_whole = len(new.hooks) >= len(old.hooks) and len(new.rules) >= len(old.rules)
    if not is_whole or sum(h.active for h in new.hooks) < sum(h.active for h in old.hooks):
        return None
    return loaded._replace(settings=new, setup=setup)


def _works_for_settings(loaded: LoadedPolicy, finding: Finding, edit: Edit) -> bool:
    edited = _edited(loaded, edit, reread=True)
    if edited is None:
        return False
    before = [*loaded.settings.findings, *misspelt_keys(loaded)]
    return is_cured(finding, before, [*edited.settings.findings, *misspelt_keys(edited)])


def _works_for_hook(context: HookContext, finding: Finding, proposal: Proposal) -> bool:
    edit = proposal.edit
    edited = _edited(context.loaded, edit, reread=bool(edit.fields))
    if edited is None:
        return False
    hooks = {address(hook): hook for hook in edited.settings.hooks if hook.active}
    before = [*context.loaded.settings.findings]
    after = [*edited.settings.findings]
    for old in (context, *_sharing_its_script(context, edit)):
        if address(old.hook) not in hooks:
            return False
        new = old.again(edited, hooks[address(old.hook)])
        if _has_new_syntax_error(old, new, edit):
            return False
        if proposal.intent and _missing_programs(new) - _missing_programs(old):
            return False  # an answer in shell may need jq
        if old is context and not _keeps_its_meaning(old, new, proposal):
            return False
        before += old.findings
        after += about_hook(new)
    # An edit may bring to light what lies in another file, such as the script that now starts.
    places = (edit.file, finding.where.file)
    return is_cured(finding, before, [each for each in after if each.where.file in places])


def _sharing_its_script(context: HookContext, edit: Edit) -> list[HookContext]:
    if edit.fields:
        return []
    return [
        other
        for other in context.others
        if any(piece.path and other.label(piece.path) == edit.file for piece in other.facts.pieces)
    ]


def _has_new_syntax_error(old: HookContext, new: HookContext, edit: Edit) -> bool:
    """Code that cannot be read has no findings, which is no sign that the edit works."""

    def errors(context: HookContext) -> int:
        spots = [unread.spot for unread in context.facts.unread if unread.why == "syntax"]
        return sum(context.where(spot).file == edit.file for spot in spots)

    return errors(new) > errors(old)


def _missing_programs(context: HookContext) -> set[str]:
    return {program.name for program in context.programs if program.origin == "not found"}


def _keeps_its_meaning(old: HookContext, new: HookContext, proposal: Proposal) -> bool:
    """Only the named fields have changed, and an ending does what was meant."""
    changed = {key for key, _ in proposal.edit.fields}
    keys = (old.hook.fields.keys() | new.hook.fields.keys()) - changed
    if any(old.hook.fields.get(key) != new.hook.fields.get(key) for key in keys):
        return False
    if (intent := proposal.intent) is None:
        return True

    def working(context: HookContext) -> int:
        return sum(achieves(outcome.answer, intent) for _, outcome in decoded_endings(context))

    return working(new) >= max(working(old), 1)
