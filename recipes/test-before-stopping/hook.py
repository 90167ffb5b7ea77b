import json
import subprocess
import sys
from pathlib import Path

TESTS = "make test"
PROJECT = Path(__file__).resolve().parents[2]

# True if a hook has sent the agent back already. This ends the loop.
if json.load(sys.stdin)["stop_hook_active"]:
    sys.exit(0)

tests = subprocess.run(TESTS, shell=True, cwd=PROJECT, capture_output=True)
if tests.returncode != 0:
    output = (tests.stdout + tests.stderr).decode(errors="replace")
    reason = f"The tests fail. Fix them.\n{output[-2000:]}"
    print(json.dumps({"decision": "block", "reason": reason}))
