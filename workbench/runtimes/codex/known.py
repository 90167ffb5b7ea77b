"""The keys, variables and files that Codex's release knows, and the values that it accepts.

The names are those of the table inside the release, and each key's type is from the error that
the release gives for a wrong one. Below the keys of the permission stage, the rest is not listed.
"""

from collections.abc import Mapping
from typing import Any

from workbench.engine.known import KnownSettings
from workbench.engine.trace import Trace
from workbench.engine.unknowns import any_call, unless_blocked
from workbench.formats.schema import FLAG, OBJECT, TEXT, TEXTS, WHOLE_NUMBER, FieldSpec, one_of
from workbench.runtimes.codex.features import FEATURES
from workbench.runtimes.codex.tables import MCP_PREFIX, SANDBOX_MODES, SHELL
from workbench.runtimes.common.known import (
    all_without_bearing,
    applied,
    not_modelled,
    without_bearing,
)

_TABLES = FieldSpec(dict, items=dict)


# The steps that a cause could change. PreToolUse comes first, so a hook's block always stands.


def shell_calls(trace: Trace) -> bool:
    return trace.title in (SHELL, "Bash") and unless_blocked(trace)


def mcp_calls(trace: Trace) -> bool:
    return trace.title.startswith(MCP_PREFIX) and unless_blocked(trace)


def calls_that_leave_the_sandbox(trace: Trace) -> bool:
    """Those that are asked about or not, depending on what the sandbox lets them do."""
    asks_for_more = "sandbox_permissions" in (trace.input or {})
    is_at_stake = asks_for_more or trace.title == "apply_patch" or mcp_calls(trace)
    return is_at_stake and unless_blocked(trace)


def questions(trace: Trace) -> bool:
    return trace.asked


def _subagents(trace: Trace) -> bool:
    return trace.title == "spawn_agent" and unless_blocked(trace)


def _app_calls(trace: Trace) -> bool:
    return trace.title.startswith(f"{MCP_PREFIX}codex_apps") and unless_blocked(trace)


def _is_off(value: Any) -> bool:
    return value is False


def _is_on(value: Any) -> bool:
    return value is True or (isinstance(value, Mapping) and value.get("enabled") is True)


_APPROVAL_MODE = one_of("auto", "prompt", "writes", "approve")
_SERVER = "mcp_servers.*."
_MODELLED_FEATURES = {
    "features.hooks": applied(FLAG, "switches all hooks off, if false"),
    "features.codex_hooks": applied(FLAG, "is the former name of `features.hooks`"),
    "features.plugins": applied(FLAG, "switches plugins' hooks off, if false"),
    "features.shell_tool": not_modelled(FLAG, "takes the shell away", shell_calls, when=_is_off),
    "features.exec_permission_approvals": not_modelled(
        FLAG, "lets a command ask for more permissions", calls_that_leave_the_sandbox
    ),
    "features.request_permissions": not_modelled(
        FLAG, "lets a command ask for more permissions", calls_that_leave_the_sandbox
    ),
    "features.non_prefixed_mcp_tool_names": not_modelled(
        FieldSpec((bool, dict)), "gives MCP tools other names", mcp_calls, when=_is_on
    ),
    "features.shell_zsh_fork": not_modelled(
        FLAG, "holds rules against each program that a script starts", shell_calls
    ),
}
_FEATURE_KEYS = {
    "features": applied(FieldSpec(dict, items=(bool, dict))),
    **all_without_bearing(FieldSpec((bool, dict)), FEATURES, under="features"),
    **_MODELLED_FEATURES,
}

_CONFIG = {
    "hooks": applied(OBJECT, "holds hooks, and in `hooks.state` the user's review of each"),
    "approval_policy": applied(
        FieldSpec((str, dict)),
        'says when the user is asked: `"on-request"`, `"never"`, or a `granular` table. '
        '`"on-failure"` means `"on-request"`, and with `"untrusted"` Codex does not start',
    ),
    "sandbox_mode": applied(one_of(*SANDBOX_MODES), "says which patches and commands need a yes"),
    "default_permissions": applied(
        TEXT,
        "names a permission profile in place of `sandbox_mode`; the built-in ones are applied",
    ),
    "permissions": not_modelled(
        _TABLES,
        "defines the permission profile in use, which says what may be written unasked",
        calls_that_leave_the_sandbox,
        when=lambda value: False,  # the loader knows whether one is in use
    ),
    "sandbox_workspace_write": applied(OBJECT),
    "sandbox_workspace_write.writable_roots": applied(TEXTS, "adds folders for patches"),
    "sandbox_workspace_write.exclude_slash_tmp": applied(FLAG, "takes /tmp from those folders"),
    "sandbox_workspace_write.exclude_tmpdir_env_var": applied(FLAG, "takes $TMPDIR from them"),
    "sandbox_workspace_write.network_access": without_bearing(FLAG),
    "allow_login_shell": applied(FLAG, "changes the shell's flag that rules see to `-c`, if false"),
    "projects": applied(_TABLES),
    "projects.*.trust_level": applied(
        one_of("trusted", "untrusted"), "says whether a project's `.codex` is read"
    ),
    "profile": applied(TEXT, "keeps Codex from starting; profiles are files now"),
    "profiles": applied(_TABLES, "is ignored; profiles are files now"),
    "plugins": applied(OBJECT),
    "plugins.*.enabled": applied(FLAG, "switches a plugin and its hooks on or off"),
    "plugins.*.mcp_servers": not_modelled(OBJECT, "can ask about a plugin's MCP tools", mcp_calls),
    **all_without_bearing(
        None, "apps auto_provision release_id remote_plugin_id", under="plugins.*"
    ),
    "mcp_servers": applied(_TABLES),
    f"{_SERVER}command": applied(TEXT, "starts a server, for `mcp_tool` hooks too"),
    f"{_SERVER}args": applied(TEXTS),
    f"{_SERVER}env": applied(FieldSpec(dict, items=str)),
    f"{_SERVER}url": applied(TEXT, "takes the place of `command`"),
    f"{_SERVER}enabled": applied(FLAG, "takes all its tools away, if false"),
    f"{_SERVER}enabled_tools": applied(TEXTS, "takes all other tools away"),
    f"{_SERVER}disabled_tools": applied(TEXTS, "takes these tools away"),
    f"{_SERVER}default_tools_approval_mode": applied(_APPROVAL_MODE, "says which tools need a yes"),
    f"{_SERVER}tools": applied(_TABLES),
    f"{_SERVER}tools.*.approval_mode": applied(_APPROVAL_MODE, "says so for one tool"),
    f"{_SERVER}tools.*.output_token_limit": without_bearing(WHOLE_NUMBER),
    **all_without_bearing(
        None,
        """auth bearer_token bearer_token_env_var cwd env_http_headers env_vars environment_id
        http_headers http_headers_helper http_headers_helper_env_vars name oauth oauth_resource
        omit_tools_from required scopes startup_readiness startup_timeout_ms startup_timeout_sec
        supports_parallel_tool_calls tool_input_schema_max_bytes tool_timeout_sec""",
        under="mcp_servers.*",
    ),
    "approvals_reviewer": not_modelled(
        one_of("user", "auto_review", "guardian_subagent"),
        "has a model answer in the user's place",
        questions,
        when=lambda value: value != "user",
    ),
    "apps": not_modelled(OBJECT, "can ask about an app's tools, or take them away", _app_calls),
    "agents": not_modelled(
        OBJECT,
        "can take subagents away, or give them settings of their own",
        _subagents,
        when=lambda table: table.get("enabled") is False or "config_file" in str(table),
    ),
    "project_root_markers": not_modelled(
        TEXTS,
        "changes from which folders above the start folder settings are read",
        when=lambda value: False,  # the loader knows whether any has settings
    ),
    **_FEATURE_KEYS,
    **all_without_bearing(
        TEXT,
        """apps_mcp_product_sku chatgpt_base_url compact_prompt developer_instructions
        experimental_compact_prompt_file experimental_realtime_start_instructions
        experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt
        experimental_realtime_ws_base_url experimental_realtime_ws_model
        experimental_realtime_ws_startup_context instructions js_repl_node_path log_dir
        mcp_oauth_callback_url model model_catalog_json model_instructions_file model_provider
        model_reasoning_effort openai_base_url oss_provider plan_mode_reasoning_effort review_model
        service_tier sqlite_home""",
    ),
    **all_without_bearing(
        FLAG,
        """allow_symlinked_codex_home check_for_update_on_startup daybreak disable_paste_burst
        experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions
        include_collaboration_mode_instructions include_environment_context
        include_environment_context_time include_permissions_instructions show_raw_agent_reasoning
        suppress_unstable_features_warning""",
    ),
    **all_without_bearing(
        WHOLE_NUMBER,
        """background_terminal_max_timeout mcp_oauth_callback_port mcp_optional_startup_grace_ms
        model_auto_compact_token_limit model_context_window
        model_post_turn_compact_threshold_percent project_doc_max_bytes thread_unload_delay_secs
        tool_output_token_limit""",
    ),
    **all_without_bearing(
        OBJECT,
        """analytics audio auto_review browser_use cloud code_mode computer_use desktop
        experimental_thread_store feedback ghost_snapshot goals history marketplaces
        mcp_enterprise_managed_auth memories model_providers notice orchestrator otel realtime
        responses responses_api_metadata rollout_trace shell_environment_policy skills tool_suggest
        tools tui windows""",
    ),
    **all_without_bearing(TEXTS, "js_repl_node_module_dirs notify project_doc_fallback_filenames"),
    "experimental_thread_store_endpoint": applied(TEXT, "keeps Codex from starting"),
    "forced_chatgpt_workspace_id": without_bearing(FieldSpec((str, list))),
    "cli_auth_credentials_store": without_bearing(one_of("file", "keyring", "auto", "ephemeral")),
    "file_opener": without_bearing(
        one_of("vscode", "vscode-insiders", "windsurf", "cursor", "none")
    ),
    "forced_login_method": without_bearing(one_of("chatgpt", "api")),
    "mcp_oauth_credentials_store": without_bearing(one_of("auto", "file", "keyring", "disabled")),
    "model_auto_compact_token_limit_scope": without_bearing(one_of("total", "body_after_prefix")),
    "model_reasoning_summary": without_bearing(one_of("auto", "concise", "detailed", "none")),
    "model_verbosity": without_bearing(one_of("low", "medium", "high")),
    "personality": without_bearing(one_of("none", "friendly", "pragmatic")),
    "web_search": without_bearing(one_of("disabled", "cached", "indexed", "live")),
}

_CHANGES_THE_SANDBOX = "can change what may be written unasked"
_REQUIREMENTS = {
    "hooks": applied(OBJECT, "holds hooks that need no review"),
    "allow_managed_hooks_only": applied(FLAG, "switches all other hooks off"),
    "allowed_approval_policies": applied(
        FieldSpec(list, items=(str, dict)), "puts its first policy in place of one that it lacks"
    ),
    "allowed_sandbox_modes": applied(TEXTS, "puts `read-only` in place of a mode that it lacks"),
    "rules": applied(
        FieldSpec(dict, fields={"prefix_rules": FieldSpec(list, required=True, items=dict)}),
        "holds rules that ask or forbid",
    ),
    "mcp_servers": applied(_TABLES, "takes away each server that it does not list"),
    "allow_login_shell": _CONFIG["allow_login_shell"],
    "features": applied(OBJECT, "holds the same flags as in config.toml, and beats them"),
    "feature_requirements": not_modelled(OBJECT, "can switch hooks and tools on or off"),
    "allowed_approvals_reviewers": not_modelled(
        TEXTS,
        "can have a model answer in the user's place",
        questions,
        when=lambda allowed: "user" not in allowed,
    ),
    "auto_review": not_modelled(OBJECT, "can have a model answer, and set rules aside", any_call),
    **dict.fromkeys(
        ("allowed_permission_profiles", "permissions"),
        not_modelled(OBJECT, _CHANGES_THE_SANDBOX, calls_that_leave_the_sandbox),
    ),
    "default_permissions": not_modelled(TEXT, _CHANGES_THE_SANDBOX, calls_that_leave_the_sandbox),
    "remote_sandbox_config": not_modelled(
        FieldSpec(list), _CHANGES_THE_SANDBOX, calls_that_leave_the_sandbox
    ),
    "apps": _CONFIG["apps"],
    "plugins": not_modelled(OBJECT, "can take plugins' MCP tools away", mcp_calls),
    "config_server": not_modelled(OBJECT, "names a server from which more settings come"),
    "allow_local": not_modelled(FLAG, "can keep Codex from working here", when=_is_off),
    **all_without_bearing(
        TEXT,
        """additional_developer_instructions chatgpt_base_url cli_auth_credentials_store
        enforce_residency guardian_extra_policy guardian_policy_config log_dir model_catalog_json
        model_provider sqlite_home""",
    ),
    **all_without_bearing(
        FLAG,
        """allow_appshots allow_browser_and_computer_use allow_remote_control
        check_for_update_on_startup unsafe_enforce_sqlite_journal_mode""",
    ),
    **all_without_bearing(
        TEXTS,
        """allowed_chatgpt_workspaces allowed_login_methods allowed_model_providers
        allowed_web_search_modes""",
    ),
    **all_without_bearing(
        OBJECT,
        """application browser_use computer_use experimental_network feedback in_app_browser
        marketplaces model_providers models otel windows""",
    ),
}

_VARIABLES = {
    "CODEX_HOME": applied(None, "takes the place of `~/.codex`"),
    "TMPDIR": applied(None, "is a folder in which a patch may write unasked"),
    "CODEX_EXEC_SERVER_URL": not_modelled(None, "has tools run on another machine", any_call),
    **all_without_bearing(
        None,
        """CODEX_ACCESS_TOKEN CODEX_API_KEY CODEX_CA_CERTIFICATE CODEX_NON_INTERACTIVE
        CODEX_OSS_BASE_URL CODEX_OSS_PORT CODEX_SQLITE_HOME OPENAI_API_KEY""",
    ),
}

CLOUD_SETTINGS = "~/.codex/cloud-config-bundle-cache.json"
ENVIRONMENTS = "~/.codex/environments.toml"
MAC_PROFILE = "com.openai.codex.plist"
_FILES = {
    "hooks.json": applied(None, "holds hooks, in `.codex`, `~/.codex` and `/etc/codex`"),
    "config.toml": applied(None, "holds the keys above, in the same folders"),
    "rules/*.rules": applied(None, "holds rules, in the same folders"),
    "~/.codex/NAME.config.toml": applied(None, "is the profile that the option `profile` names"),
    "/etc/codex/requirements.toml": applied(None, "holds what the administrator requires"),
    "/etc/codex/managed_config.toml": applied(None, "beats every config.toml, and the options"),
    CLOUD_SETTINGS: not_modelled(None, "holds settings and requirements from your organization"),
    ENVIRONMENTS: not_modelled(None, "can have tools run on another machine", any_call),
    MAC_PROFILE: not_modelled(None, "is a Mac's managed profile, with settings and requirements"),
    **all_without_bearing(None, "AGENTS.md ~/.codex/auth.json ~/.codex/history.jsonl"),
}

CONFIG = KnownSettings(_CONFIG, _VARIABLES, _FILES)
REQUIREMENTS = KnownSettings(_REQUIREMENTS)
FEATURE_FLAGS = KnownSettings(_FEATURE_KEYS)
KNOWN = CONFIG._replace(
    keys=_CONFIG | {f"requirements.toml: {key}": row for key, row in _REQUIREMENTS.items()}
)
"""Both tables as one, for the runtime's page."""
