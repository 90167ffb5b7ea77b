import json
import re
import sys

# An AWS key id, a GitHub token, a private key.
SECRET = r"AKIA[0-9A-Z]{16}|gh[pousr]_\w{36}|BEGIN [A-Z ]*PRIVATE KEY"

if re.search(SECRET, json.load(sys.stdin)["prompt"]):
    print("The prompt holds a secret. Take it out.", file=sys.stderr)
    sys.exit(2)
