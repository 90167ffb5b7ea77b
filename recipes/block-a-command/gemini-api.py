import json
import re
import sys

# [^;&|\n] stays inside one command of the line.
FORCE_PUSH = r"\bgit\s[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-[a-z]*f|\+)"

code = json.load(sys.stdin)["tool_call"]["args"]["code"]
answer = {"decision": "allow"}
if re.search(FORCE_PUSH, code):
    # Only this JSON blocks. No exit code does.
    reason = "Do not force-push. Add a new commit."
    answer = {"decision": "deny", "reason": reason}
print(json.dumps(answer))
