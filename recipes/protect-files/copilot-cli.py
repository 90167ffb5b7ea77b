import json
import sys
from pathlib import Path

PROTECTED = [".env", ".env.*", "*.lock", "migrations/*"]

call = json.load(sys.stdin)
path = Path(call["cwd"], call["toolArgs"]["path"]).resolve()
if any(path.match(pattern) for pattern in PROTECTED):
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": f"{path.name} is protected.",
    }
    print(json.dumps(answer))
