import json
import subprocess

status = subprocess.getoutput("git status --short --branch")
print(json.dumps({"additionalContext": f"git status:\n{status[:2000]}"}))
