import json
import os
import sys
from fnmatch import fnmatch
from pathlib import Path

PROTECTED = [".env", ".env.*", "*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "go.sum"]
PROTECTED += ["migrations/*", "db/migrate/*", "alembic/versions/*"]
EXAMPLES = (".example", ".sample")
PROJECT = Path(__file__).resolve().parents[2]

call = json.load(sys.stdin)
path = Path(call["cwd"], call["toolArgs"]["path"]).resolve()
inside = "/" + os.path.relpath(path, PROJECT)
if any(fnmatch(inside, f"*/{each}") for each in PROTECTED) and path.suffix not in EXAMPLES:
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": f"{path.name} is protected.",
    }
    print(json.dumps(answer))
