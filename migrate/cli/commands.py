"""`check`, `fix` and `convert` on the command line: each runs, prints its result and returns the exit code."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from migrate.api import operations
from migrate.api.options import PathName, rules
from migrate.claude.places import git_top
from migrate.model.next_step import CommandLine, Message, prefixed
from migrate.model.text import QuotingShell, listed, shown
from migrate.report import findings, terminal


def call(command: str, arguments: dict[str, Any]) -> int:
    """`arguments` are by the API's names. Those that are None were not given."""
    given = {name: value for name, value in arguments.items() if value is not None}
    function: Any = {"check": check, "fix": fix, "convert": convert}[command]
    return int(function(**given))


def check(files: Sequence[PathName] = (), format: str = "text", **options: Any) -> int:
    result = operations.check(files or None, **options)
    found = result.outcome.findings
    out, err = terminal.out(), terminal.err()
    if format == "text":
        findings.print_text(out, found)
        for note in result.outcome.notes:
            err.paragraph(note)
        err.paragraph(findings.tally(result.outcome, _fix_command(files, options)))
    elif format == "json":
        out.write(findings.as_json(found))
    elif format == "github":
        out.write(findings.as_annotations(found, git_top(Path.cwd())))
    else:
        from migrate.rules.manual import page

        names = sorted({finding.rule for finding in found})
        out.write(findings.as_sarif(found, {name: page(name).summary for name in names}, git_top(Path.cwd())))
    return not result.ok


def fix(files: Sequence[PathName] = (), **options: Any) -> int:
    from migrate.report import summary

    result = operations.fix(files or None, **options)
    steps = []
    verdict: Message = ""
    if not result.outcome.changes:
        verdict = prefixed("Nothing to fix. ", findings.tally(result.outcome, _fix_command(files, options)))
    elif result.backups is None:
        from migrate.report.diff import preview

        preview(result.outcome, result.root)
        steps.append(summary.NOT_WRITTEN)
    summary.print_summary(terminal.err(), result.outcome, steps, result.backups, verdict)
    return not result.ok


def _fix_command(files: Sequence[PathName], options: dict[str, Any]) -> CommandLine:
    """The `fix` that works on the same files and rules as this run."""
    arguments = []
    for file in files:
        name = shown(Path(file))
        if name.startswith("-") and name != "-":
            name = f"./{name}"
        arguments.append(name)
    chosen = {name: ",".join(sorted(rules(name, options.get(name, ())))) for name in ("select", "ignore")}
    return CommandLine("fix", arguments, chosen | {name: options.get(name) for name in ("paths", "launcher")})


def own_shell() -> QuotingShell:
    """A program that reads the commands from a pipe gets the same default on every system."""
    if os.name == "nt" and "SHELL" not in os.environ and os.isatty(1):
        return "powershell"
    return "posix"


def convert(files: Sequence[str] = (), hook: bool = False, **options: Any) -> int:
    from migrate.report import summary

    if hook:
        from migrate.cli.hook import run_hook

        return run_hook(files, options)
    result = operations.convert(files or None, **options)
    outcome = result.outcome
    if result.target is None:
        terminal.err().line(summary.NO_OTHER_CLIENT)
        return 0

    steps = []
    output_format = options.get("format", "diff")
    if output_format != "diff":
        from migrate.report.entries import steps_for_entries

        terminal.out().write(result.entries)
        steps = steps_for_entries(outcome, output_format, result.scope, result.root)
    elif result.backups is None:
        from migrate.report.diff import preview

        preview(outcome, result.root)

    if outcome.changes or outcome.servers:
        verdict = ""
    elif outcome.server_results:
        verdict = f"Nothing to change in {shown(result.target)}."
    else:
        verdict = f"No servers in {listed([shown(path) for path in outcome.clients])}."
    summary.print_summary(terminal.err(), outcome, steps, result.backups, verdict)
    return not result.ok
