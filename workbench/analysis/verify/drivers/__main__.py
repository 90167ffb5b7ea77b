"""The first process in the sandbox: reads a job on stdin, and prints what the runtime did."""

import json
import sys

from .script import play

print(json.dumps(play(json.load(sys.stdin))))
