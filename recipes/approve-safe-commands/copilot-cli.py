import json
import sys

# Whole commands. A prefix would approve "npm test && anything" too.
SAFE = {"npm test", "npm run lint", "make test"}

command = json.load(sys.stdin)["toolInput"]["command"]
if command.strip() in SAFE:
    print(json.dumps({"behavior": "allow"}))
