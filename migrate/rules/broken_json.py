"""Repairs a missing or doubled comma, a missing last brace and curly quotes, where the text has only one reading."""

from typing import NamedTuple

from migrate.claude.entries import REMOTE_FIELDS, STDIO_FIELDS
from migrate.claude.places import is_state_file
from migrate.clients.shapes import is_entry, is_wrapper
from migrate.model import rule_name
from migrate.model.edit import TextEdit
from migrate.model.finding import Problem, problem_at, rewrite
from migrate.model.node import Document, Node
from migrate.model.source import InputError, Source
from migrate.model.text import counted
from migrate.syntax.json_faults import bracket_fault, is_well_indented, read_past_slips


class Mended(NamedTuple):
    document: Document  # Its places are those in the broken text.
    problems: list[Problem]  # The text parses once all their fixes are made.


def mend(source: Source, error: InputError, braces_optional: bool = False) -> Mended:
    """Takes the error that parsing raised. If there is no repair, it raises the fault that stands in the way."""
    # The state file is Claude Code's own, and may be half written.
    if error.rule != rule_name.SYNTAX_ERROR or is_state_file(source.path):
        raise error
    found = read_past_slips(source, braces_optional)
    if not found or not any(found[1]):
        raise error
    document, slips = found
    problems = [_problem([comma], "A comma is missing here.", "Add it.") for comma in slips.commas]
    problems += [_problem([comma], "This comma is doubled.", "Remove it.") for comma in slips.doubled_commas]
    if slips.quotes:
        message = f"The file has {counted(len(slips.quotes), 'curly quote')} where JSON needs a straight one."
        problems.append(_problem(slips.quotes, message, 'Type " instead.'))
    if slips.last_brace:
        _refuse_other_readings(document)
        message = "The last `}` is missing. If the file was cut off here, what followed is lost."
        problems.append(_problem(slips.last_brace, message, "Add it.")._replace(offset=len(source.text.rstrip())))
    return Mended(document, [problem._replace(rule=rule_name.SYNTAX_ERROR, source=source) for problem in problems])


def _problem(edits: list[TextEdit], message: str, remedy: str) -> Problem:
    return problem_at(edits[0].start, message, remedy, rewrite(*edits))


def _refuse_other_readings(document: Document) -> None:
    """One `}` too few may be any of them. The indentation, or else the shape of the data, has to show which."""
    source, root, *_ = document
    end = len(source.text.rstrip())
    if not any(map(is_wrapper, root.children)):  # Only a wrapper that is closed shows that no server is lost.
        raise InputError(source, end, "The file ends before its last `}`. It may have been cut off.")
    if is_well_indented(source) and _is_last_line_inside(source, root):
        return
    if not all(_holds_its_last_member(child) for child in root.children):
        raise bracket_fault(source) or InputError(source, end, "A `}` is missing, here or earlier.")


def _is_last_line_inside(source: Source, root: Node) -> bool:
    """Whether the last member ends on a line that is indented as its first, so that it did not take the last brace."""
    last = root.children[-1]
    first_line, key_column = source.position(last.lead)
    last_line, end_column = source.position(last.end - 1)
    root_line, root_column = source.position(root.start)
    is_aligned = last_line == first_line or end_column == key_column
    return root_line < first_line and key_column > root_column and is_aligned


def _holds_its_last_member(node: Node) -> bool:
    """Had this object or one in it been closed earlier, its last member would stand one level up. Can it not?"""
    if not isinstance(node.data, dict):
        return True  # A `}` too few inside a list would have met the list's `]`.
    if node.children and not _belongs_in(node, node.children[-1]):
        return False
    return all(map(_holds_its_last_member, node.children))


def _belongs_in(parent: Node, member: Node) -> bool:
    key = member.key or ""
    if parent.key in ("env", "headers"):
        return key[:1].isupper() and not member.children
    if is_entry(parent.data) and parent.key not in REMOTE_FIELDS:
        is_field = key in (*STDIO_FIELDS, *REMOTE_FIELDS) or (key.isalpha() and not isinstance(member.data, dict))
        return is_field and not is_entry(member.data)
    return is_wrapper(parent) and is_entry(member.data)
