import json
import sys

BETTER = {"npm install": "npm ci --ignore-scripts"}

arguments = json.load(sys.stdin)["toolArgs"]
if better := BETTER.get(arguments["command"].strip()):
    # The new input replaces the old, so keep the other arguments.
    print(json.dumps({"modifiedArgs": {**arguments, "command": better}}))
