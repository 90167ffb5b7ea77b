import json
import re
import sys

# [^;&|\n] stays inside one command of the line.
FORCE_PUSH = r"\bgit\s[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-[a-z]*f|\+)"

command = json.load(sys.stdin)["toolArgs"]["command"]
if re.search(FORCE_PUSH, command):
    # The model gets a reason only from JSON, not from stderr.
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": "Do not force-push. Add a new commit.",
    }
    print(json.dumps(answer))
