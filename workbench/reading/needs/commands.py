"""Finds the paths in shell code, and in JSON that holds commands, such as a handler."""

import re
import shlex
from typing import Any

from workbench.formats import shell
from workbench.reading.facts import UNKNOWN, Language
from workbench.reading.languages import INTERPRETERS, language_of_program
from workbench.reading.needs.programs import read_program
from workbench.reading.needs.references import HERE, MESSAGE, References, Use

_COMMAND_KEYS = ("command", "bash", "powershell", "run", "cmd", "script", "main")
_RUNS_A_MODULE = r"""(?:python[\d.]*|executable|\brun)\b[^\n;|&]{0,80}?["'\s]-m["',\s]+([\w.]+)"""
_READS_NO_FILE = "echo printf [ [[ test cd pushd dirname basename readlink realpath export local"
_WRITES_FILES = "mkdir touch tee rm"
_RUN_A_FILE = ("awk", "gawk", "make")
_FUNCTION = r"(?m)^[ \t]*(?:function +)?([\w:-]+) *(?:\(\)|\{)"
_HERE_DOCUMENT = r"""\b(python[\d.]*|node)\b.{0,200}?<<-? *['"]?(\w+).*\n([\s\S]*?)\n\t*\2\b"""


def read_code(found: References, text: str, language: Language | None) -> None:
    """Add what some code names."""
    if language in ("sh", "bash"):
        _read_shell(found, text)
    else:
        read_program(found, text, is_javascript=language == "node")
    if language is None:  # its imports are not read, and may lead out of the script's folder
        for path in re.findall(r"(?<![\w.])\.\./[\w./-]*\w", text):
            found.add(f"{HERE}/../{path}*", "reads")
    for module in re.findall(_RUNS_A_MODULE, text):
        found.modules.append(f"{module}.__main__")
        found.search_working_folder()
    for prefix in re.findall(r"""(?:import_module|__import__)\(f?["']([\w.]+)""", text):
        found.modules.append(f"{prefix}*")
    for name in sorted(found.given.keys() & set(re.findall(r"\w+", text))):
        found.add(found.given[name], "names")
    if "dotenv" in text:
        found.add(".env", "reads")


def read_json(found: References, value: Any, key: str = "") -> None:
    """Add what a handler, or a script's own settings, name."""
    if isinstance(value, dict):
        if isinstance(value.get("args"), list):
            value = value | {"command": [value.get("command", ""), *value["args"]], "args": []}
        for name, member in value.items():
            read_json(found, member, name)
    elif isinstance(value, list) and key in _COMMAND_KEYS:
        read_code(found, shlex.join(map(str, value)), "bash")
    elif isinstance(value, list):
        for item in value:
            read_json(found, item, key)
    elif isinstance(value, str) and key in _COMMAND_KEYS:
        read_code(found, value, "bash")
    elif isinstance(value, str) and key == "provider":  # FILE:Class
        found.add(value.rpartition(":")[0], "runs")
    elif isinstance(value, str):
        _add_value(found, key, found.filled(value))


def _read_shell(found: References, text: str) -> None:
    # As a command of its own, the `cd` of `$(cd ... && pwd)` would seem to enter the folder.
    script = shell.read(re.sub(r"(?<=\$\()\s*(?:CDPATH=\S* )?cd\b", "realpath", text))
    found.computed |= bool(script.constructs & {"a syntax error", "an open single quote"})
    functions = re.findall(_FUNCTION, text)
    for command in script.commands:
        _read_assignments(found, command)
        _read_command(found, command, functions)
    # After a `cd`, a file whose name is computed may be any in that folder.
    for command in script.commands:
        if command.argv[:1] in (("cd",), ("pushd",)):
            use: Use = "reads" if found.opens_files else "names"
            found.add_folder(found.filled(command.argv[-1]), use)
    for interpreter, _, code in re.findall(_HERE_DOCUMENT, text):
        _read_inline(found, code, language_of_program(interpreter))
    # What is left stands in a `for`, a `case`, an array or a here-document.
    for line in re.sub(r"(?m)^[ \t]*#.*", "", text).splitlines():
        use = "quotes" if re.search(MESSAGE, line) else "names"
        found.add_words(re.sub("[\"']", "", found.filled(line)), use)


def _read_assignments(found: References, command: shell.Command) -> None:
    for text in (*[word.text for word in command.assignments], *command.argv):
        if assignment := re.fullmatch(r"(?s)(\w+)=(.*)", text):
            name, value = assignment[1], found.filled(assignment[2])
            found.values[name] = value
            _add_value(found, name, value)


def _add_value(found: References, name: str, value: str) -> None:
    """The value of a variable or of a field."""
    if name not in ("cwd", "PATH", "PYTHONPATH", "NODE_PATH"):
        found.add_words(value, "names")
        return
    found.edits_search_path |= name == "PYTHONPATH"
    for folder in value.split(":"):
        found.add_folder("." if folder == UNKNOWN else folder, "names")


def _read_command(found: References, command: shell.Command, functions: list[str]) -> None:
    for redirect in command.redirects:
        target = found.filled(redirect.target.text)
        found.add(target, "writes" if redirect.writes else "reads")
        found.opens_files |= UNKNOWN in target and not redirect.writes

    words = [found.filled(word) for word in command.argv]
    if not words or words[0] in _READS_NO_FILE.split():
        return
    # git's arguments are the project's files, and a function's may be anything.
    argument: Use = "names" if words[0] in ("git", *functions) else "reads"
    if words[0] in _WRITES_FILES.split():
        argument = "writes"
    takes_file = any(re.match(r"-\w*f|--file", word) for word in words)
    has_pattern = words[0].endswith("grep") and not takes_file
    use: Use = "runs"
    language: Language | None = None
    for index, word in enumerate(words):
        if language and re.fullmatch(INTERPRETERS[language].code_flag, words[index - 1]):
            _read_inline(found, command.argv[index], language)
            language, use = None, argument
        elif language == "python" and words[index - 1] == "-m":  # a module, not a path
            language, use = None, argument
        elif index and words[index - 1] == "-f" and words[0] in _RUN_A_FILE:
            found.add(word, "runs")
        elif word.startswith("-"):
            found.add(word.partition("=")[2], argument)
            use = argument if word == "-" else use  # the code comes from stdin
        elif has_pattern and index:
            has_pattern = False
        else:
            found.add(word, use)
            is_unknown = not word.strip(f"{UNKNOWN}/")
            found.computed |= is_unknown and use == "runs"
            found.opens_files |= is_unknown and use == "reads"
            language = language_of_program(word)
            runs_next = language or (index == 0 and word in (".", "source", "exec"))
            use = "runs" if runs_next else argument


def _read_inline(found: References, code: str, language: Language | None) -> None:
    read_code(found, code, language)
    if language == "python":
        found.search_working_folder()
