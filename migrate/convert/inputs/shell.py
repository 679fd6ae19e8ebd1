"""The commands in pasted shell code, with the words that a shell would pass them. Nothing is run.

The bash grammar says where commands and words begin and end. It reads a copy of the text in which whatever is not quite
shell, or is known to mislead it, is replaced by as many harmless characters. Values come from the text itself.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ast_grep_py import SgNode

from migrate.command.paths import join_path
from migrate.model.source import Source
from migrate.rules.entry.whitespace import TYPOGRAPHIC_DASH, with_hyphens
from migrate.syntax.trees import parts, recovered_tree, span_of

COMPUTED = "\0"  # Stands in a word for text that only a running shell could know.
_BREAK = "\1"  # Where the value of an unquoted variable is split into words.
_QUOTED = "\2"  # Marks quotes, which make a word even if they are empty.
_LONGEST_VALUE = 65536
_SEQUENCES = ("program", "list", "pipeline", "redirected_statement", "compound_statement", "negated_command")

# A line continuation of a POSIX shell, PowerShell or cmd, with any spaces that were copied after it.
_CONTINUATION = r"(?:\\\n| [\\`^][ \t]*+\n)++"
_SINGLE = r"'[^']*+'"
_DOUBLE = r'"(?:\\.|[^"\\])*+"'
_CURLY = r"""[\u201c-\u201e][^\u201c-\u201e"\n]*+[\u201c-\u201e"]|\u2018[^\u2018\u2019']*+[\u2019']"""
_PLACEHOLDER = r"<(?![\s(&])[^<>\n]++(?<![\s&])(?<! \d)>"
_VARIABLE = r"\$(?:env:)?(?P<name>[A-Za-z_][A-Za-z0-9_]*+)|\$\{(?P<braced>[^{}]*+)\}"
_PROMPT = r"(?:\([\w.-]++\) )?(?:[$%>\u276f]|\u279c(?: ++[~/]\S*+)?|\[?[\w.-]++@[^\n$%#]*+[$%#])(?= )"
_WINDOWS_PROMPT = r"(?:PS ?)?[A-Z]:\\[^\n>]*+>|PS[^\n>]*+>"
_LEAD_IN = r"(?:[-*]|\d++[.)]|[A-Z][\w ,'-]*+:)(?= )"  # A list's marker, or `Run:`.
_SENTENCE = r"(?:[A-Z](?!\w*+(?:\+?=|\n|\Z))|[^\x00-\x7f]|[<\[*|]|!\[)[^\n]*+"
_CALL = r"& ++"  # PowerShell's operator that runs the next word.
_MARKDOWN_LINK = r"\[[^][\n]++\]\([a-z]++:[^\s()]++\)"
_PIECE = re.compile(
    rf"(?P<blank>(?:\A|\n)[ \t]*+(?:(?:{_PROMPT}|{_WINDOWS_PROMPT}|{_LEAD_IN}) *+)*+(?:{_CALL}|{_SENTENCE})?"
    rf"(?<=[^\n])|(?<=; ){_CALL}|(?<![^\s;&|(])#[^\n]*+)|(?P<continuation>{_CONTINUATION})|{_SINGLE}|{_DOUBLE}"
    rf"|(?P<word>\\.#?|{_CURLY}|{_MARKDOWN_LINK}|{_PLACEHOLDER}|{_VARIABLE}|\$(?![('])|(?<!\S)=[=~]"
    rf"|(?<=\S)[][{{}}#]|[][{{}}](?=[^\s;&|)]))",
    re.DOTALL,
)
# The grammar would take several assignments for the start of the next line's command.
_ASSIGNMENTS_LINE = re.compile(r"(?m)^( *+\w++=(?=.* \w++=)[^\n<]*(?<![\s;&|(]) *+)\n")
_POWERSHELL_ASSIGNMENT = re.compile(r"\$(?P<env>env:)?(?P<name>\w++) *+(?=[+-]?=)(?:= *+)?(?P<value>.*)", re.DOTALL)
_EXPANSION = rf"{_VARIABLE}|(?P<computed>\$[(\d@*#?$!{{\[-]|`|(?i:%cd%(?![0-9a-f]{{2}})|%~dp0))"
_IN_DOUBLE_QUOTES = re.compile(rf'\\\n|\\(?P<escaped>[$`"\\])|{_EXPANSION}')
_IN_WORD = re.compile(
    rf"{_CONTINUATION}|(?P<quoted>{_SINGLE}|{_DOUBLE}|{_CURLY})|(?P<kept>{_PLACEHOLDER}|\\[\w.])|\\(?P<escaped>.)"
    rf"|{_EXPANSION}|(?P<unread>\$['\"]|[<>]\(|\{{[^{{}}]*(?:,|\.\.)[^{{}}]*+\}})|(?P<star>\*)",
    re.DOTALL,
)
_QUOTATION = re.compile(rf"\\.|{_SINGLE}|{_DOUBLE}|{_CURLY}|(?!<[-!=]){_PLACEHOLDER}", re.DOTALL)
# How a remark begins where it is not shell: another language's comment, a bracket, an arrow, an emoji or a dash.
_REMARK = re.compile(
    r"(?<=\s)(?://(?=\w*+(?:\s|\Z))|/\*(?= \w)|<!--|(?:<[-=]++|[-=]++>|::|REM)(?=\s)|\(|-(?= [A-Za-z]++ [A-Za-z])"
    r"|[\u2022\u2190-\u2211\u2213-\u2bff\uff03\uff08\U0001f000-\U0001faff])"
)
# These three judge whether the line below a command continues it. `_OWN_LINE` never does, however far it is indented.
_OWN_LINE = re.compile(
    rf"{_PROMPT}|{_WINDOWS_PROMPT}|{_LEAD_IN}|\S++ mcp |[\"']?[A-Z][a-z']*+(?:,? \w|[.!?:]*+\Z(?<=\W))|[A-Z]++ [a-z]"
    r"|[^\x00-\x7f]|[#*|`()}[!>&;]|//\s|</|---"
)
_PROGRAM_LINE = re.compile(
    r"\$?[\w:]++ ?\+?=|[A-Z](?!:[/\\])|/(?:mcp|plugin|doctor|status|help|exit)(?!\S)|\.[/\\][\w-]++ \S"
    r"|\S*(?:bin/[\w.-]++|\.(?:sh|ps1|exe|cmd|bat)\"?)(?!\S)"
)
_ARGUMENT_LINE = re.compile(
    r"[\"'@$~]|<\w++[-_][\w-]++>|(?:\d++|\.\.?)\Z|(?!<)\S*?(?:[/\\@:]\S|\.(?:[cm]?[jt]s|py|json|ya?ml|toml|db)(?!\S))"
)
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u201e", '\'\'"""')


class ShellCommand(NamedTuple):
    start: int
    end: int
    words: list[str]
    directory: str  # Where `cd` has led, or empty.
    unused: list[str]  # The variables that it would inherit from the code, though no word refers to them.
    has_typographic_dash: bool  # It was read as hyphens.
    fault: str  # Why its words cannot be trusted, or empty.


class ShellScript:
    """`text` has plain line feeds. A variable that it does not set stays a reference, as `${NAME}`."""

    def __init__(self, text: str) -> None:
        self.text = re.sub("[\u00a0\u202f]", " ", text)  # Web pages put these between words.
        self.simplified = _PIECE.sub(_harmless, self.text)
        self.unbraced: set[str] = set()  # The variables that the code does not set, and refers to as `$name`.
        self._directory = ""
        self._variables: dict[str, str] = {}
        self._powershell_variables: dict[str, str] = {}  # In lower case. PowerShell splits no value into words.
        self._unused: dict[str, None] = {}
        code = _ASSIGNMENTS_LINE.sub(r"\1;", re.sub(r"[^\t\n -~]", "_", self.simplified))
        root, error = recovered_tree(Source(Path(), f"{code}\n"), "bash")
        self._first_error = len(text) + 1
        if error:
            self._first_error = span_of(error)[0]
        self.commands = list(self._run(root, is_certain=True))

    def _run(self, code: SgNode, *, is_certain: bool) -> Iterator[ShellCommand]:
        kind = code.kind()
        if kind == "command":
            yield self._command(code, is_certain=is_certain)
        elif kind == "variable_assignment" and not code.matches(inside={"kind": "pipeline"}):
            name = parts(code)[0].text()
            value = self._expand(self._text_of(code).partition("=")[2], is_assigned=True)
            if not is_certain or len(value) > _LONGEST_VALUE or code.text().startswith((f"{name}+", f"{name}=(")):
                value = COMPUTED
            self._variables[name] = value.replace(_QUOTED, "")
        elif kind == "subshell":
            before = self._directory, self._variables
            self._variables = dict(self._variables)
            for part in parts(code):
                yield from self._run(part, is_certain=is_certain)
            self._directory, self._variables = before
        elif kind == "unset_command":
            self._variables |= dict.fromkeys(code.text().split()[1:], "")
        else:
            if code.text().startswith("export ") and kind == "declaration_command":
                self._unused |= dict.fromkeys(_assigned_names(code))
            is_certain = is_certain and kind in (*_SEQUENCES, "declaration_command", "variable_assignments")
            for part in parts(code):
                yield from self._run(part, is_certain=is_certain)

    def _command(self, code: SgNode, *, is_certain: bool) -> ShellCommand:
        spans = _word_spans(code)
        written = [self.text[start:end] for start, end in spans]
        plain = [with_hyphens(word) for word in written]
        words = [word for each in plain for word in self._split(each)]
        start, end = span_of(code)
        end = max([end, *(word_end for _, word_end in spans)])
        fault = self._fault(start, end)
        if "--" in written and any(map(TYPOGRAPHIC_DASH.fullmatch, written[written.index("--") :])):
            fault = _remark_fault("a dash")
        if any(word.startswith("\\ #") for word in written):
            fault = "A `\\` continues a line only at its very end. Remove the comment after it."
        if not is_certain:
            fault = "It stands in a loop, a condition, a function or a substitution, which only a shell can follow."
        if words[:1] in (["cd"], ["pushd"], ["popd"]):
            self._change_directory(words, is_certain=is_certain)
        elif words[:1] == ["read"]:
            self._variables |= dict.fromkeys(words[1:], COMPUTED)
        elif assignment := _POWERSHELL_ASSIGNMENT.match(self.text, start, end):
            self._assign_as_powershell(assignment, is_certain=is_certain)
        unused = [*self._unused, *_assigned_names(code)]
        return ShellCommand(start, end, words, self._directory, unused, plain != written, fault)

    def _assign_as_powershell(self, assignment: re.Match[str], *, is_certain: bool) -> None:
        written = assignment["value"]
        value = COMPUTED
        if is_certain and re.fullmatch(rf"{_SINGLE}|\d+", written):
            value = written.strip("'")
        elif is_certain and re.fullmatch('"[^"]*"', written):
            value = re.sub(_EXPANSION, self._value, written[1:-1])  # A backslash escapes nothing there.
        if len(value) > _LONGEST_VALUE:
            value = COMPUTED
        self._powershell_variables[assignment["name"].lower()] = value
        if assignment["env"]:
            self._unused[assignment["name"]] = None

    def _fault(self, start: int, end: int) -> str:
        """What follows a command may show that a shell would cut it short."""
        rest_of_line, _, below = self.simplified[end:].partition("\n")
        own_end = end + len(re.split("[;&|]", rest_of_line)[0].rstrip())
        if remark := _REMARK.search(_QUOTATION.sub("_", self.text[start:own_end]) + " "):
            return _remark_fault(f"`{remark[0]}`")
        if self._first_error < self.text.rfind("\n", 0, start):
            return "A line above it cannot be read as shell code. Remove that line, or put `#` before it."
        if self._first_error <= end + len(rest_of_line):
            return "It cannot be read as shell code. A quote is not closed, or a sign such as `(` or `&` needs quotes."
        if re.match(r"&[^\s&>]|[<>]=", rest_of_line):
            return f"A shell would end a word of it at `{rest_of_line[0]}`. Put that word in quotes."
        below = self.text[len(self.text) - len(below) :]
        is_option = re.match(r"\s*+(?:--?[A-Za-z]|--\s|[\u2013\u2014])", below)
        before = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        if is_option or (not rest_of_line.strip() and _continues(before, below.partition("\n")[0])):
            return "The next line seems to belong to it. End each line but the last with `\\`."
        return ""

    def _change_directory(self, words: list[str], *, is_certain: bool) -> None:
        folder = words[-1]
        if words == ["cd"]:
            folder = "${HOME}"
        if not is_certain or folder in ("-", "popd"):
            folder = COMPUTED
        if self._directory and not folder.startswith("${"):
            folder = join_path(self._directory, folder)
        self._directory = folder

    def _text_of(self, code: SgNode) -> str:
        start, end = span_of(code)
        return self.text[start:end]

    def _split(self, written: str) -> list[str]:
        return [word.replace(_QUOTED, "") for word in self._expand(written).split(_BREAK) if word]

    def _expand(self, written: str, *, is_assigned: bool = False) -> str:
        def piece(found: re.Match[str]) -> str:
            if found["quoted"]:
                return _QUOTED + self._unquote(found["quoted"])
            if found["kept"]:
                return found[0]  # A backslash before a letter is a Windows path's.
            if found["star"] and (is_assigned or re.search("[=:]", written[: found.start()])):
                return "*"  # No file has such a name, so a shell would leave the pattern alone.
            if found["star"] or found["unread"]:
                return COMPUTED
            value = self._value(found)
            if is_assigned or (found["name"] or found["braced"]) not in self._variables:
                return value
            return re.sub(r"[ \t\n]+", _BREAK, value)

        return _IN_WORD.sub(piece, re.sub(r"\A(\w+=)?~(?=/|\Z)", r"\1${HOME}", written))

    def _unquote(self, quoted: str) -> str:
        if not quoted[0].isascii():
            quoted = quoted.translate(_PLAIN)
        if quoted[0] == "'":
            return quoted[1:-1]
        return _IN_DOUBLE_QUOTES.sub(self._value, quoted[1:-1])

    def _value(self, found: re.Match[str]) -> str:
        """What an escape, a continuation or an expansion stands for."""
        if found["computed"]:
            return COMPUTED
        reference = found["name"] or found["braced"]
        if reference is None:
            return found["escaped"] or ""
        if re.fullmatch(r"(?:env|input):[A-Za-z][\w.-]*", reference):
            return found[0]  # An editor's variable, which its README did not protect from the shell.
        name, has_default, default = reference.partition(":-")
        if not name.isidentifier() or re.search("[$`'\"]", default):
            return COMPUTED
        self._unused.pop(name, None)
        if name in self._variables:
            return self._variables[name] or default
        if name.lower() in self._powershell_variables:
            return self._powershell_variables[name.lower()]
        if name in ("PWD", "OLDPWD", "RANDOM", "UID", "pwd", "PSScriptRoot"):  # The shell's own.
            return COMPUTED
        if found[0] == f"${name}":
            self.unbraced.add(name)
        return f"${{{name}{has_default}{default}}}"


def _remark_fault(mark: str) -> str:
    return f"A remark seems to begin at {mark}. Remove it or put `#` before it; if it is an argument, put it in quotes."


def _continues(before: str, line: str) -> bool:
    """Whether the line below a command is more of its arguments. `before` is what precedes it on its own line."""
    text = line.strip()
    if not text or _OWN_LINE.match(text):
        return False
    margin = re.sub(rf"\A\s*+{_LEAD_IN}", lambda marker: " " * len(marker[0]), before)
    if _indentation(line) > _indentation(margin):
        return True
    return not text.startswith("{") and not _PROGRAM_LINE.match(text) and bool(_ARGUMENT_LINE.match(text))


def _indentation(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())


def _harmless(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["blank"]:
        return re.sub(".", " ", text)
    if piece["continuation"]:
        around = piece.string[piece.start() - 1] + text[0] + piece.string[piece.end() : piece.end() + 1]
        if not re.fullmatch(r"[^\s;&|(]\\\S", around):
            return " " * len(text)
    elif not piece["word"]:
        return text
    return "." * len(text)


def _assigned_names(code: SgNode) -> list[str]:
    return [parts(part)[0].text() for part in parts(code) if part.kind() == "variable_assignment"]


def _word_spans(command: SgNode) -> list[tuple[int, int]]:
    """The grammar gives the words after a redirection to that redirection, and splits some words in two."""
    words = [*command.field_children("name"), *command.field_children("argument")]
    for outer in command.ancestors():
        redirections = outer.field_children("redirect")
        if redirections and span_of(parts(outer)[0])[1] == span_of(command)[1]:
            for redirection in redirections:
                words += redirection.field_children("destination")[1:] + redirection.field_children("argument")
    spans: list[tuple[int, int]] = []
    for start, end in map(span_of, words):
        if spans and spans[-1][1] == start:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
