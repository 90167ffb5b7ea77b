"""The tools that settings take away by name. A call of one is refused before BeforeTool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.engine.answers import Decider, Ruling, rule_decider
from workbench.engine.findings import Where
from workbench.formats.json_values import object_at
from workbench.runtimes.gemini_cli.merging import Layers, items_of
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule
from workbench.runtimes.gemini_cli.tables import CLASS_NAMES


@dataclass
class Removals:
    """`disabled_servers` has the place of each one's switch, by its name in lower case."""

    layers: Layers
    rules: Sequence[PolicyRule]
    disabled_servers: Mapping[str, Where]
    under_editor: bool

    def of_built_in(self, tool: str) -> Ruling | None:
        old_names = ["search_file_content"] if tool == "grep_search" else []
        return self.by_core_list(tool) or self._by_name(tool, [*_names_of(tool), *old_names])

    def by_core_list(self, tool: str) -> Ruling | None:
        """A built-in tool that `tools.core` leaves out is never even registered."""
        # Case: policy/tools-core-allows-and-removes
        core = self.layers.last("tools.core")
        if core is None or not isinstance(core.value, list):
            return None
        is_listed = not _tools_in(core.value).isdisjoint(_names_of(tool))
        return None if is_listed else _removal(tool, "tools.core", core.where)

    def of_mcp_tool(self, tool: str, server: str, own_name: str) -> Ruling | None:
        # Case: policy/mcp-settings
        for key, where in self._by_server(server, own_name):
            return _removal(tool, key, where)
        return self._by_name(tool, [tool, own_name])

    def _by_name(self, tool: str, names: list[str]) -> Ruling | None:
        for rule in self.rules:  # Case: policy/tools-exclude
            if rule.removes in names:
                why = f"`{rule.text}` is excluded, so the model does not have {tool}."
                return Ruling("block", rule_decider(rule), why, rules=(rule,))
        return None

    def _by_server(self, server: str, tool: str) -> Iterator[tuple[str, Where]]:
        """Each setting that keeps the server from starting, or hides this tool of it."""
        if where := self.disabled_servers.get(server.lower()):
            yield "enabled: false", where
        yield from self._by_last_lists(server) if self.under_editor else self._by_lists(server)
        if declared := self.layers.servers().get(server):
            fields = object_at(declared.value)
            excluded, included = fields.get("excludeTools"), fields.get("includeTools")
            if isinstance(excluded, list | str) and tool in excluded:
                yield "excludeTools", declared.source.where((*declared.pointer, "excludeTools"))
            if isinstance(included, list) and tool not in _tools_in(included):
                yield "includeTools", declared.source.where((*declared.pointer, "includeTools"))

    def _by_lists(self, server: str) -> Iterator[tuple[str, Where]]:
        for found in self.layers.each("mcp.excluded"):
            for entry in items_of(found):
                if entry.value == server:
                    yield "mcp.excluded", entry.where

        # Only what every layer's list has is allowed; but if that is nothing, all is.
        lists = [each for each in self.layers.each("mcp.allowed") if isinstance(each.value, list)]
        names = [{entry.value for entry in items_of(found)} for found in lists]
        if names and set.intersection(*names):
            for found, allowed in zip(lists, names, strict=True):
                if server not in allowed:
                    yield "mcp.allowed", found.where

    def _by_last_lists(self, server: str) -> Iterator[tuple[str, Where]]:
        """Only the last layer's value counts here, and a text is searched as a list would be."""
        # Case: policy/editor-reads-the-last-server-lists
        for key, removes_listed in (("mcp.excluded", True), ("mcp.allowed", False)):
            found = self.layers.last(key)
            names = found.value if found and isinstance(found.value, list | str) else ()
            if found and names and (server in names) == removes_listed:
                yield key, found.where


def _names_of(tool: str) -> list[str]:
    return [tool, *(name for name, meant in CLASS_NAMES.items() if meant == tool)]


def _tools_in(entries: list[object]) -> set[str]:
    """An entry with an argument keeps the whole tool."""
    return {str(entry).partition("(")[0] for entry in entries}


def _removal(tool: str, key: str, where: Where) -> Ruling:
    why = f"Because of `{key}` the model does not have {tool}."
    return Ruling("block", Decider("rule", key, where), why)
