import json
import re
import sys

# The arguments of each rm, up to the end of its command. `git rm` is another program.
RM = r"(?<![\w.-])(?<!git )rm(\s[^;&|\n]*)"
RECURSIVE = r"\s(-[a-zA-Z]*[rR]|--recursive)"
FORCE = r"\s(-[a-zA-Z]*f|--force)"

command = json.load(sys.stdin)["toolArgs"]["command"]
for arguments in re.findall(RM, command):
    if re.search(RECURSIVE, arguments) and re.search(FORCE, arguments):
        answer = {
            "permissionDecision": "deny",
            "permissionDecisionReason": "Do not use rm -rf. Name the files to remove.",
        }
        print(json.dumps(answer))
        break
