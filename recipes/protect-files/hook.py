import json
import sys
from pathlib import Path

PROTECTED = [".env", ".env.*", "*.lock", "migrations/*"]

call = json.load(sys.stdin)
path = Path(call["cwd"], call["tool_input"]["file_path"]).resolve()
if any(path.match(pattern) for pattern in PROTECTED):
    print(f"{path.name} is protected.", file=sys.stderr)
    sys.exit(2)
