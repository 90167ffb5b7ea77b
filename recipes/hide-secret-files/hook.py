import json
import sys
from pathlib import Path

SECRET = [".env", ".env.*", "*.pem", "*.key", "*.p12", "id_rsa", "id_ed25519", ".ssh/*", ".aws/*"]
SECRET += ["credentials", "*credentials.json", "service-account*.json", ".netrc", ".pypirc"]
PUBLIC = (".example", ".sample", ".pub")

call = json.load(sys.stdin)
path = Path(call["cwd"], call["tool_input"]["file_path"]).resolve()
if any(path.match(pattern) for pattern in SECRET) and path.suffix not in PUBLIC:
    print(f"{path.name} holds secrets.", file=sys.stderr)
    sys.exit(2)
