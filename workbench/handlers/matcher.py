"""Searches with a pattern that may backtrack without end, in a process that can be killed."""

import json
import subprocess
import sys

from workbench.errors import WorkbenchError
from workbench.limits import MATCH_SECONDS

# The limit counts processor time, so a busy machine refuses nothing; its signal ends the process.
_SEARCH = """
import json, resource, signal, sys
pattern, subject, seconds, sys.path[:] = json.load(sys.stdin)
import regress
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] < 0:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
signal.setitimer(signal.ITIMER_PROF, seconds)
print(regress.Regex(pattern).find(subject) is not None)
"""


def search_apart(pattern: str, subject: str, shown: str) -> bool:
    """Whether a valid JavaScript pattern matches. `shown` is the pattern as the user wrote it."""
    question = json.dumps([pattern, subject, MATCH_SECONDS, sys.path], default=str)
    argv = [sys.executable, "-I", "-S", "-c", _SEARCH]
    search = subprocess.run(argv, input=question, capture_output=True, text=True)
    if search.returncode:
        raise WorkbenchError(
            f"The pattern {shown[:200]!r} backtracks for more than the limit of {MATCH_SECONDS:g} s on "
            f"{subject[:80]!r}, and would stall the agent too. Avoid a repetition inside a repetition."
        )
    return search.stdout.strip() == "True"
