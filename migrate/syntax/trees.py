"""Parses the languages that ast-grep has a grammar for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from migrate.model.source import InputError, Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TITLES = {"typescript": "TypeScript or JavaScript", "csharp": "C#", "php": "PHP"}


def recovered_tree(source: Source, grammar: str) -> tuple[SgNode, SgNode | None]:
    """The tree and its first error. The parser goes on past one, with part of the code left out or a token made up."""
    from ast_grep_py import SgRoot

    if grammar == "typescript" and source.path.suffix in (".tsx", ".jsx"):
        grammar = "tsx"
    root = SgRoot(source.text, grammar).root()
    # A token that the parser made up is empty, but so may be the content of a string or the body of a block.
    for code in root.find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z", "inside": {"regex": r"\S"}}]):
        if not code.kind().endswith(("content", "body")):
            return root, code
    return root, None


def parse_tree(source: Source, grammar: str) -> SgNode:
    root, error = recovered_tree(source, grammar)
    if error:
        language = _TITLES.get(grammar, grammar.title())
        raise InputError(source, span_of(error)[0], f"This cannot be read as {language}.")
    return root


def parts(code: SgNode | None) -> list[SgNode]:
    """The children that are neither punctuation nor comments."""
    if not code:
        return []
    return [child for child in code.children() if child.is_named() and not child.kind().endswith("comment")]


def span_of(code: SgNode) -> tuple[int, int]:
    span = code.range()
    return span.start.index, span.end.index


def text_of(code: SgNode | None) -> str:
    """The text of the code, without its quotes if it is a string."""
    if not code:
        return ""
    return code.text().strip("\"'`")
