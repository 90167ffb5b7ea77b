import subprocess
import sys

message = "Codex has finished."
if sys.platform == "darwin":
    # The message is an argument, so it is never read as AppleScript.
    script = "on run argv\ndisplay notification (item 1 of argv)\nend run"
    command = ["osascript", "-e", script, "--", message]
else:
    command = ["notify-send", "--", "Coding agent", message]
subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
