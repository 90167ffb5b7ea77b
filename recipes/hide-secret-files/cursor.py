import json
import sys
from pathlib import Path

SECRET = [".env", ".env.*", "*.pem", "*.key", "*.p12", "id_rsa", "id_ed25519", ".ssh/*", ".aws/*"]
SECRET += ["credentials", "*credentials.json", "service-account*.json", ".netrc", ".pypirc"]
PUBLIC = (".example", ".sample", ".pub")

path = Path(json.load(sys.stdin)["file_path"]).resolve()
answer = {}  # with failClosed, printing nothing would block
if any(path.match(pattern) for pattern in SECRET) and path.suffix not in PUBLIC:
    reason = f"{path.name} holds secrets."
    answer = {"permission": "deny", "user_message": reason}
print(json.dumps(answer))
