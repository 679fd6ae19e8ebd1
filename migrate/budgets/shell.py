"""Reads a shell script for the commands that it waits for, with its variables and directory filled in."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from migrate.model.source import Source
from migrate.model.windows import is_windows_path
from migrate.syntax.trees import parts, recovered_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

COMPUTED = "\0"  # Stands in a word for text that exists only at run time.
_LONGEST_VALUE = 4096
_PLAIN_LINE = re.compile(r"[\w./-][\w./@:+-]*(?: [\w ./@:+=-]*)?")
_EXPANSION = re.compile(r"\$\{?(\w+)(?:\[0\])?(:?[-=?]|%/\*)?(?(2).*|\}?)", re.DOTALL)
_SUBSHELLS = ("subshell", "pipeline", "process_substitution", "command_substitution")
Start = Callable[[list[str], str, Mapping[str, str]], None]


def joined(directory: str, path: str) -> str:
    if is_windows_path(path) or path.startswith(COMPUTED):
        return posixpath.normpath(path)
    return posixpath.normpath(posixpath.join(directory, path))


class Shell:
    """Every command counts, in a condition or a function too. `start` is told its words, directory and variables."""

    def __init__(self, directory: str, variables: Mapping[str, str], top: str, start: Start) -> None:
        self.directory = directory
        self.variables = dict(variables)
        self.top = top
        self.start = start

    def read(self, source: Source) -> bool:
        """Whether all of it could be read."""
        if _PLAIN_LINE.fullmatch(source.text):  # It needs no parser.
            self._command(source.text.split(), {})
            return True
        root, error = recovered_tree(source.with_text(source.text.replace("\r\n", " \n")), "bash")
        try:
            self._run(root)
        except RecursionError:
            return False
        return error is None

    def _run(self, code: SgNode) -> str:
        """Follows the code, and returns what it prints."""
        after = code.next()
        if code.kind() == "ERROR" or (after and after.kind() == "&"):
            return COMPUTED
        if code.kind() == "variable_assignment":
            self.variables |= self._assigned([code])
            return COMPUTED
        if code.kind() == "command":
            words = [*parts(code.field("name")), *code.field_children("argument")]
            argv = [text for word in words for text in self._split(word)]
            if not argv:
                return COMPUTED
            return self._command(argv, self._assigned(parts(code)))
        state = self.directory, dict(self.variables)
        printed = [self._run(part) for part in parts(code)] or [COMPUTED]
        if code.kind() in _SUBSHELLS:
            self.directory, self.variables = state
        if code.kind() == "redirected_statement" or any(child.kind() == "||" for child in code.children()):
            return printed[0]
        return printed[-1]

    def _command(self, argv: list[str], own_variables: Mapping[str, str]) -> str:
        name = argv[0]
        last = argv[-1]
        if name in ("cd", "pushd"):
            self.directory = joined(self.directory, last)
        elif name == "dirname":
            return posixpath.dirname(last) or "."
        elif name == "pwd":
            return joined(self.directory, ".")
        elif name in ("realpath", "readlink"):
            return joined(self.directory, last)
        elif name in ("echo", "which") or argv[:2] == ["command", "-v"]:
            return last
        elif name == "git" and "--show-toplevel" in argv:
            return self.top
        else:
            self.start(argv, self.directory, {**self.variables, **own_variables})
        return COMPUTED

    def _assigned(self, codes: list[SgNode]) -> dict[str, str]:
        assignments = (code for code in codes if code.kind() == "variable_assignment")
        return {parts(code)[0].text(): "".join(map(self._word, parts(code)[1:])) for code in assignments}

    def _split(self, code: SgNode) -> list[str]:
        if code.text().strip('"') in ("$@", "${@}"):
            return self.variables.get("@", "").splitlines()
        if code.kind() in ("expansion", "simple_expansion"):
            return self._word(code).split()
        return [self._word(code)]

    def _word(self, code: SgNode) -> str:
        kind = code.kind()
        text = code.text()
        if kind == "word" and text.startswith("~/"):
            return self.variables.get("HOME", COMPUTED) + text[1:]
        if kind in ("word", "number", "string_content"):
            return re.sub(r"\\(\W)", r"\1", text)
        if kind == "raw_string":
            return text[1:-1]
        if kind in ("string", "concatenation"):
            return "".join(map(self._word, parts(code)))
        found = _EXPANSION.fullmatch(text.strip())
        if not found:
            return self._run(code)
        value = {**self.variables, "PWD": self.directory}.get(found[1])
        if value is None and found[2] in ("-", ":-", "=", ":="):
            return "".join(map(self._word, parts(code)[1:]))
        if value is None or len(value) > _LONGEST_VALUE:
            return COMPUTED
        if found[2] == "%/*":
            return posixpath.dirname(value)
        return value
