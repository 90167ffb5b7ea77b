import json
import sys

BETTER = {"npm install": "npm ci --ignore-scripts"}

arguments = json.load(sys.stdin)["tool_input"]
if better := BETTER.get(arguments["command"].strip()):
    # The new input replaces the old, so keep the other arguments.
    answer = {
        "hookEventName": "PreToolUse",
        "updatedInput": {**arguments, "command": better},
    }
    print(json.dumps({"hookSpecificOutput": answer}))
