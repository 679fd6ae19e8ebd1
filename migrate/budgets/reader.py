"""Reads one file, by itself, for the SDK clients that it builds and the requests that it makes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from migrate.budgets.code import Code, around
from migrate.model.node import Node

# All SDKs name their requests alike: `.messages.create`, `.Beta.Messages.New`, `.messages().create`.
REQUEST = re.compile(
    r"(?i)(?:\.|->)(?:(?:beta|async|with_?\w{3,9}_?response)(?:\(\))?\s*(?:\.|->)){0,3}"
    r"(?:messages|models|batches)(?:\(\))?\s*(?:\.|->)(?:with_\w{3,9}_response\.)?"
    r"(?:create|new|parse|stream|count_?tokens|tool_?runner|list|retrieve)\w*(?=\()"
)
# A builder's chain, or Ruby's arguments.
_WITHOUT_BRACKETS = re.compile(r"\s*\.builder| +(?:\w+: |:\w|\*)")
_SET_LATER = r"(?i)(?<!self)(?<!this)\.(?:timeout|max_?retries)(?= *=[^=])|\bpartial(?=\([\w.]*messages)"


class Setting(NamedTuple):
    """A timeout in seconds or a number of retries, with where it is written or can be added."""

    value: float | None  # None if it is unknown.
    place: "SdkOptions"
    written: Node | None = None  # The value's own text.
    is_shorthand: bool = False  # `{ timeout }` is the name and the value at once.


class SdkOptions:
    """What a client or a request is given. `end` is where its name ends and its options begin."""

    def __init__(self, code: Code, start: int, end: int) -> None:
        self.code, self.start, self.end = code, start, end
        self.settings: dict[str, Setting] = {}
        self.brackets: Node | None = None  # Those that would take more options.
        self.unread = ""  # The first word of an argument that may hide options.
        self.has_deadline = False
        self.streams = False
        self.blocks = ""  # The first line of each block that a request is in.

    def read(self, arguments: Sequence[Node], harmless: str) -> None:
        """Later options win over earlier ones."""
        language = self.code.language
        for argument in arguments:
            if inner := re.match(language.nested, argument.data):
                self.brackets = self.code.arguments(argument.start + inner.end() - 1)
                self.read(self.brackets.children, language.harmless_nested)
            elif self._read_setting(argument):
                continue
            elif argument.data.startswith(("*", "...")) or not re.match(harmless, argument.data, re.DOTALL):
                self.unread = _first(r"\A\W*\w*", argument.data)

    def _read_setting(self, argument: Node) -> bool:
        language = self.code.language
        for name, pattern in (("timeout", language.timeout), ("retries", language.retries)):
            if found := re.match(pattern, argument.data, re.DOTALL):
                start, end = found.span(found.lastindex or 0)
                written = Node(found.string[start:end], argument.start + start, argument.start + end)
                value = self.code.number(written.data)
                if name == "timeout":  # The SDKs disagree on what 0 means.
                    value = round(value * language.unit_seconds, 6) if value else None
                self.settings[name] = Setting(value, self, written, is_shorthand=written == argument)
                return True
        return False


class SdkFile:
    """A file's clients and requests, and what else in it may bear on how long they wait."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.deadline = _first(code.language.deadline, code.text)
        self._copies = {each.start(): code.arguments(each.end()) for each in re.finditer(code.language.copy, code.text)}
        self._loose_copies = {code.after_space(brackets.end) for brackets in self._copies.values()}
        self.requests = [self._request(found) for found in REQUEST.finditer(code.text)]
        self.clients = [self._client(found) for found in self._constructors()]
        # Options that are tied to no client and no request.
        self.change = _first(code.language.copy if self._loose_copies else _SET_LATER, code.text)

    def _constructors(self) -> list[re.Match[str]]:
        language, text = self.code.language, self.code.text
        if not re.search(language.uses_sdk, text):
            return []
        statements = " ".join(re.findall(language.import_statement, text))
        names = [imported.split()[-1] for imported in re.findall(language.imported_name, statements)]
        return list(re.finditer(language.client.replace("NAMES", "|".join(["(?!)", *names])), text))

    def _client(self, found: re.Match[str]) -> SdkOptions:
        code, harmless = self.code, self.code.language.harmless
        client = SdkOptions(code, found.start(), found.end())
        offset = code.after_space(found.end())
        if _WITHOUT_BRACKETS.match(code.text, found.end()):
            client.read(code.arguments(offset).children, harmless)
        while offset in self._copies or code.text.startswith(("(", "{"), offset):
            client.brackets = brackets = self._copies.get(offset) or code.arguments(offset)
            client.read(brackets.children, harmless)
            offset = code.after_space(brackets.end)
            self._loose_copies.discard(offset)
        return client

    def _request(self, found: re.Match[str]) -> SdkOptions:
        code, language = self.code, self.code.language
        request = SdkOptions(code, found.start(), found.end())
        receiver = _first(r"\w+\Z", code.text[max(found.start() - 80, 0) : found.start()])
        for start, copy in self._copies.items():
            end, line = code.after_space(copy.end), code.text[code.text.rfind("\n", 0, start) + 1 : start]
            if end == found.start() or (receiver and re.search(rf"\b{receiver} *=[^=;]*\Z", line)):
                self._loose_copies.discard(end)
                request.read(copy.children, language.harmless)
        request.brackets = brackets = code.arguments(found.end())
        request.read(brackets.children[language.parameters :], language.harmless)

        request.blocks = around(code.text, found.start())
        arguments = code.text[brackets.start : brackets.end]
        is_handed_one = self.deadline and re.search(language.takes_deadline, arguments)
        request.has_deadline = bool(is_handed_one or re.search(language.deadline, request.blocks))
        request.streams = bool(re.search("(?i)stream|runner", found[0]) or re.search(r"(?i)stream\W+true", arguments))
        return request


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[0] if found else ""
