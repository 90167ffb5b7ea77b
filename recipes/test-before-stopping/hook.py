import json
import subprocess
import sys
from pathlib import Path

TESTS = "make test"
TRIES = 3
PROJECT = Path(__file__).resolve().parents[2]
COUNT = Path(__file__).resolve().parents[1] / "test-tries.txt"

# stop_hook_active says only that the agent was sent back, and not how often.
sent_back = json.load(sys.stdin)["stop_hook_active"]
tries = int(COUNT.read_text()) if COUNT.exists() else 0
if sent_back and not tries:
    tries = TRIES  # the count is lost, and the loop must still end

tests = subprocess.run(TESTS, shell=True, cwd=PROJECT, capture_output=True)
if tests.returncode != 0 and tries < TRIES:
    COUNT.write_text(str(tries + 1))
    output = (tests.stdout + tests.stderr).decode(errors="replace")
    reason = f"The tests fail. Fix them.\n{output[-2000:]}"
    print(json.dumps({"decision": "block", "reason": reason}))
else:
    COUNT.unlink(missing_ok=True)
