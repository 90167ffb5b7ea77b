import json
import subprocess

TESTS = "make test"

# Cursor ends the loop by itself, after five follow-ups.
tests = subprocess.run(TESTS, shell=True, capture_output=True)
answer = {}
if tests.returncode != 0:
    output = (tests.stdout + tests.stderr).decode(errors="replace")
    reason = f"The tests fail. Fix them.\n{output[-2000:]}"
    answer = {"followup_message": reason}
print(json.dumps(answer))
