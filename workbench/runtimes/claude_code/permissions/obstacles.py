"""What keeps a command line from being judged by its commands alone.

From the most to the least severe:

    unreadable   syntax that hides what will run. The user is asked, and no file is looked at.
    unchecked    a program that runs other commands. The user is asked, unless a file is denied.
    not plain    anything but words, `&&`, `||`, `;` and `|`. Only allow rules approve the commands.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import expansions, programs
from workbench.runtimes.claude_code.permissions.programs import words

if TYPE_CHECKING:  # tree-sitter is slow to import
    from tree_sitter import Node

# Unreadable syntax

_UNREADABLE_CONSTRUCTS: frozenset[shell.Construct] = frozenset(
    {
        "a { } group",
        "a function",
        "a case",
        "a process substitution",
        "a brace expansion",
        "a ${...} operation",
        "a $'...' string",
        "an array",
        "an open single quote",
        "an unfinished statement",
        "a syntax error",
    }
)

# These count inside quotes and here-documents too. Most mean something to zsh.
# Case: permissions/some-text-asks-even-in-quotes
_UNREADABLE_TEXT = {
    "a backslash before a space": r"\\[ \t]",
    "a word that is continued on the next line": r"[^\s\\]\\\n",
    "a word that starts with =": r"(^|[\s;&|])=[a-zA-Z_]",
    "the characters ~[": r"~\[",
    "a range such as <1-9>": r"<\d*-\d*>",
}
_UNREADABLE_UNQUOTED_TEXT = {
    "a quote after an opening brace": r"""\{[^{}]*['"]""",
    'a $"..." string': r'\$"',
}

# Case: permissions/known-variable-passes-within-quoted-text
_SHELL_VARIABLES = words("""
    PWD OLDPWD USER LOGNAME SHELL PATH HOSTNAME UID EUID PPID RANDOM SECONDS LINENO TMPDIR
    BASH_VERSION BASHPID SHLVL ? $ ! # 0 -
""")
_LEAST_TEXT = 2  # characters beside an expansion, so that it cannot be a whole path or option
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")


@lru_cache(maxsize=64)
def unreadable(source: str) -> str:
    """The syntax that hides what a line will run. Empty if there is none."""
    for name, pattern in _UNREADABLE_TEXT.items():
        if re.search(pattern, source):
            return name
    masked = shell.mask_quoted(source)
    for name, pattern in _UNREADABLE_UNQUOTED_TEXT.items():
        if re.search(pattern, masked):
            return name
    if constructs := shell.read(source).constructs & _UNREADABLE_CONSTRUCTS:
        return min(constructs)
    if not re.search(r"[$`<>{]", source):
        return ""

    readable_variables = _SHELL_VARIABLES | _variables_set_from_output(source)
    within_text: set[int] = set()
    for node, parent in shell.walk_with_parents(shell.parse_line(source)):
        obstacle = ""
        if node.type == "string" and (parent.type == "variable_assignment" or _has_text(node)):
            within_text.add(node.id)
        elif node.type in _EXPANSIONS:
            obstacle = _in_expansion(node, parent, parent.id in within_text, readable_variables)
        elif node.type == "arithmetic_expansion" and re.search("[a-zA-Z_]", shell.text_of(node)):
            obstacle = "arithmetic on a variable"
        elif node.type == "concatenation" and _is_like_brace_expansion(node):
            obstacle = "braces in a word with `,` or `..`"
        elif node.type == "heredoc_redirect":
            obstacle = _in_here_document(node, parent)
        elif node.type == "file_redirect":
            obstacle = _in_redirect(node)
        if obstacle:
            return obstacle
    return ""


def _variables_set_from_output(source: str) -> set[str]:
    """The variables that `x=$(...)` or `read x` sets."""
    names: set[str] = set()
    for command in shell.read(source).commands:
        if command.argv[:1] == ("read",):
            names.update(command.argv[1:])
        elif not command.words:
            names.update(
                word.text.partition("=")[0] for word in command.assignments if word.dynamic
            )
    return names


def _has_text(string: "Node") -> bool:
    """Whether a double-quoted string has enough text of its own beside its expansions."""
    expanded = [shell.text_of(node).strip() for node in string.children if node.type in _EXPANSIONS]
    own_text = len(shell.text_of(string).strip()) - len('""') - sum(map(len, expanded))
    return own_text >= _LEAST_TEXT


def _is_like_brace_expansion(word: "Node") -> bool:
    """As `@{u}..HEAD` is, although the shell leaves it alone."""
    masked = shell.mask_quoted(shell.text_of(word))
    return "{" in masked and ("," in masked or ".." in masked)


def _in_expansion(node: "Node", parent: "Node", within_text: bool, readable: frozenset[str]) -> str:
    text = shell.text_of(node).strip()
    if node.type == "command_substitution":
        is_value = parent.type in ("variable_assignment", "for_statement")
        if text.startswith("$(cat <<") or not (within_text or is_value):
            return "a command substitution"
        return ""
    if text == "$HOME" or (within_text and text.removeprefix("$") in readable):
        return ""
    return f"the variable {text}"


def _in_here_document(node: "Node", statement: "Node") -> str:
    # Case: permissions/here-document-forms
    for part in node.named_children:
        if part.type == "heredoc_start" and not expansions.is_quoted(part):
            return "a here-document whose delimiter is not in quotes"
        if not part.type.startswith("heredoc_"):
            return "text after the start of a here-document"
    if statement.children[0].type == "list" and statement.child_count > 2:
        return "a redirection and a here-document at the end of a list"
    return ""


def _in_redirect(node: "Node") -> str:
    targets = node.children_by_field_name("destination")
    if len(targets) != 1:
        return "a redirection without exactly one word after it"
    target = shell.word_of(targets[0])
    # Case: permissions/redirect-to-home-meets-path-rules
    if target.dynamic and not target.source.startswith('"$HOME'):
        return "a redirection to a computed file"
    return ""


# Unchecked programs

# Case: permissions/allow-rule-does-not-cover-programs-that-run-others
_RUNS_COMMANDS = words("source . eval exec trap alias watch enable hash fc coproc let")
# Case: permissions/allow-rule-does-not-cover-computed-forms
_UNCHECKED_ARGUMENTS = {
    "awk": r"""\bsystem\s*\(|(?<!\|)\|\s*("|getline\b)|^-f""",
    "declare": r"^-[a-zA-Z]*[aAin]",
    "jq": r"\bsystem\s*\(|^(-[fL]|--(from-file|rawfile|slurpfile|library-path))",
    "find": r"^-(delete|exec|execdir|ok|okdir|fprint0?|fls|fprintf|files0-from)$",
}
_NESTING = ("command_substitution", "if_statement", "for_statement", "while_statement")
_UNCHECKED_TEXT = {
    "a line that starts with # inside quotes": r"\n[ \t]*#",
    "a process's environment file": r"/proc/[^/]*/environ",
}


def unchecked(source: str) -> str:
    """What a readable line does that no wildcard rule approves. Empty if there is nothing."""
    script = shell.read(source)
    if changed := expansions.variables_set(source) & {"PATH", "IFS"}:
        return f"a change of {min(changed)}"
    if script.constructs and _has_nested_pipeline(source):
        return "a pipeline inside a substitution, a loop or an `if`"
    for command in script.commands:
        if command.words and (found := _unchecked_command(command)):
            return found
    return ""


def _has_nested_pipeline(source: str) -> bool:
    """Claude Code cuts a line at each `|`, and cannot read the halves of such a construct."""
    # Case: permissions/nested-pipeline-asks
    construct_end = 0
    for node in shell.walk(shell.parse_line(source)):
        if node.type in _NESTING:
            construct_end = max(construct_end, node.end_byte)
        elif node.type == "pipeline" and node.start_byte < construct_end:
            return True
    return False


def _is_computed(word: shell.Word) -> bool:
    return word.dynamic and "$" in word.text.replace("$HOME", "")


def _unchecked_command(command: shell.Command) -> str:
    program, *arguments = programs.innermost(command.argv)
    if program in _RUNS_COMMANDS:
        return f"`{program}`, which can run other commands"
    # Case: permissions/allow-rule-stops-at-unusual-wrapper-options
    if program in ("time", "nice") and arguments:
        return f"an unusual option of `{program}`"
    if program == "export" and any(_is_computed(word) for word in command.words):
        return "an exported value that is computed"
    if program == "find" and any(word.is_glob for word in command.words):
        return "a wildcard outside quotes, which could become an option of `find`"
    if program == "xargs" and programs.wrapped_command((program, *arguments))[:1] == ("find",):
        return "`xargs find`, whose input could become an option of `find`"
    pattern = _UNCHECKED_ARGUMENTS.get(program)
    if pattern and any(re.search(pattern, argument) for argument in arguments):
        return f"a form of `{program}` that can run commands or change files"
    for name, pattern in _UNCHECKED_TEXT.items():
        if any(re.search(pattern, argument) for argument in arguments):
            return name
    return ""


# Plain lines. The patterns are for a line whose quoted text is masked.
# Case: permissions/read-only-commands-need-a-plain-line

_WORD = r"""(?![~#])(?:(?!==|[:=]~)[A-Za-z0-9_./:=,@%+^~*?#'"\\-])++"""
_REDIRECT = rf"\d?>&\d|\d?(?:>>|>|<)[ \t]*{_WORD}"
_NOT_A_PROGRAM = r"\w+=|(?:if|for|while|until|time|export|declare|local|readonly|unset)\b(?![.-])"
_COMMAND = rf"(?!{_NOT_A_PROGRAM}){_WORD}(?:[ \t]+(?:{_REDIRECT}|{_WORD}))*+"
_PLAIN_LINE = rf"[ \t]*{_COMMAND}(?:[ \t]*(?:&&|\|\||[;|])[ \t]*{_COMMAND})*+[ \t]*"


@lru_cache(maxsize=16)  # one call asks several times
def is_plain(source: str) -> bool:
    """Whether the line is simple enough for a command to be approved without an allow rule."""
    script = shell.read(source)
    if script.constructs or script.variables or "\\\n" in source:
        return False
    return re.fullmatch(_PLAIN_LINE, shell.mask_quoted(source)) is not None
