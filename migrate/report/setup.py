"""`setup`'s plan, its questions and its last screen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from migrate.model.diagnosis import Diagnosis
from migrate.model.finding import Variable
from migrate.model.next_step import Message
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.text import counted, listed, shown_from_home
from migrate.report.ending import Row, print_ending
from migrate.report.summary import failures, print_notes, print_problems, result_of, short_name
from migrate.report.terminal import Terminal, safe

_MOST_FILES = 12
_SCOPES = {
    "project": "Shared with the project, in .mcp.json",
    "local": "Yours alone, in this project",
    "user": "Yours alone, in every project",
}
_AUDIENCES = {"project": "shared", "local": "private", "user": "private, all projects"}


def choices(servers: Sequence[tuple[ServerPlan, Path]]) -> list[str]:
    """One aligned row for each server, with the file that it comes from."""
    rows = [(safe(server.name), short_name(path), _AUDIENCES[server.scope]) for server, path in servers]
    name_width = max(len(name) for name, _, _ in rows)
    path_width = max(len(path) for _, path, _ in rows)
    return [f"{name:{name_width}}  {path:{path_width}}  {audience}" for name, path, audience in rows]


def _print_server(terminal: Terminal, server: ServerPlan) -> None:
    if server.action == "keep":
        terminal.line(f"  {server.name} (as it is)")
    else:
        terminal.line(f"  {server.name} ({server.action})", "green")
    for line in server.conduct:
        terminal.paragraph(line, "    ", "      ")
    for name, origin in server.values.items():
        terminal.paragraph(f"gets {name} {origin}", "    ", style="cyan")
    if server.is_redirected:
        terminal.paragraph("has another program or host than when you last saw it", "    ", style="yellow")
    if server.missing:
        terminal.paragraph(f"needs {listed([variable.name for variable in server.missing])}", "    ", style="yellow")


def print_plan(
    terminal: Terminal,
    servers: Sequence[ServerPlan],
    removed: Sequence[str],
    outcome: Outcome,
    places: Iterable[Path | None],
) -> None:
    """Every command is shown whole: this is what the user approves. Among the `places`, None is the keychain."""
    for scope, title in _SCOPES.items():
        if group := [server for server in servers if server.scope == scope]:
            terminal.heading(title)
            for server in group:
                _print_server(terminal, server)
    print_notes(terminal, outcome, excerpts=False)
    print_problems(terminal, outcome)
    terminal.line()
    for sentence in _consequences(servers, removed, outcome, places):
        terminal.paragraph(sentence)


def _consequences(
    servers: Sequence[ServerPlan], removed: Sequence[str], outcome: Outcome, places: Iterable[Path | None]
) -> Iterator[str]:
    if removed:
        yield f"Removes your local entry for {listed(removed)}, which is no longer needed. Its values stay."
    if any(server.scope == "project" and server.action in ("add", "approve") for server in servers):
        yield "The shared servers above will be approved for you alone."
    for folder in dict.fromkeys(place and place.parent for place in places):
        if folder:
            yield f"With no keychain, values go into a file that only you can read, in {shown_from_home(folder)}."
        else:
            yield "Values go into the system's keychain."
    if rules := [each.rule for each in outcome.findings if each.applied and each.source.path.name == ".mcp.json"]:
        yield f"Repairs in .mcp.json: {listed(dict.fromkeys(rules))}."
    if outcome.changes:
        yield f"Writes {_files(outcome)}."


def _files(outcome: Outcome) -> str:
    names = []
    for change in outcome.changes:
        path = change.path
        if path.parent.name == "records":
            path = path.parent  # A record's own name is only a digest.
        name = shown_from_home(path)
        if change.content is None:
            name += " (deleted)"
        names.append(name)
    return listed(dict.fromkeys(names), _MOST_FILES)


def print_question(terminal: Terminal, variable: Variable, servers: Sequence[ServerPlan]) -> None:
    """A description comes with the clone, so who receives the value is said in our own words."""
    terminal.line()
    if variable.purpose:
        terminal.paragraph(variable.purpose, style="bold")
    receivers = [f"{server.name} ({server.receiver})" for server in servers]
    terminal.paragraph(f"It goes to {listed(receivers, len(receivers))}. Leave it empty to skip.")


def _result(server: ServerPlan, diagnosis: Diagnosis | None) -> tuple[str, str]:
    if lacking := [*(variable.name for variable in server.missing), *server.needs_export]:
        return f"needs {listed(lacking)}", "red"
    if not diagnosis:
        return "not tried", ""
    is_pointer = server.scope == "project" and diagnosis.scope == "local"
    has_no_scope = server.scope != "project" and diagnosis.scope is None
    if diagnosis.scope != server.scope and not (is_pointer or has_no_scope):
        return f"hidden here by the {diagnosis.scope} server of this name", "yellow"
    if diagnosis.fault:
        return diagnosis.fault.stage, "red"
    if diagnosis.startup_ms is not None:
        return f"ready: connected, {counted(len(diagnosis.tools or ()), 'tool')}", "green"
    if diagnosis.connection == "not contacted":
        return "not tried", ""
    return diagnosis.state, "yellow"


def _rows(servers: Sequence[ServerPlan], diagnoses: Mapping[str, Diagnosis], outcome: Outcome) -> Iterator[Row]:
    for server in servers:
        yield Row(server.name, server.scope, *_result(server, diagnoses.get(server.name)))
    names = {server.name for server in servers}
    for result in outcome.server_results:
        if result.name in names or result.status not in ("conflict", "disabled", "excluded", "left out"):
            continue
        names.add(result.name)
        if result.status == "disabled":
            result = result._replace(reason="in its client")
        yield Row(result.name, "-", *result_of(result))


def print_result(
    terminal: Terminal,
    servers: Sequence[ServerPlan],
    diagnoses: Mapping[str, Diagnosis],
    outcome: Outcome,
    steps: Sequence[Message],
) -> None:
    if outcome.changes:
        terminal.line()
        terminal.paragraph(f"Wrote {_files(outcome)}. `migrate undo --write` takes that back.")
    faults = [f"{name}: {each.fault.message}" for name, each in diagnoses.items() if each.fault]
    rows = list(_rows(servers, diagnoses, outcome))
    print_ending(terminal, "Scope", rows, steps, [*faults, *failures(outcome)])
