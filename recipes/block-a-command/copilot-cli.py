import json
import re
import sys

FORCE_PUSH = r"\bgit\s.*\bpush\b.*\s(--force|-[a-z]*f|\+)"

command = json.load(sys.stdin)["toolArgs"]["command"]
if re.search(FORCE_PUSH, command):
    # The model gets a reason only from JSON, not from stderr.
    answer = {
        "permissionDecision": "deny",
        "permissionDecisionReason": "Do not force-push. Add a new commit.",
    }
    print(json.dumps(answer))
