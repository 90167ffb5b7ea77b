"""One module for each real runtime. They run inside the sandbox, and nowhere else.

A driver's `run(script)` starts the runtime, serves it a scripted model on loopback, plays the user,
and notes in the script what became of each tool call. `script` has what they share.

They start anew for every call, and importing `workbench` would add half to its cost. So the sandbox
mounts this folder as the top-level package `drivers`, and it imports only itself and the standard
library.
"""
