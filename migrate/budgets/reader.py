"""Reads one file, by itself, for the SDK clients that it builds and the requests that it makes."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from migrate.budgets.languages import language_of
from migrate.model.node import Node
from migrate.model.source import InputError, Source
from migrate.syntax.trees import parse_tree, span_of

MAX_CHARACTERS = 500_000
_KEY_OR_PATH = re.compile(r"""(["'])[\w@/.:-]*\1""")
_SPACE = re.compile(r"\s*")
_DEPTH_CHANGES = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_MARK = re.compile(r"[()\[\]{},.;\n]")

# All SDKs name their requests alike: `.messages.create`, `.Beta.Messages.New`, `.messages().create`.
REQUEST = re.compile(
    r"(?i)(?:\.|->)(?:(?:beta|async|with_?\w{3,9}_?response)(?:\(\))?\s*(?:\.|->)){0,3}"
    r"(?:messages|models|batches)(?:\(\))?\s*(?:\.|->)(?:with_\w{3,9}_response\.)?"
    r"(?:create|new|parse|stream|count_?tokens|tool_?runner|list|retrieve)\w*(?=\()"
)
# A builder's chain, or Ruby's arguments.
_WITHOUT_BRACKETS = re.compile(r"\s*\.builder| +(?:\w+: |:\w|\*)")
_SET_LATER = r"(?i)(?<!self)(?<!this)\.(?:timeout|max_?retries)(?= *=[^=])|\bpartial(?=\([\w.]*messages)"


class Code:
    """One file's code, with comments and free text blanked so that patterns can read it. Offsets are the file's."""

    def __init__(self, source: Source) -> None:
        language = language_of(source)
        assert language
        if len(source.text) > MAX_CHARACTERS:
            raise InputError(source, 0, f"The script is longer than the limit of {MAX_CHARACTERS:,} characters.")
        self.source = source
        self.language = language
        # The grammar of C# knows neither a shebang, `#:package`, `#r` nor `#load`.
        parsed = re.sub(r"\r(?!\n)", "\n", source.text)
        parsed = re.sub(r'(?m)^#(?:[:!]|r "|load ").*', lambda line: " " * len(line[0]), parsed)
        root = parse_tree(source.with_text(parsed), language.title.lower().replace("#", "sharp"))
        characters = list(parsed)
        for node in root.find_all(any=[{"kind": kind} for kind in language.text_kinds.split()]):
            start, end = span_of(node)
            if node.kind().endswith(("comment", "heredoc_body")):
                characters[start:end] = " " * (end - start)
            elif not _KEY_OR_PATH.fullmatch(parsed, start, end):
                characters[start:end] = '"' * (end - start)
        self.text = "".join(characters)
        self._read_spans: list[range] = []  # What `arguments` has read.

    def after_space(self, offset: int) -> int:
        return _SPACE.match(self.text, offset).end()  # type: ignore[union-attr]

    def arguments(self, start: int) -> Node:
        """What is inside the bracket at `start`. With no bracket there, the rest of the statement."""
        has_brackets = self.text.startswith(("(", "[", "{"), start)
        begin = end = start + int(has_brackets)
        depth = 0
        found = []
        for mark in _MARK.finditer(self.text + ";", begin):
            depth += _DEPTH_CHANGES.get(mark[0], 0)
            is_last = depth < 0 or (depth == 0 and mark[0] == ";")
            if depth == 0 and mark[0] == "\n" and not has_brackets and self.text[begin : mark.start()].strip():
                is_last = not self.text.startswith(".", self.after_space(mark.end()))
            if is_last or (depth == 0 and mark[0] in self.language.separators):
                if text := self.text[begin : mark.start()].strip().rstrip("\\ \t\n"):
                    first = self.after_space(begin)
                    found.append(Node(text, first, first + len(text)))
                begin = end = mark.end()
            if is_last:
                break
        self._read_spans.append(range(start, end))
        return Node(None, start, end, tuple(found))

    def number(self, text: str, depth: int = 0) -> float | None:
        """The value of a literal, a constant, a duration, or a product of those."""
        text = text.strip().removesuffix(" as const")
        if depth > 8 or len(text) > 200:
            return None
        if re.fullmatch(r"\d[\d_]{0,14}(?:\.\d+)?(?:e\d)?[Lfd]?", text):
            return float(text.rstrip("Lfd").replace("_", ""))
        for pattern, factor in {**self.language.units, r"\(([^()]*)\)": 1}.items():
            if unit := re.fullmatch(pattern, text, re.DOTALL):
                if not unit.lastindex:
                    return factor
                count = self.number(unit[1], depth + 1)
                return count and count * factor
        if re.fullmatch(r"\$?\w+", text):
            return self.number(self._constant(text), depth + 1)
        factors = [self.number(part, depth + 1) for part in text.split("*") if part != text]
        if not factors or None in factors:
            return None
        return math.prod(factor or 0 for factor in factors)

    def _constant(self, name: str) -> str:
        """What a name stands for, if the file gives it one value and no function takes it as a parameter."""
        name = rf"(?<![\w.$]){re.escape(name)}\b"
        values = re.findall(rf"{name} *(?::[\w\[\]. ]+)?([-+*/|?]*):?=(?![=>]| *{name} *[,)\n])([^;\n]*)", self.text)
        parameter = rf"\b(?:def|function|func)\b[^()\n]*\([^()]*{name}|{name}[^()\n]*\)\s*(?:=>|\{{)|\bfor {name}"
        if len(values) != 1 or re.search(parameter, self.text):
            return ""
        return "".join(values[0])


def enclosing_lines(text: str, offset: int) -> str:
    """The line of an offset, and the first line of each block that it is in, as the indentation shows them."""
    found = []
    least_indent = math.inf
    for line in reversed((text[:offset] + text[offset:].partition("\n")[0]).split("\n")):
        indent = len(line) - len(line.lstrip())
        if indent < least_indent and re.search(r"\w", line):
            found.append(line)
            least_indent = indent
        if least_indent == 0:
            break
    return "\n".join(found)


class Setting(NamedTuple):
    """A timeout in seconds or a number of retries, with where it is written or can be added."""

    value: float | None  # None if it is unknown.
    place: "SdkOptions"
    written: Node | None = None  # The value's own text.
    is_shorthand: bool = False  # `{ timeout }` is the name and the value at once.


class SdkOptions:
    """What a client or a request is given. `end` is where its name ends and its options begin."""

    def __init__(self, code: Code, start: int, end: int) -> None:
        self.code = code
        self.language = code.language
        self.start = start
        self.end = end
        self.settings: dict[str, Setting] = {}
        self.brackets: Node | None = None  # Those that would take more options.
        self.unread = ""  # The first word of an argument that may hide options.
        self.has_deadline = False
        self.streams = False

    def setting(self, name: str, default: float) -> Setting:
        """A setting that is not written has its default, unless an argument may hide it."""
        if self.unread:
            return self.settings.get(name, Setting(None, self))
        return self.settings.get(name, Setting(default, self))

    def read(self, arguments: Sequence[Node], harmless: str) -> None:
        """Later options win over earlier ones."""
        for argument in arguments:
            if inner := re.match(self.language.nested, argument.data):
                self.brackets = self.code.arguments(argument.start + inner.end() - 1)
                self.read(self.brackets.children, self.language.harmless_nested)
            elif self._read_setting(argument):
                continue
            elif argument.data.startswith(("*", "...")) or not re.match(harmless, argument.data, re.DOTALL):
                self.unread = _first(r"\A\W*\w*", argument.data)

    def _read_setting(self, argument: Node) -> bool:
        for name, pattern in (("timeout", self.language.timeout), ("retries", self.language.retries)):
            if found := re.match(pattern, argument.data, re.DOTALL):
                start, end = found.span(found.lastindex or 0)
                written = Node(found.string[start:end], argument.start + start, argument.start + end)
                value = self._value(name, written.data)
                self.settings[name] = Setting(value, self, written, is_shorthand=written == argument)
                return True
        return False

    def _value(self, name: str, text: str) -> float | None:
        number = self.code.number(text)
        if name == "timeout" and number:  # The SDKs disagree on what a timeout of 0 means.
            return round(number * self.language.unit_seconds, 6)
        if name == "retries" and number is not None and math.isfinite(number):  # Python's `None` reads as infinite.
            return number
        return None


class SdkFile(Code):
    """A file's clients and requests, and what else in it may bear on how long they wait."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.deadline = _first(self.language.deadline, self.text)
        # The options of each call such as `.with_options(...)`, by where it starts.
        self._copies = {each.start(): self.arguments(each.end()) for each in re.finditer(self.language.copy, self.text)}
        # Where each of those ends, until a client or a request is found that it belongs to.
        self._loose_copies = {self.after_space(brackets.end) for brackets in self._copies.values()}
        self.requests = [self._request(found) for found in REQUEST.finditer(self.text)]
        self.clients = [self._client(found) for found in self._constructors()]
        # Code that sets options which are tied to no client and no request.
        self.loose_options = _first(_SET_LATER, self.text)
        if self._loose_copies:
            self.loose_options = _first(self.language.copy, self.text)

    def without_known_calls(self) -> str:
        """The code with a NUL in place of the name of each client's class and of each request."""
        text = self.text
        for each in sorted([*self.clients, *self.requests], key=lambda each: -each.start):
            text = f"{text[: each.start]}\0{text[each.end :]}"
        return text

    def has_stray_timeout(self, budget: float) -> bool:
        """Whether a timeout belongs to no client or request, and is not known to be shorter than the budget."""
        for found in re.finditer(rf"(?<![\w$])(?:{self.language.timeout})", self.text):
            value = self.number(_first(r"[^,;()}]*(?:\([^()]*\))?", found[found.lastindex or 0]))
            is_short = value is not None and value * self.language.unit_seconds < budget
            if not is_short and not any(found.start() in span for span in self._read_spans):
                return True
        return False

    def _constructors(self) -> list[re.Match[str]]:
        if not re.search(self.language.uses_sdk, self.text):
            return []
        statements = " ".join(re.findall(self.language.import_statement, self.text))
        names = [imported.split()[-1] for imported in re.findall(self.language.imported_name, statements)]
        return list(re.finditer(self.language.client.replace("NAMES", "|".join(["(?!)", *names])), self.text))

    def _client(self, found: re.Match[str]) -> SdkOptions:
        client = SdkOptions(self, found.start(), found.end())
        offset = self.after_space(found.end())
        if _WITHOUT_BRACKETS.match(self.text, found.end()):
            client.read(self.arguments(offset).children, self.language.harmless)
        while offset in self._copies or self.text.startswith(("(", "{"), offset):
            client.brackets = brackets = self._copies.get(offset) or self.arguments(offset)
            client.read(brackets.children, self.language.harmless)
            offset = self.after_space(brackets.end)
            self._loose_copies.discard(offset)
        return client

    def _request(self, found: re.Match[str]) -> SdkOptions:
        request = SdkOptions(self, found.start(), found.end())
        receiver = _first(r"\w+\Z", self.text[max(found.start() - 80, 0) : found.start()])
        for start, copy in self._copies.items():
            end = self.after_space(copy.end)
            line = self.text[self.text.rfind("\n", 0, start) + 1 : start]
            if end == found.start() or (receiver and re.search(rf"\b{receiver} *=[^=;]*\Z", line)):
                self._loose_copies.discard(end)
                request.read(copy.children, self.language.harmless)
        request.brackets = brackets = self.arguments(found.end())
        request.read(brackets.children[self.language.parameters :], self.language.harmless)

        arguments = self.text[brackets.start : brackets.end]
        is_handed_one = self.deadline and re.search(self.language.takes_deadline, arguments)
        is_inside_one = re.search(self.language.deadline, enclosing_lines(self.text, request.start))
        request.has_deadline = bool(is_handed_one or is_inside_one)
        request.streams = bool(re.search("(?i)stream|runner", found[0]) or re.search(r"(?i)stream\W+true", arguments))
        return request


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[0] if found else ""
