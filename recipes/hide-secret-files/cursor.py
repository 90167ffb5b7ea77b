import json
import sys
from pathlib import Path

SECRET = [".env", ".env.local", "*.pem", ".ssh/*", ".aws/*"]

path = Path(json.load(sys.stdin)["file_path"]).resolve()
answer = {}  # with failClosed, printing nothing would block
if any(path.match(pattern) for pattern in SECRET):
    reason = f"{path.name} holds secrets."
    answer = {"permission": "deny", "user_message": reason}
print(json.dumps(answer))
