import json
import re
import sys
from pathlib import Path

PROTECTED = [".env", ".env.*", "*.lock", "migrations/*"]
# Codex sends no file_path, but a patch that can name many files.
HEADER = r"(?m)^\s*\*\*\* (?:\w+ File|Move to): (.+)$"

call = json.load(sys.stdin)
for name in re.findall(HEADER, call["tool_input"]["command"]):
    path = Path(call["cwd"], name.strip()).resolve()
    if any(path.match(pattern) for pattern in PROTECTED):
        print(f"{path.name} is protected.", file=sys.stderr)
        sys.exit(2)
