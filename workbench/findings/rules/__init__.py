"""The rules. Each is a function that yields findings, and is listed in one table below.

To add a kind of finding:

1. Write its rule in the module for its topic, and list it in the table for what it needs to see.
   A rule about what a hook *answers* goes in `outcomes.judge` instead, which sees both real runs
   and the endings written in the code.
2. If it needs a new fact about the hook's code, add that to `reading.facts` and to the readers.
3. Give a new code an example and a fix in `catalogue.py`. The docs and a test are made from it.

Findings of equal severity are shown in the order of these tables.
"""

from collections.abc import Callable, Iterator

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.rules.fields import missing_field, stdin_read_twice
from workbench.findings.rules.from_runs import (
    context_cut_short,
    failed_or_ignored,
    rewrite_escapes_rule,
    rewrite_is_invalid,
)
from workbench.findings.rules.handlers import (
    answer_a_model_cannot_give,
    header_variable_not_allowed,
)
from workbench.findings.rules.heredoc import payload_goes_to_last_command
from workbench.findings.rules.inputs import (
    json_cut_by_pattern,
    patch_read_as_command,
    transcript_misread,
    value_parsed_twice,
)
from workbench.findings.rules.matchers import bad_matcher, wrong_tool_name_in_code
from workbench.findings.rules.plugins import name_without_prefix, rule_without_prefix
from workbench.findings.rules.portability import (
    bare_powershell_variable,
    bash_syntax_in_sh,
    fails_on_macos,
)
from workbench.findings.rules.settings import (
    duplicate_keys,
    hooks_of_another_runtime,
    if_never_matches,
    rule_matches_no_call,
    unsupported_handler_type,
    wrong_timeout_unit,
)
from workbench.findings.rules.starting import cannot_start, merge_conflict
from workbench.findings.rules.static_exits import ignored_ending, masked_exit_code
from workbench.findings.rules.stop_loops import blocked_many_stops, may_block_every_stop
from workbench.findings.rules.traps import (
    allow_skipped_a_prompt,
    allows_by_default,
    asked_git_in_old_folder,
    blocked_without_reason,
    filter_did_not_match,
    may_block_without_reason,
    rewrite_lost,
    trusts_its_filter,
)
from workbench.findings.rules.unread import code_not_read
from workbench.findings.rules.variables import (
    exported_by_another_hook,
    unfilled_template,
    unset_variable,
)

PolicyRule = Callable[[LoadedPolicy, Watch], Iterator[Finding]]
HookRule = Callable[[HookContext], Iterator[Finding]]
RunRule = Callable[[HookContext, HookRun, Trace], Iterator[Finding]]
StopRule = Callable[[HookContext, list[HookRun]], Iterator[Finding]]

# Once for the whole policy.
POLICY_RULES: tuple[PolicyRule, ...] = (
    rule_matches_no_call,
    duplicate_keys,
    hooks_of_another_runtime,
    rule_without_prefix,
)

# For each hook, from its entry in the settings.
HOOK_RULES: tuple[HookRule, ...] = (
    unsupported_handler_type,
    bad_matcher,
    if_never_matches,
    name_without_prefix,
    wrong_timeout_unit,
    answer_a_model_cannot_give,
    header_variable_not_allowed,
)

# For each command hook, from its code.
COMMAND_RULES: tuple[HookRule, ...] = (
    cannot_start,
    merge_conflict,
    payload_goes_to_last_command,
    bash_syntax_in_sh,
    fails_on_macos,
    bare_powershell_variable,
    unset_variable,
    exported_by_another_hook,
    unfilled_template,
    stdin_read_twice,
    missing_field,
    wrong_tool_name_in_code,
    json_cut_by_pattern,
    value_parsed_twice,
    transcript_misread,
    patch_read_as_command,
    ignored_ending,
    masked_exit_code,
    may_block_every_stop,
    allows_by_default,
    trusts_its_filter,
    may_block_without_reason,
    code_not_read,
)

# For each run of a hook that has a result. These are on the path of every fire, so keep them quick.
RUN_RULES: tuple[RunRule, ...] = (
    failed_or_ignored,
    rewrite_is_invalid,
    context_cut_short,
    rewrite_escapes_rule,
    rewrite_lost,
    allow_skipped_a_prompt,
    filter_did_not_match,
    blocked_without_reason,
    asked_git_in_old_folder,
)

# For each hook that can block a stop, with all of its runs in order.
STOP_RULES: tuple[StopRule, ...] = (blocked_many_stops,)
