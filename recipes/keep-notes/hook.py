import json
import sys
from pathlib import Path

NOTES = Path(__file__).resolve().parents[1] / "last-reply.md"

event = json.load(sys.stdin)
if event["hook_event_name"] != "SessionStart":
    # Gemini CLI has its own name for the reply.
    reply = event.get("last_assistant_message") or event.get("prompt_response")
    if reply:
        NOTES.write_text(reply[-2000:], "utf-8")
elif NOTES.exists():
    notes = NOTES.read_text("utf-8")
    answer = {
        "hookEventName": "SessionStart",
        "additionalContext": f"Your last reply was:\n{notes}",
    }
    print(json.dumps({"hookSpecificOutput": answer}))
