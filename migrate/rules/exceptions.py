"""How problems change outside JSON: in code, front matter and workflows.

`adapted` holds for every entry rule. The rest are exceptions that single rules declare in the registry.

`${VAR}` expands as in `.mcp.json` for the Agent SDK and in a workflow, but only in `headers` for a subagent. Relative
paths are not reported for the Agent SDK, whose program picks the directory, or in a workflow, which starts in the
checkout. conformance/README.md says how this is known.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from migrate.claude.names import tool_name
from migrate.claude.places import CONTAINER
from migrate.claude.variables import REFERENCE
from migrate.command.launcher.launch import ROOT
from migrate.model.edit import Set
from migrate.model.finding import Problem, problem_at
from migrate.model.node import Document, Json, KeyPath, as_strings, leaves
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.rule import EntryRule, Evidence, FormatName
from migrate.rules.subagents import ELSEWHERE, ONLY_HEADERS
from migrate.syntax.embedded import STAND_IN, is_computed

_ByFormat = dict[FormatName, Callable[[Problem, Server], Problem | None]]


def why_unknown(name: str, entry: Json) -> str | None:
    """Why nothing at all can be said of an entry."""
    if isinstance(entry, dict) and entry.get("type") == "sdk":
        return "This server runs inside the program."
    if STAND_IN.search(name) or is_computed(entry):
        return "The program makes this entry as it runs; it may be a server inside the program."
    if isinstance(entry, dict) and any(map(STAND_IN.search, [*entry, str(entry.get("type"))])):
        return "Which fields this entry has is settled only when the program runs."
    return None


def adapted(rule: EntryRule, problem: Problem, server: Server, file_format: FormatName) -> Problem | None:
    """The problem as it holds in this format, or None if it does not."""
    if not _is_certain(rule.evidence, problem.field, server):
        return None
    if file_format in rule.exceptions:
        excepted = rule.exceptions[file_format](problem, server)
        if not excepted:
            return None
        problem = excepted
    if file_format == "subagent":
        return _without_new_variable(problem, server, ELSEWHERE)
    if file_format == "workflow" and problem.fix and problem.fix.variables:
        return problem._replace(remedy=f"{problem.remedy} In a workflow, set it under the step's `env`.")
    return problem


def _is_certain(evidence: Evidence, field: KeyPath, server: Server) -> bool:
    """Whether a problem holds whatever the computed values turn out to be."""
    if evidence == "key":
        return True
    if is_computed(server.node_at(field).data) or any(map(STAND_IN.search, as_strings(list(field)))):
        return False
    if evidence == "command" and any(map(is_computed, server.argv)):
        return False
    if field[:1] == ("args",) and isinstance(field[-1], int) and server.argv and is_computed(server.argv[0]):
        # An unknown program may be a shell or an interpreter, and then the word after such a flag is a script.
        previous_word = server.argv[field[-1]]
        return not re.fullmatch(r"-\w*[ce]|(?i:/c|-command)", previous_word)
    return True


def _texts_written(problem: Problem) -> Iterator[tuple[KeyPath, str]]:
    """The strings that the problem's fix writes into the entry."""
    if not problem.fix:
        return
    for edit in problem.fix.edits:
        if isinstance(edit, Set):
            for field, value in leaves(edit.value, edit.path):
                if isinstance(value, str):
                    yield field, value


def _without_new_variable(problem: Problem, server: Server, remedy: str) -> Problem:
    """Withholds a fix that writes a variable where a subagent would not expand it."""
    references: set[str] = set()
    for field, text in _texts_written(problem):
        if field[0] != "headers":
            references.update(reference[0] for reference in REFERENCE.finditer(text))
    for reference in references - {ROOT}:
        if not any(reference in text for _, text in server.texts):
            return problem._replace(remedy=f"{ONLY_HEADERS} {remedy}", fix=None)
    return problem


def secret_in_subagent(problem: Problem, server: Server) -> Problem:
    remedy = "Define the server in .mcp.json, with a variable, and list only its name here."
    return _without_new_variable(problem, server, remedy)


def only_in_headers(problem: Problem, server: Server) -> Problem | None:
    if problem.field[0] == "headers":
        return problem
    return None


def build_path_in_program(problem: Problem, server: Server) -> Problem:
    """A program chooses the directory that Claude Code starts in, so no fix can know the project's root."""
    if problem.severity == "note":
        # With no fix to lead on to the rule that would report it, a note has to speak for itself.
        problem = problem._replace(severity="error")
    return problem._replace(remedy="Build the path in the program.", fix=None)


def unless_fix_writes_root(problem: Problem, server: Server) -> Problem:
    if any(ROOT in text for _, text in _texts_written(problem)):
        return build_path_in_program(problem, server)
    return problem


def unless_entry_has_root(problem: Problem, server: Server) -> Problem:
    if ROOT in str(server.entry):
        return build_path_in_program(problem, server)
    return problem


def _type_is_a_guess(problem: Problem, server: Server) -> Problem:
    """The last part of a URL tells its transport."""
    last_part = server.entry["url"].rpartition("/")[2]
    if STAND_IN.search(last_part):
        return problem.as_unsafe()
    return problem


def _leave_entry_out(problem: Problem, server: Server) -> Problem:
    if problem.fix:
        return problem
    return problem._replace(remedy="Leave the entry out.")


def _deny_in(deny_list: str, problem: Problem, server: Server) -> Problem:
    return problem._replace(remedy=f"List them in `{deny_list}`, as {tool_name(server.name, 'TOOL')}.")


def _deny_in_program(problem: Problem, server: Server) -> Problem:
    if server.source.path.suffix == ".py":
        return _deny_in("disallowed_tools", problem, server)
    return _deny_in("disallowedTools", problem, server)


_NOT_JSON: tuple[FormatName, ...] = ("subagent", "program", "workflow")
TYPE_OF_COMPUTED_URL: _ByFormat = dict.fromkeys(_NOT_JSON, _type_is_a_guess)
NO_OFF_LIST: _ByFormat = dict.fromkeys(_NOT_JSON, _leave_entry_out)
OWN_DENY_LIST: _ByFormat = {
    "subagent": partial(_deny_in, "disallowedTools"),
    "program": _deny_in_program,
    "workflow": partial(_deny_in, "--disallowedTools"),
}


def only_reported(problem: Problem, document: Document) -> Problem:
    """A repeated key in code or YAML may be an override that is meant."""
    return problem._replace(fix=None)


def sdk_option(program: Source) -> tuple[str, str]:
    """The option of the Agent SDK that holds the servers, and what the program's language calls its value."""
    if program.path.suffix == ".py":
        return "mcp_servers", "a dictionary"
    return CONTAINER, "an object"


def list_in_program(problem: Problem, document: Document) -> Problem:
    servers = document.root.members()[CONTAINER]
    if not isinstance(servers.data, list):
        return problem
    option, kind = sdk_option(document.source)
    message = f"The Agent SDK takes `{option}` as {kind}, and no server loads from a list."
    return problem_at(servers.start, message, "Put each entry under its name.")
