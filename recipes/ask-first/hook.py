import json
import re
import sys

RISKY = r"\b(npm\s+publish|terraform\s+apply|kubectl\s+delete)\b"

command = json.load(sys.stdin)["tool_input"]["command"]
if re.search(RISKY, command):
    answer = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "This changes production.",
    }
    print(json.dumps({"hookSpecificOutput": answer}))
