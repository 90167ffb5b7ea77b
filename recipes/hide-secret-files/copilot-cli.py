import json
import sys
from pathlib import Path

SECRET = [".env", ".env.local", "*.pem", ".ssh/*", ".aws/*"]

call = json.load(sys.stdin)
path = Path(call["cwd"], call["toolArgs"]["path"]).resolve()
if any(path.match(pattern) for pattern in SECRET):
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": f"{path.name} holds secrets.",
    }
    print(json.dumps(answer))
