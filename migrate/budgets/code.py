"""One file's code, with comments and free text blanked out so that patterns can read it. Offsets are the file's."""

import math
import re

from migrate.budgets.languages import Language
from migrate.model.node import Node
from migrate.model.source import InputError, Source
from migrate.syntax.trees import parse_tree, span_of

MAX_CHARACTERS = 500_000
_KEY_OR_PATH = re.compile(r"""(["'])[\w@/.:-]*\1""")
_NOT_SPACE = re.compile(r"\S|\Z")
_MARK = re.compile(r"[()\[\]{},.;\n]")


class Code:
    def __init__(self, source: Source, language: Language) -> None:
        if len(source.text) > MAX_CHARACTERS:
            raise InputError(source, 0, f"The script is longer than the limit of {MAX_CHARACTERS:,} characters.")
        self.source = source
        self.language = language
        # The grammar of C# knows neither a shebang nor `#:package`.
        parsed = re.sub(r"(?m)^#[:!].*", lambda line: " " * len(line[0]), re.sub(r"\r(?!\n)", "\n", source.text))
        root = parse_tree(source.with_text(parsed), language.title.lower().replace("#", "sharp"))
        characters = list(parsed)
        for node in root.find_all(any=[{"kind": kind} for kind in language.text_kinds.split()]):
            start, end = span_of(node)
            if node.kind().endswith(("comment", "heredoc_body")):
                characters[start:end] = " " * (end - start)
            elif not _KEY_OR_PATH.fullmatch(parsed, start, end):
                characters[start:end] = '"' * (end - start)
        self.text = "".join(characters)

    def after_space(self, offset: int) -> int:
        found = _NOT_SPACE.search(self.text, offset)
        return found.start() if found else offset

    def arguments(self, start: int) -> Node:
        """What is inside the bracket at `start`. With no bracket there, the rest of the statement."""
        has_brackets = self.text.startswith(("(", "[", "{"), start)
        begin = end = start + has_brackets
        depth = 0
        found = []
        for mark in _MARK.finditer(self.text + ";", begin):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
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
                count = self.number(unit[1], depth + 1) if unit.lastindex else 1
                return count and count * factor
        if re.fullmatch(r"\$?\w+", text):
            return self.number(self._constant(text), depth + 1)
        factors = [self.number(part, depth + 1) for part in text.split("*") if part != text]
        return None if not factors or None in factors else math.prod(factor or 0 for factor in factors)

    def _constant(self, name: str) -> str:
        """What a name stands for, if the file gives it one value and no function takes it as a parameter."""
        name = rf"(?<![\w.$]){re.escape(name)}\b"
        values = re.findall(rf"{name} *(?::[\w\[\]. ]+)?([-+*/|?]*):?=(?![=>]| *{name} *[,)\n])([^;\n]*)", self.text)
        parameter = rf"\b(?:def|function|func)\b[^()\n]*\([^()]*{name}|{name}[^()\n]*\)\s*(?:=>|\{{)|\bfor {name}"
        if len(values) != 1 or re.search(parameter, self.text):
            return ""
        return "".join(values[0])


def around(text: str, offset: int) -> str:
    """The line of an offset, and the first line of each block that it is in, as the indentation shows them."""
    found, least_indent = [], math.inf
    for line in reversed((text[:offset] + text[offset:].partition("\n")[0]).split("\n")):
        indent = len(line) - len(line.lstrip())
        if indent < least_indent and re.search(r"\w", line):
            found.append(line)
            least_indent = indent
        if least_indent == 0:
            break
    return "\n".join(found)
