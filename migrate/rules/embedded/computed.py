"""Keeps the entry rules from judging what they cannot see: values that code or a workflow computes."""

import re

from migrate.model.finding import Problem
from migrate.model.node import Json, as_strings
from migrate.model.server import Server
from migrate.rules.rule import Rule
from migrate.syntax.embedded import STAND_IN, is_computed

_SCRIPT_FOLLOWS = re.compile(r"-\w*[ce]|(?i:/c|-command)")


def why_unknown(name: str, entry: Json) -> str | None:
    """Why nothing at all can be said of an entry."""
    if isinstance(entry, dict) and entry.get("type") == "sdk":
        return "This server runs inside the program."
    if STAND_IN.search(name) or is_computed(entry):
        return "The program makes this entry as it runs; it may be a server inside the program."
    if isinstance(entry, dict) and any(STAND_IN.search(text) for text in (*entry, str(entry.get("type")))):
        return "Which fields this entry has is settled only when the program runs."
    return None


def certain(rule: Rule, problem: Problem, server: Server) -> Problem | None:
    """The problem as far as it holds whatever the computed values turn out to be."""
    field, entry = problem.field, server.entry
    if rule.evidence == "key":
        is_guess = rule.name == "missing-type" and STAND_IN.search(entry["url"].rpartition("/")[2])
        return problem._replace(fix=problem.fix._replace(safe=False)) if is_guess and problem.fix else problem
    if is_computed(server.node_at(field).data) or any(map(STAND_IN.search, as_strings(list(field)))):
        return None
    if rule.evidence == "command" and any(map(is_computed, server.argv)):
        return None
    index = field[-1] if field[:1] == ("args",) else None
    if isinstance(index, int) and server.argv and is_computed(server.argv[0]):
        return None if _SCRIPT_FOLLOWS.fullmatch(server.argv[index]) else problem
    return problem
