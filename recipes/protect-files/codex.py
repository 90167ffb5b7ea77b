import json
import os
import re
import sys
from fnmatch import fnmatch
from pathlib import Path

PROTECTED = [".env", ".env.*", "*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "go.sum"]
PROTECTED += ["migrations/*", "db/migrate/*", "alembic/versions/*"]
EXAMPLES = (".example", ".sample")
PROJECT = Path(__file__).resolve().parents[2]
# Codex sends no file_path, but a patch that can name many files.
HEADER = r"(?m)^\s*\*\*\* (?:\w+ File|Move to): (.+)$"

call = json.load(sys.stdin)
for name in re.findall(HEADER, call["tool_input"]["command"]):
    path = Path(call["cwd"], name.strip()).resolve()
    inside = "/" + os.path.relpath(path, PROJECT)
    if any(fnmatch(inside, f"*/{each}") for each in PROTECTED) and path.suffix not in EXAMPLES:
        print(f"{path.name} is protected.", file=sys.stderr)
        sys.exit(2)
