import json
import sys

# Whole commands. A prefix would approve "npm test && anything" too.
SAFE = {"npm test", "npm run lint", "make test"}

command = json.load(sys.stdin)["tool_input"]["command"]
if command.strip() in SAFE:
    answer = {
        "hookEventName": "PermissionRequest",
        "decision": {"behavior": "allow"},
    }
    print(json.dumps({"hookSpecificOutput": answer}))
