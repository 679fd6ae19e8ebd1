"""`migrate convert`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from migrate.cli.options import PATH_MODES, Ignore, Launcher, Unsafe, Write, known, rules
from migrate.model.text import PathMode, json_text, listed, shown

if TYPE_CHECKING:
    from migrate.convert.sources import Sources
    from migrate.model.outcome import Outcome

# A program that reads the commands from a pipe gets the same default on every system.
_IN_POWERSHELL = os.name == "nt" and "SHELL" not in os.environ and os.isatty(1)
_OWN_SHELL: Literal["posix", "powershell"] = "powershell" if _IN_POWERSHELL else "posix"


def complete_client(incomplete: str) -> list[str]:
    from migrate.clients.registry import CLIENTS

    return [name for name in CLIENTS if name.startswith(incomplete)]


def convert(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files, folders, a link, a command, a URL, or - for standard input. Default: all in the project.",
        ),
    ] = None,
    client: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="CLIENT",
            help="desktop, cursor, vscode, codex... Default: recognised.",
            autocompletion=complete_client,
        ),
    ] = None,
    project: Annotated[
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
        Literal["project", "local", "user"] | None,
        typer.Option(help="project is the shared .mcp.json; local and user are yours alone, for one project or all."),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Another target.")] = None,
    output_format: Annotated[
        Literal["diff", "json", "add-json"], typer.Option("--format", help="What to print.")
    ] = "diff",
    shell: Annotated[
        Literal["posix", "powershell"], typer.Option(help="The shell for add-json commands.")
    ] = _OWN_SHELL,
    write: Write = False,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if the target lacks a server or a change.")] = False,
    paths: Annotated[PathMode | None, typer.Option(help=f"{PATH_MODES} Default: absolute.")] = None,
    launcher: Launcher = None,
    secrets: Annotated[
        Literal["env", "keep"] | None,
        typer.Option(help="Move literal secrets to variables, or keep them. Default: env for a project, else keep."),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Write this unsure value out, for all to read. May be repeated."),
    ] = None,
    on_conflict: Annotated[
        Literal["keep", "replace"] | None, typer.Option(help="What to do when the target has another entry of a name.")
    ] = None,
    include_disabled: Annotated[
        bool, typer.Option("--include-disabled", help="Bring disabled servers too, switched off.")
    ] = False,
    unsafe: Unsafe = False,
    ignore: Ignore = None,
    as_hook: Annotated[bool, typer.Option("--hook", hidden=True)] = False,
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
    from migrate.cli.plans import preview
    from migrate.clients.registry import CLIENTS
    from migrate.convert import plan as converting
    from migrate.convert.advice import Invocation
    from migrate.convert.inputs.received import is_pasted
    from migrate.convert.merger import MergeRules
    from migrate.convert.sources import NoSourceError, gather
    from migrate.lint.run import Options
    from migrate.report import summary, terminal
    from migrate.workspace.git import reaches_git

    if write and (check or output_format == "add-json"):
        raise typer.BadParameter(f"--write cannot be combined with {'--check' if check else '--format add-json'}.")
    client = client and known(client, list(CLIENTS), "client", f"Choose from: {', '.join(CLIENTS)}.")
    options = Options(ignore=rules(ignore), fixing=True, unsafe=unsafe, paths=paths, launcher=launcher)
    words = [word for word in sys.argv[1:] if word != "--hook"]
    if as_hook:
        from migrate.cli import hook

        hook.sync_if_chosen()
        if not files:
            files = hook.sources_to_name(CLIENTS[client] if client else None)
            words += files
    try:
        sources = gather(files or (), CLIENTS[client] if client else None, root, scope, output, project, pick)
    except NoSourceError:
        if not check:
            raise
        return terminal.err().line("No other client has a config here, so there is nothing to keep in step.")
    prints_entries = output_format != "diff" and not (write or check)
    is_private = sources.scope != "project" and not reaches_git(sources.target.path)
    request = converting.Request(
        options,
        server or (),
        rules=MergeRules(on_conflict, any_clone=check),
        keep_secrets=secrets == "keep" if secrets else is_private,
        share=share or (),
        include_disabled=include_disabled,
        entries_only=prints_entries,
        reads_target=not (prints_entries and output_format == "json"),
        named_target=output is not None,
    )
    # What was pasted may hold a secret in a form that no mask can see.
    words = ["SOURCE" if word in (files or ()) and is_pasted(word) else word for word in words]
    invocation = Invocation(words, is_preview=not (write or prints_entries), is_check=check)
    plan = partial(converting.convert, sources, request, invocation)
    backups: list[Path] = []
    if write:
        from migrate.changes.commit import carry_out

        outcome, backups = carry_out(plan)
    else:
        outcome = plan()
    if as_hook:
        hook.conclude_check(outcome)
    steps = []
    if output_format != "diff":
        steps = _print_entries(outcome, sources, shell if output_format == "add-json" else None)
    elif not write:
        preview(outcome, sources.root)
    if outcome.changes or outcome.servers:
        verdict = ""
    elif outcome.server_results:
        verdict = f"Nothing to change in {shown(sources.target.path)}."
    else:
        verdict = f"No servers in {listed([shown(source.path) for source, _ in sources.readings])}."
    summary.print_summary(terminal.err(), outcome, steps, backups if write else None, verdict)
    raise typer.Exit(1 if outcome.count("error") or (check and outcome.changes) else 0)


def _print_entries(outcome: "Outcome", sources: "Sources", shell: Literal["posix", "powershell"] | None) -> list[str]:
    """As JSON or, given a shell, as commands. Returns what to do about them."""
    from migrate.report import terminal
    from migrate.report.commands import add_json_commands
    from migrate.secrets.mask import masked

    text = json_text({"mcpServers": outcome.servers}, indent=2) + "\n"
    steps = (
        [] if masked(text) == text else ["Warning: this output holds a secret. Keep it out of logs and shell history."]
    )
    if shell:
        text = add_json_commands(outcome.servers, sources.scope, shell, outcome.replaced)
        steps += ["Run these commands" + ("." if sources.scope == "user" else f" in {sources.root}.")] * bool(text)
    terminal.out().write(text)
    return steps
