import json
import subprocess

status = subprocess.getoutput("git status --short --branch")
answer = {
    "hookEventName": "SessionStart",
    "additionalContext": f"git status:\n{status[:2000]}",
}
print(json.dumps({"hookSpecificOutput": answer}))
