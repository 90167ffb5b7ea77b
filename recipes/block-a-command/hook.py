import json
import re
import sys

# [^;&|\n] stays inside one command of the line.
FORCE_PUSH = r"\bgit\s[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-[a-z]*f|\+)"

command = json.load(sys.stdin)["tool_input"]["command"]
if re.search(FORCE_PUSH, command):
    print("Do not force-push. Add a new commit.", file=sys.stderr)
    sys.exit(2)  # 2 blocks; 1 would not
