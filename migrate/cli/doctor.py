"""`migrate doctor`."""

from typing import Annotated

import typer

from migrate.cli.options import TextOrJson


def doctor(
    connect: Annotated[
        bool, typer.Option("--connect", help="Start or contact each approved server, and list its tools.")
    ] = False,
    servers: Annotated[
        list[str] | None,
        typer.Option(
            "--server", metavar="NAME", help="Only this server. --connect runs it even if it is not approved."
        ),
    ] = None,
    output_format: TextOrJson = "text",
) -> None:
    """Find out why a server does not connect from this directory.

    \b
    Examples:
      migrate doctor
      migrate doctor --connect
      migrate doctor --connect --server docs
    """
    from migrate.doctor.examination import examine
    from migrate.report import doctor as report
    from migrate.report import terminal
    from migrate.workspace.workspace import open_workspace

    progress = report.ProgressLine(terminal.err())
    result = examine(open_workspace(), servers or (), connect=connect, progress=progress, reads_logs=True)
    if output_format == "json":
        terminal.out().write(report.as_json(result))
    else:
        report.print_table(terminal.out(), result)
        terminal.err().paragraph(report.tally(result, connected=connect))
    raise typer.Exit(1 if result.failed else 0)
