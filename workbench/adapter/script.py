"""Runs a hook that was written for another agent runtime: `adapter.py TABLE.json`.

It gives the hook the payload that it expects, reads its result as the old runtime would, and says
the same in the new runtime's words. All that it knows of the two is in the table, where `<name>`
stands for a value.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

SCRIPTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
WEAKEST_FIRST = ("pass", "allow", "notice", "context", "halt", "rewrite", "ask", "block")
LOOKED_THROUGH = (
    r"\w+=.*|!|if|then|elif|else|while|until|do|timeout|nice|nohup|time|command|env|xargs"
)
LONGEST_VARIABLE = 32768  # bytes; a longer one could keep the hook from starting


def is_slot(form: Any) -> bool:
    return isinstance(form, str) and re.fullmatch(r"<\w+>", form) is not None


def fits(form: Any, value: Any) -> bool:
    """Whether a value has all that a form spells out."""
    if isinstance(form, dict):
        given = value if isinstance(value, dict) else {}
        return all(fits(part, given.get(key)) for key, part in form.items())
    return is_slot(form) or (type(form), form) == (type(value), value)


def pick(form: Any, value: Any) -> Json:
    """What a value has in a form's slots."""
    found: Json = {}
    if isinstance(form, dict) and isinstance(value, dict):
        for key, part in form.items():
            found.update(pick(part, value.get(key)))
    elif is_slot(form) and value is not None:
        found[form] = value
    return found


def fill(form: Any, values: Json) -> Any:
    if isinstance(form, dict):
        return {key: fill(part, values) for key, part in form.items()}
    if isinstance(form, list):
        return [fill(part, values) for part in form]
    if is_slot(form):
        return values.get(form, "")
    if isinstance(form, str):
        return re.sub(r"<\w+>", lambda slot: str(values.get(slot[0], slot[0])), form)
    return form


def merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return {**first, **{key: merged(first.get(key), value) for key, value in second.items()}}
    return second


# The way in


def takes(route: Json, event: Json) -> bool:
    """A further shell tool may have calls with no command, and those are not its route's."""
    lacks_command = route["action"] == "shell" and "<command>" not in pick(route["gets"], event)
    return fits(route["gets"], event) and not lacks_command


def calls(table: Json, event: Json) -> Iterator[tuple[Json, Json]]:
    """Each route that the event takes, with its values. A patch is one call for each file."""
    fitting = [route for route in table["routes"] if takes(route, event)]
    if not fitting:
        raise ValueError("the payload is about no tool that it knows")
    # A named action comes before "other", and then the route that explains most of the payload.
    route = max(
        fitting, key=lambda route: (route["action"] != "other", len(pick(route["gets"], event)))
    )
    values = pick(route["gets"], event)
    if route["action"] == "editor":
        values["<patch>"] = as_patch(values.pop("<input>", None))
    if missing := [slot for slot in route["needs"] if not isinstance(values.get(slot), str)]:
        raise ValueError(f"the payload has no {missing[0]}")
    for slot, words in table["vocabulary"].items():
        values[slot] = words.get(str(values.get(slot)), words.get("*", values.get(slot)))
    if "<patch>" not in values:
        yield route, values
    for action, change in changes(values.get("<patch>", "")):
        for other in table["routes"]:
            if other["action"] == action:
                yield other, {**values, **change}


def as_patch(given: Any) -> str:
    """What a tool with an unknown input changes: by the patch in it, or by its path and texts."""
    found = list(texts_in(given))
    if patches := [text for _, text in found if text.lstrip().startswith("*** Begin Patch")]:
        return "\n".join(patches)
    paths = dict.fromkeys(text for key, text in found if key.lower().endswith("path"))
    if not paths:
        raise ValueError("the tool's input names no file")
    body = ""
    for key, text in found:
        if re.match("old|new|.*text", key):
            body += signed("-" if key.startswith("old") else "+", text)
    verb = "Add" if ("command", "create") in found else "Update"
    return "".join(f"*** {verb} File: {path}\n{body}" for path in paths)


def signed(sign: str, text: str) -> str:
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from texts_in(part, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, key)


def changes(patch: str) -> Iterator[tuple[str, Json]]:
    parts = re.split(r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)", patch)
    if patch and len(parts) == 1:
        raise ValueError("the patch names no file")
    for at in range(1, len(parts), 3):
        verb, path, body = parts[at : at + 3]
        old, new = ("\n".join(re.findall(rf"(?m)^[ {sign}](.*)", body)) for sign in "-+")
        change = {
            "<path>": path.strip(),
            "<old>": old,
            "<new>": new,
            "<content>": new + "\n",
            "<patched>": True,
        }
        yield "write" if verb == "Add File" else "edit", change


def completed(table: Json, action: str, values: Json) -> Json:
    """Add what follows from the values, and the project, where the runtime does not name it."""
    above = os.getcwd()
    if SCRIPTS.endswith(f"/{table['folder']}"):
        above = SCRIPTS.removesuffix(f"/{table['folder']}")
    project = values.get("<project>") or os.environ.get("HOOK_PROJECT") or above
    text = values.get("<content>", values.get("<new>", ""))
    cwd = values.get("<cwd>") or os.getcwd()
    values = {"<content>": text, "<new>": text, **values, "<project>": project, "<cwd>": cwd}
    if "<path>" in values:
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(values["<path>"])))
        file = path.removeprefix(f"{project}/")
        head = f"Add File: {file}" if action == "write" else f"Update File: {file}\n@@"
        body = signed("-", values.get("<old>", "")) + signed("+", values["<new>"])
        values["<path>"] = path
        values["<file>"] = file
        values["<patch>"] = f"*** Begin Patch\n*** {head}\n{body}*** End Patch\n"
    return values


def wanted(only: Json, values: Json) -> bool:
    """Whether an old filter selects the call. One with a `doubt` tests each simple command."""
    text = str(values.get(only["value"], ""))
    if "doubt" not in only:
        return re.search(only["pattern"], text) is not None
    try:
        texts = list(simple_commands(text))
    except ValueError:
        return True
    unquoted = re.sub(r"""("[^"]*")|'[^']*'""", r"\1", text)
    if re.search(only["doubt"], unquoted):
        return True
    return any(re.search(only["pattern"], each) for each in texts)


def simple_commands(line: str) -> Iterator[str]:
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars="();<>|&`\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    for token in lexer:
        if re.fullmatch(r"&?[<>]+[&|]?", token):
            words = words[:-1] if words and words[-1].isdigit() else words
            lexer.get_token()
        elif re.fullmatch(r"[();|&`\n]+", token):
            yield from spellings(words)
            words = []
        else:
            words.append(token)
    yield from spellings(words)


def spellings(words: list[str]) -> list[str]:
    wrapped = words and re.fullmatch(LOOKED_THROUGH, words[0])
    return [" ".join(words[at:]) for at in range(len(words) if wrapped else 1)]


# The hook


def run(table: Json, gives: Json, values: Json) -> tuple[int | None, str, str]:
    """The hook's exit code, None after a timeout, and its two streams."""
    stdin = json.dumps(fill(gives["stdin"], values), separators=(",", ":"), ensure_ascii=False)
    env = dict(os.environ)
    for name, value in fill(gives["env"], {**values, "<stdin>": stdin}).items():
        if len(str(value).encode(errors="replace")) <= LONGEST_VARIABLE:
            env[name] = str(value)
    env.update(HOOK_SCRIPTS=SCRIPTS, HOOK_PROJECT=values["<project>"])
    pipe, limit, cwd = subprocess.PIPE, table["timeout"], fill(table["cwd"], values)
    hook = subprocess.Popen(table["run"], stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env)
    try:
        stdout, stderr = hook.communicate(f"{stdin}\n".encode(errors="replace"), limit)
    except subprocess.TimeoutExpired:
        hook.kill()
        return None, "", f"It gave no answer in {limit:g} seconds."
    return (
        hook.returncode,
        stdout.decode("utf-8-sig", "replace").strip(),
        stderr.decode(errors="replace").strip(),
    )


def meaning(reads: Json, code: int | None, stdout: str, stderr: str) -> Json:
    """What the old runtime would make of a result: each intent, with its text or its new input."""
    ending = "timeout" if code is None else f"exit {code if 0 <= code <= 2 else 3}"
    printed = stdout or (stderr if reads["json_on_stderr"] else "")
    try:
        output = json.loads(printed)
    except ValueError:
        output = None
    said: Json = {}
    if isinstance(output, dict) and ending in reads["json_after"]:
        for form in reads["forms"]:
            found = pick(form["prints"], output)
            required = pick(form["when"], form["when"])
            if fits(form["when"], output) and all(found.get(slot) for slot in required):
                given = found.get("<input>") or found.get("<text>")
                said[form["means"]] = given or said.get(form["means"]) or ""
    if isinstance(output, dict):
        kind = "json"
    elif stdout.startswith("{"):
        kind = "broken json"
    else:
        kind = "text" if stdout else ""
    intent = reads["results"].get(", ".join(filter(None, [ending, kind, stderr and "stderr"])))
    if intent and not (said and code == 0):
        said[intent] = said.get(intent) or (stderr if code else stdout) or stdout or stderr
    if "block" in said and not said["block"]:
        said["block"] = stderr
    return said


# The way out


def rewriting(table: Json, route: Json, event: Json, values: Json, asked: Any) -> Json:
    """The call's own input with the hook's changes, or else a block that asks for them."""
    changed = pick(route["their_input"], asked)
    if all(values.get(slot) == value for slot, value in changed.items()):
        return {}
    if "rewrite" not in table["says"] or "<patch>" in changed or values.get("<patched>"):
        return {"block": f"A hook wants this call changed. Make it again with: {json.dumps(asked)}"}
    own = event["stdin"]
    for key in table["input_at"]:
        own = own[key]
    if changed.get("<input>"):
        return {"rewrite": changed["<input>"]}
    return {"rewrite": merged(own, fill(route["our_input"], {**values, **changed}))}


def reply(table: Json, said: Json) -> int:
    """Print what was said in the new runtime's words, and return the exit code for it."""
    output, code = None, 0
    for intent in ["block"] if "block" in said else WEAKEST_FIRST:
        if intent in said and (form := table["says"].get(intent)):
            text = str(said[intent] or f"The hook {table['hook']} says: {intent}.")
            filled = fill(form, {"<text>": text, "<input>": said[intent]})
            if filled["exit_code"]:
                sys.stderr.write(filled["stderr"] and f"{filled['stderr']}\n")
                output, code = filled["stdout"], filled["exit_code"]
                break
            output = merged(output, filled["stdout"])
    if output:
        print(json.dumps(output) if isinstance(output, dict) else output)
    return code


def main(name: str) -> int:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        table = json.load(file)
    event = {"stdin": json.loads(sys.stdin.buffer.read()), "env": dict(os.environ)}
    said: Json = {"pass": ""}
    for route, given in calls(table, event):
        values = completed(table, route["action"], given)
        if not all(wanted(only, values) for only in table["only"]):
            continue
        code, stdout, stderr = run(table, route["gives"], values)
        answer = meaning(table["reads"], code, stdout, stderr)
        if code != 0 and not answer:
            print(f"{table['hook']} failed, which objects to nothing: {stderr}", file=sys.stderr)
        if route["action"] == "shell":  # the hook's approval was meant for another tool
            answer.pop("allow", None)
        if (asked := answer.pop("rewrite", None)) and "block" not in answer:
            answer.update(rewriting(table, route, event, values, asked))
        if "context" in answer and "context" in said:
            answer["context"] = f"{said['context']}\n{answer['context']}"
        said.update(answer)
    return reply(table, said)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1]))
    except Exception as error:
        sys.exit(f"The adapter could not run its hook ({type(error).__name__}: {error}).")
