import json
import re
import sys

# [^;&|\n] stays inside one command of the line.
FORCE_PUSH = r"\bgit\s[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-[a-z]*f|\+)"

command = json.load(sys.stdin)["command"]
answer = {}  # with failClosed, printing nothing would block
if re.search(FORCE_PUSH, command):
    reason = "Do not force-push. Add a new commit."
    answer = {"permission": "deny", "user_message": reason}
print(json.dumps(answer))
