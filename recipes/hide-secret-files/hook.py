import json
import sys
from pathlib import Path

SECRET = [".env", ".env.local", "*.pem", ".ssh/*", ".aws/*"]

call = json.load(sys.stdin)
path = Path(call["cwd"], call["tool_input"]["file_path"]).resolve()
if any(path.match(pattern) for pattern in SECRET):
    print(f"{path.name} holds secrets.", file=sys.stderr)
    sys.exit(2)
