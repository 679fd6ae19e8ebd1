"""The definition of the command line. Each command loads what it needs only when it runs."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import typer

from migrate import __version__
from migrate.api.options import ConvertFormat, OnConflict, OptionError, SecretsChoice, known_rule
from migrate.claude.places import Scope
from migrate.cli import commands
from migrate.cli.doctor import doctor
from migrate.cli.options import TextOrJson, Write
from migrate.cli.secret import secret
from migrate.cli.setup import setup
from migrate.cli.sync import sync
from migrate.cli.undo import undo
from migrate.command.launcher.launch import LauncherMode
from migrate.model.source import RefusedError
from migrate.model.text import PathMode, QuotingShell
from migrate.report import terminal
from migrate.workspace.workspace import open_workspace


def _complete_rule(incomplete: str) -> list[str]:
    from migrate.rules.registry import rule_names

    return [name for name in rule_names() if name.startswith(incomplete)]


def _complete_client(incomplete: str) -> list[str]:
    from migrate.clients.registry import CLIENTS

    return [name for name in CLIENTS if name.startswith(incomplete)]


_OWN_SHELL = commands.own_shell()
Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the whole project.", readable=False),
]
Select = Annotated[
    list[str] | None,
    typer.Option(metavar="RULE", help="Only this rule. May be repeated.", autocompletion=_complete_rule),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="RULE", help="Skip this rule. May be repeated.", autocompletion=_complete_rule),
]
Unsafe = Annotated[bool, typer.Option("--unsafe", help="Also make the fixes that guess at what was meant.")]
_PATH_MODES = "absolute fits this machine, portable works in any clone, relative only from the root."
Launcher = Annotated[
    LauncherMode | None,
    typer.Option(help="For cwd, envFile and the root: file works on every system, inline writes no launcher file."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from migrate.claude import MEASURED_VERSION

        typer.echo(f"migrate {__version__} (measured against Claude Code {MEASURED_VERSION})")
        raise typer.Exit


def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Move MCP servers into Claude Code, and repair configs that silently fail.

    \b
    Examples:
      migrate setup            from your editors' configs to connected servers
      migrate convert          show what your editors' configs would add
      migrate convert --write  add it to .mcp.json
      migrate fix --write      repair the project's Claude Code configs
      migrate doctor           find out why a server does not connect

    Exit 0 means done or clean, 1 that you have to act, and 2 that the run was refused and changed nothing.
    """


def convert(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files, folders, a link, a command, a URL, or - for standard input. Default: all in the project.",
        ),
    ] = None,
    from_: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="CLIENT",
            help="desktop, cursor, vscode, codex... Default: recognised.",
            autocompletion=_complete_client,
        ),
    ] = None,
    from_project: Annotated[
        str | None,
        typer.Option("--from-project", metavar="KEY", help="The local servers of another project in ~/.claude.json."),
    ] = None,
    server: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this server. May be repeated.")] = None,
    pick: Annotated[
        int | None, typer.Option(metavar="N", help="Which one, where a text has several ways to run a server.")
    ] = None,
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The project root, for paths and the target.")
    ] = None,
    scope: Annotated[
        Scope | None,
        typer.Option(help="project is the shared .mcp.json; local and user are yours alone, for one project or all."),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Another target.")] = None,
    format: Annotated[ConvertFormat, typer.Option("--format", help="What to print.")] = "diff",
    shell: Annotated[QuotingShell, typer.Option(help="The shell for add-json commands.")] = _OWN_SHELL,
    write: Write = False,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if the target lacks a server or a change.")] = False,
    paths: Annotated[PathMode | None, typer.Option(help=f"{_PATH_MODES} Default: absolute.")] = None,
    launcher: Launcher = None,
    secrets: Annotated[
        SecretsChoice | None,
        typer.Option(help="Move literal secrets to variables, or keep them. Default: env for a project, else keep."),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Write this unsure value out, for all to read. May be repeated."),
    ] = None,
    on_conflict: Annotated[
        OnConflict | None, typer.Option(help="What to do when the target has another entry of a name.")
    ] = None,
    include_disabled: Annotated[
        bool, typer.Option("--include-disabled", help="Bring disabled servers too, switched off.")
    ] = False,
    unsafe: Unsafe = False,
    ignore: Ignore = None,
    hook: Annotated[bool, typer.Option("--hook", hidden=True)] = False,
) -> None:
    """Bring another client's servers into Claude Code.

    \b
    Examples:
      migrate convert cursor.json               show the diff
      migrate convert --paths portable --write  all editors' configs, to commit
      migrate convert --from desktop --write    Claude Desktop's, for all projects
      migrate convert README.md                 the server that a README describes
      migrate convert - --format add-json       a pasted snippet, as commands
    """
    raise typer.Exit(commands.call("convert", locals()))


def check(
    files: Files = None,
    format: Annotated[
        Literal["text", "json", "github", "sarif"], typer.Option("--format", help="How to print the findings.")
    ] = "text",
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    select: Select = None,
    ignore: Ignore = None,
) -> None:
    """Find what Claude Code would skip or misread.

    \b
    Examples:
      migrate check
      migrate check ~/.claude.json
      migrate check --strict --format github
    """
    raise typer.Exit(commands.call("check", locals()))


def fix(
    files: Files = None,
    write: Write = False,
    unsafe: Unsafe = False,
    paths: Annotated[
        PathMode | None,
        typer.Option("--paths", help=f"{_PATH_MODES} Default: relative if git tracks the file, else absolute."),
    ] = None,
    launcher: Launcher = None,
    default_paths: Annotated[
        PathMode | None, typer.Option(help="The mode when neither --paths nor .migrate.toml gives one.")
    ] = None,
    select: Select = None,
    ignore: Ignore = None,
) -> None:
    """Repair Claude Code's configs in place.

    \b
    Examples:
      migrate fix                           show the diff
      migrate fix --write                   apply it
      migrate fix --paths portable --write  make .mcp.json work in any clone
    """
    raise typer.Exit(commands.call("fix", locals()))


def timeouts(
    measure: Annotated[
        str | None, typer.Option(metavar="EVENT", help="Run this event's hooks against an API that never answers.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --measure, run the hooks without asking.")] = False,
    output_format: TextOrJson = "text",
) -> None:
    """Show which timer ends a long call, and how to raise it.

    \b
    Examples:
      migrate timeouts
      MCP_TOOL_TIMEOUT=600000 migrate timeouts
      migrate timeouts --measure UserPromptSubmit
    """
    if measure is not None:
        raise typer.Exit(_measure_hooks(measure, yes, output_format))
    from migrate.doctor.timeouts import timer_report
    from migrate.report.timeouts import as_json, print_text

    report = timer_report(open_workspace())
    if output_format == "json":
        terminal.out().write(as_json(report))
    else:
        print_text(terminal.out(), report)
    raise typer.Exit(1 if report.problems else 0)


def _measure_hooks(event: str, yes: bool, output_format: str) -> int:
    from migrate.doctor.measure import hooks_of, measure
    from migrate.report import timeouts as report

    session = open_workspace().session
    err = terminal.err()
    hooks = hooks_of(session, event)
    report.print_plan(err, [run for run, _ in hooks])
    with suppress(typer.Abort):
        if not yes and sys.stdin and sys.stdin.isatty() and err.is_interactive:
            yes = typer.confirm("Run them?", err=True)
    if not yes:
        raise RefusedError("Nothing was run. To run these hooks, agree on a terminal or add --yes.")
    runs = measure(session, hooks, partial(report.print_progress, err))
    if output_format == "json":
        terminal.out().write(report.runs_as_json(event, runs))
    else:
        report.print_runs(terminal.out(), runs)
    return int(any(run.fits is False for run in runs))


def explain(
    rule: Annotated[str | None, typer.Argument(help="Default: list every rule.", autocompletion=_complete_rule)] = None,
) -> None:
    """Show what a rule means, with an example.

    \b
    Examples:
      migrate explain
      migrate explain missing-type
    """
    from migrate.rules.manual import page
    from migrate.rules.registry import rule_names

    out = terminal.out()
    if rule is None:
        out.table(["Rule", "What is wrong"], [([name, page(name).summary], "") for name in rule_names()])
        return
    found = page(known_rule(rule.strip("[]")))
    out.line(found.rule, "bold")
    for part in found.rendered().rstrip().split("\n\n"):
        out.line()
        if part.startswith(("    ", "|", "- ")):
            out.write(f"{part}\n")
        else:
            out.paragraph(" ".join(part.split()))


def run(server: Annotated[str, typer.Argument(metavar="SERVER", help="Its name in the config.")]) -> None:
    """Start a server with its private values. Claude Code runs this.

    \b
    Examples:
      migrate run tracker  what the pointer that `setup` wrote for `tracker` does
    """
    from migrate.serve.run import run
    from migrate.workspace.workspace import open_workspace

    run(open_workspace(), server)


def headers() -> None:
    """Give a server's private headers to Claude Code, which runs this.

    \b
    Examples:
      "headersHelper": "claude-mcp-migrate headers"  what `setup` adds to an entry
    """
    from migrate.serve.headers import print_headers
    from migrate.workspace.workspace import open_workspace

    print_headers(open_workspace())


COMMANDS: dict[str, Callable[..., None]] = {
    "setup": setup,
    "secret": secret,
    "convert": convert,
    "check": check,
    "fix": fix,
    "sync": sync,
    "undo": undo,
    "doctor": doctor,
    "timeouts": timeouts,
    "explain": explain,
    "run": run,
    "headers": headers,
}


def _with_usage_on_error(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        try:
            command(**arguments)
        except OptionError as error:
            raise typer.BadParameter("\n".join(error.args)) from None

    return wrapper


def run_typer(words: list[str]) -> NoReturn:
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # They would print local variables, secrets among them.
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(overview)
    names = list(COMMANDS)
    if words and words[0] in COMMANDS:
        names = words[:1]  # Typer takes time to inspect each command that it is given.
    for name in names:
        command = COMMANDS[name]
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(_with_usage_on_error(command))
    sys.exit(app(prog_name="migrate"))
