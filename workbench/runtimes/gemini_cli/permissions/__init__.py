"""Gemini CLI's policy engine, which judges a call after BeforeTool.

Rules (`rules`) come from policy files (`policy_files`), from settings (`from_settings`) and from
Gemini CLI itself (`built_in`). The matching rule with the highest priority decides (`policy`). A
shell command is also judged part by part (`shell`), with what `commands`, `wrappers` and
`known_commands` make of it. A tool that no call could use is taken away beforehand (`removal`).
`gate` joins these for one session, and `problems` finds the rules that can match nothing.
"""
