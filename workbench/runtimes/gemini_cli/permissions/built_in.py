"""The rules that Gemini CLI ships, and the files that it protects whatever the rules say."""

from pathlib import Path, PurePosixPath
from typing import Any

from workbench.engine.settings import Source
from workbench.runtimes.gemini_cli.permissions.rules import BUILT_IN, PolicyRule
from workbench.runtimes.gemini_cli.tables import SHELL

_SOURCE = Source("built-in", Path(), "Gemini CLI", "")

_WRITES = "write_file replace"
_NEED_APPROVAL = f"{SHELL} {_WRITES} web_fetch activate_skill"
_READS = """
    read_file glob grep_search list_directory google_web_search get_internal_docs update_topic
    complete_task codebase_investigator cli_help read_mcp_resource list_mcp_resources
    tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks
    tracker_add_dependency tracker_visualize
"""
_PLAN = ("plan",)
_YOLO = ("yolo",)
_PLANS_FOLDER = r'(?:[^"]+/+)?\.gemini/+tmp/+(?:[\w-]+/+){1,2}plans/+|(?:\./+)?(?:plans/+)?'
_PLAN_FILE = rf'\x00"file_path":"(?:{_PLANS_FOLDER})[\w-]+\.md"\x00'
_READING_AGENT = r'"agent_name":"(?:codebase_investigator|cli_help)"'
_READ_ONLY_HINT = "It holds if the MCP server marks the tool as read-only."


def _rule(behavior: str, priority: int, tools: str, **conditions: Any) -> PolicyRule:
    names = tuple(tools.split())
    rank = BUILT_IN + priority / 1000
    text = ", ".join(names)
    return PolicyRule(
        behavior, text, _SOURCE, (), tools=names, rank=rank, built_in=True, **conditions
    )


RULES = (
    _rule("deny", 999, "ask_user", interactive=False),
    _rule("ask", 999, "ask_user", modes=_YOLO, interactive=True),
    _rule("deny", 999, "enter_plan_mode exit_plan_mode", modes=_YOLO, interactive=True),
    _rule("allow", 998, "*", modes=_YOLO, allows_redirection=True, allows_substitution=True),
    # Case: approval/plan-mode-only-reads
    _rule("deny", 70, "enter_plan_mode", modes=_PLAN),
    _rule("ask", 70, "exit_plan_mode", modes=_PLAN, interactive=True),
    _rule("allow", 70, "exit_plan_mode", modes=_PLAN, interactive=False),
    _rule("allow", 70, _WRITES, modes=_PLAN, pattern=_PLAN_FILE),
    _rule("deny", 65, _WRITES, modes=_PLAN),
    _rule("allow", 50, "invoke_agent", modes=("default", "auto_edit", "yolo")),
    _rule("ask", 50, "enter_plan_mode", interactive=True),
    _rule("allow", 50, "enter_plan_mode", interactive=False),
    _rule("deny", 50, "exit_plan_mode"),
    _rule("ask", 50, "mcp_*", modes=_PLAN, interactive=True, doubt=_READ_ONLY_HINT),
    _rule("allow", 50, "invoke_agent", modes=_PLAN, pattern=_READING_AGENT),
    _rule("ask", 50, "ask_user web_fetch activate_skill", modes=_PLAN, interactive=True),
    _rule("allow", 50, _READS),
    _rule("deny", 40, "*", modes=_PLAN),
    # Case: approval/auto-edit-runs-writes-and-fetches
    _rule("allow", 15, f"{_WRITES} web_fetch", modes=("auto_edit",)),
    _rule("ask", 10, _NEED_APPROVAL, interactive=True),
    _rule("deny", 10, _NEED_APPROVAL, interactive=False),
)

_BUILD_FILES = {
    *("BUILD", "WORKSPACE", ".bazelrc", ".blazerc", "CMakeLists.txt"),
    *("Makefile", "makefile", "GNUmakefile", "Dockerfile", "Containerfile"),
    *("package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lockb"),
    *("pyproject.toml", "setup.py", "setup.cfg", "go.mod", "go.sum", "Cargo.toml", "Cargo.lock"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}
_BUILD_SUFFIXES = (".bazel", ".bzl", ".bzlmod", ".cmake", ".mk")

BUILD_PROGRAMS = {
    *("make", "cmake", "ninja", "bazel", "blaze", "build_cleaner", "cargo", "go"),
    *("npm", "npx", "yarn", "pnpm", "bun", "mvn", "gradle", "gradlew"),
    *("python", "python3", "pytest"),
}
"""After a change to a build file, the user is asked about these."""


def is_build_file(path: str) -> bool:
    file = PurePosixPath(path.strip().replace("\\", "/"))
    return (
        file.name in _BUILD_FILES
        or file.name.startswith(("Dockerfile.", "Containerfile."))
        or file.suffix.lower() in _BUILD_SUFFIXES
    )
