"""`setup`'s plan, its questions and its last screen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from migrate.model.diagnosis import Diagnosis
from migrate.model.finding import Variable
from migrate.model.next_step import Message
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.text import counted, listed, shown_from_home
from migrate.report.ending import Ending, Row, print_ending
from migrate.report.findings import print_text
from migrate.report.summary import failures, print_problems, result_of, short_name
from migrate.report.terminal import Terminal, safe

_MOST_FILES = 12
_SCOPES = {
    "project": "Shared with the project, in .mcp.json",
    "local": "Yours alone, in this project",
    "user": "Yours alone, in every project",
}
_AUDIENCES = {"project": "shared", "local": "private", "user": "private, all projects"}


def choices(servers: Sequence[tuple[ServerPlan, Path]]) -> list[str]:
    rows = [(safe(server.name), short_name(path), _AUDIENCES[server.scope]) for server, path in servers]
    widths = [max((len(row[at]) for row in rows), default=0) for at in (0, 1)]
    return [f"{name.ljust(widths[0])}  {path.ljust(widths[1])}  {audience}" for name, path, audience in rows]


def _print_server(terminal: Terminal, server: ServerPlan) -> None:
    terminal.line(
        f"  {server.name} ({'as it is' if server.action == 'keep' else server.action})",
        "" if server.action == "keep" else "green",
    )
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
    if notes := [finding for finding in outcome.findings if finding.severity == "note" and not finding.applied]:
        terminal.heading("Good to know")
        print_text(terminal, notes, excerpts=False)
    print_problems(terminal, outcome)
    terminal.line()
    if removed:
        terminal.paragraph(
            f"Removes your local entry for {listed(removed)}, which is no longer needed. Its values stay."
        )
    if any(server.scope == "project" and server.action in ("add", "approve") for server in servers):
        terminal.paragraph("The shared servers above will be approved for you alone.")
    for folder in dict.fromkeys(place and place.parent for place in places):
        if folder:
            terminal.paragraph(
                f"With no keychain, values go into a file that only you can read, in {shown_from_home(folder)}."
            )
        else:
            terminal.paragraph("Values go into the system's keychain.")
    fixes = (each for each in outcome.findings if each.applied and each.source.path.name == ".mcp.json")
    if rules := dict.fromkeys(finding.rule for finding in fixes):
        terminal.paragraph(f"Repairs in .mcp.json: {listed(rules)}.")
    if outcome.changes:
        terminal.paragraph(f"Writes {_files(outcome)}.")


def _files(outcome: Outcome) -> str:
    names = []
    for change in outcome.changes:
        # A record's own name is only a digest.
        name = shown_from_home(change.path.parent if change.path.parent.name == "records" else change.path)
        names.append(f"{name} (deleted)" if change.content is None else name)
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
    if diagnosis.scope not in (server.scope, "local" if server.scope == "project" else None):
        return f"hidden here by the {diagnosis.scope} server of this name", "yellow"
    if diagnosis.fault:
        return diagnosis.fault.stage, "red"
    if diagnosis.startup_ms is not None:
        return f"ready: connected, {counted(len(diagnosis.tools or ()), 'tool')}", "green"
    return ("not tried", "") if diagnosis.connection == "not contacted" else (diagnosis.state, "yellow")


def _rows(servers: Sequence[ServerPlan], diagnoses: Mapping[str, Diagnosis], outcome: Outcome) -> Iterator[Row]:
    for server in servers:
        yield Row(server.name, server.scope, *_result(server, diagnoses.get(server.name)))
    names = {server.name for server in servers}
    for fate in outcome.server_results:
        if fate.name not in names and fate.status in ("conflict", "disabled", "excluded", "left out"):
            names.add(fate.name)
            yield Row(
                fate.name, "-", *result_of(fate._replace(reason="in its client") if fate.status == "disabled" else fate)
            )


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
    print_ending(terminal, Ending(["Server", "Scope", "Result"], rows, steps, [*faults, *failures(outcome)]))
