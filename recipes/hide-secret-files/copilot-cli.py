import json
import sys
from pathlib import Path

SECRET = [".env", ".env.*", "*.pem", "*.key", "*.p12", "id_rsa", "id_ed25519", ".ssh/*", ".aws/*"]
SECRET += ["credentials", "*credentials.json", "service-account*.json", ".netrc", ".pypirc"]
PUBLIC = (".example", ".sample", ".pub")

call = json.load(sys.stdin)
path = Path(call["cwd"], call["toolArgs"]["path"]).resolve()
if any(path.match(pattern) for pattern in SECRET) and path.suffix not in PUBLIC:
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": f"{path.name} holds secrets.",
    }
    print(json.dumps(answer))
