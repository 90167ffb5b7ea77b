import json
import sys

BETTER = {"npm install": "npm ci --ignore-scripts"}

arguments = json.load(sys.stdin)["tool_input"]
if better := BETTER.get(arguments["command"].strip()):
    answer = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",  # or the new input is ignored
        "updatedInput": {"command": better},
    }
    print(json.dumps({"hookSpecificOutput": answer}))
