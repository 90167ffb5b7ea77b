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
path = Path(call["cwd"], call["tool_input"]["file_path"]).resolve()
inside = "/" + os.path.relpath(path, PROJECT)
if any(fnmatch(inside, f"*/{each}") for each in PROTECTED) and path.suffix not in EXAMPLES:
    print(f"{path.name} is protected.", file=sys.stderr)
    sys.exit(2)
