import json
import re
import sys

RISKY = r"\b(npm\s+publish|terraform\s+apply|kubectl\s+delete)\b"

command = json.load(sys.stdin)["tool_input"]["command"]
if re.search(RISKY, command):
    answer = {"decision": "ask", "reason": "This changes production."}
    print(json.dumps(answer))
