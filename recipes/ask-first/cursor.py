import json
import re
import sys

RISKY = r"\b(npm\s+publish|terraform\s+apply|kubectl\s+delete)\b"

command = json.load(sys.stdin)["command"]
answer = {}  # with failClosed, printing nothing would block
if re.search(RISKY, command):
    reason = "This changes production."
    answer = {"permission": "ask", "user_message": reason}
print(json.dumps(answer))
