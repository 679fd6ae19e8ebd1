"""`check`, `fix` and `convert`, from options to files on disk. The command line and the API both call these."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from pathlib import Path

from migrate.api import options
from migrate.api.options import ConvertFormat, OnConflict, PathName, SecretsChoice
from migrate.api.result import Completed
from migrate.claude.places import Scope
from migrate.command.launcher.launch import LauncherMode
from migrate.model.next_step import CommandLine, OptionValue
from migrate.model.outcome import Outcome
from migrate.model.source import RefusedError
from migrate.model.text import PathMode, QuotingShell
from migrate.workspace.workspace import Workspace, open_workspace


def check(
    files: Iterable[PathName] | None = None,
    *,
    strict: bool = False,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
) -> Completed:
    """Finds what Claude Code would skip or misread in these files and folders, or else in the whole project."""
    from migrate.lint import project
    from migrate.lint.run import Options

    with _one_run() as workspace:
        options.require(bool, strict=strict)
        named = list(map(Path, options.path_names("files", files)))
        chosen = Options(options.rules("select", select), options.rules("ignore", ignore))
        if _is_empty(files, named) or _is_empty(select, chosen.select):
            return Completed(Outcome([]), workspace.root, ok=True)
        outcome = project.check(workspace, named, chosen)
        fails = outcome.count("error") or (strict and outcome.findings)
        return Completed(outcome, workspace.root, ok=not fails)


def fix(
    files: Iterable[PathName] | None = None,
    *,
    write: bool = False,
    unsafe: bool = False,
    paths: PathMode | None = None,
    launcher: LauncherMode | None = None,
    default_paths: PathMode | None = None,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
) -> Completed:
    """Repairs Claude Code's configs in these files and folders, or else in the whole project."""
    from migrate.lint import project
    from migrate.lint.run import Options

    with _one_run() as workspace:
        options.require(bool, write=write, unsafe=unsafe)
        options.require_choice(PathMode, paths=paths, default_paths=default_paths)
        options.require_choice(LauncherMode, launcher=launcher)
        named = list(map(Path, options.path_names("files", files)))
        chosen = Options(
            options.rules("select", select),
            options.rules("ignore", ignore),
            fixing=True,
            unsafe=unsafe,
            paths=paths,
            launcher=launcher,
            default_paths=default_paths,
        )
        if _is_empty(files, named) or _is_empty(select, chosen.select):
            return Completed(Outcome([]), workspace.root, ok=True)
        outcome, backups = _make(
            "fix", lambda: project.check(workspace.fresh(), named, chosen, write), workspace, write
        )
        fails = outcome.count("error") or (outcome.changes and not write)
        return Completed(outcome, workspace.root, ok=not fails, backups=backups)


def convert(
    sources: Iterable[PathName] | None = None,
    *,
    from_: str | None = None,
    from_project: PathName | None = None,
    server: Iterable[str] | None = None,
    pick: int | None = None,
    root: PathName | None = None,
    scope: Scope | None = None,
    output: PathName | None = None,
    format: ConvertFormat = "diff",
    shell: QuotingShell = "posix",
    write: bool = False,
    check: bool = False,
    paths: PathMode | None = None,
    launcher: LauncherMode | None = None,
    secrets: SecretsChoice | None = None,
    share: Iterable[str] = (),
    on_conflict: OnConflict | None = None,
    include_disabled: bool = False,
    unsafe: bool = False,
    ignore: Iterable[str] = (),
) -> Completed:
    """Brings other clients' servers into Claude Code.

    A source is a file, a folder or pasted text. Without `sources`, it takes every client's config in the project.
    """
    from migrate.convert import plan
    from migrate.convert.advice import Invocation
    from migrate.convert.inputs.received import is_pasted
    from migrate.convert.merger import MergeRules
    from migrate.convert.sources import NoSourceError, gather
    from migrate.lint.run import Options
    from migrate.workspace.git import reaches_git

    with _one_run() as workspace:
        options.require(bool, write=write, check=check, include_disabled=include_disabled, unsafe=unsafe)
        options.require_position(pick)
        options.require(str, format=format, shell=shell)
        options.require_choice(Scope, scope=scope)
        options.require_choice(ConvertFormat, format=format)
        options.require_choice(QuotingShell, shell=shell)
        options.require_choice(PathMode, paths=paths)
        options.require_choice(LauncherMode, launcher=launcher)
        options.require_choice(SecretsChoice, secrets=secrets)
        options.require_choice(OnConflict, on_conflict=on_conflict)
        if write:
            _refuse_with_write(check, format)
        words = options.path_names("sources", sources)
        client = options.client(from_)
        project = options.optional_path_name("from_project", from_project)
        root = options.optional_path("root", root)
        output = options.optional_path("output", output)
        servers = options.names("server", server)
        share = options.names("share", share)
        ignored = options.rules("ignore", ignore)
        if _is_empty(sources, words) or _is_empty(server, servers):
            return Completed(Outcome([]), workspace.root, ok=True)

        try:
            found = gather(workspace, words, client, root, scope, output, project, pick)
        except NoSourceError:
            if not check:
                raise
            return Completed(Outcome([]), workspace.root, ok=True)

        keep_secrets = secrets == "keep"
        if secrets is None:
            keep_secrets = found.scope != "project" and not reaches_git(found.target.path)
        entries_only = format != "diff" and not (write or check)
        request = plan.Request(
            Options(ignore=ignored, fixing=True, unsafe=unsafe, paths=paths, launcher=launcher),
            servers,
            rules=MergeRules(on_conflict, any_clone=check),
            keep_secrets=keep_secrets,
            share=share,
            include_disabled=include_disabled,
            entries_only=entries_only,
            reads_target=not (entries_only and format == "json"),
            named_target=output is not None,
        )
        flags: dict[str, OptionValue] = {
            "from": from_,
            "from_project": project,
            "server": servers,
            "pick": pick,
            "root": root,
            "scope": scope,
            "output": output,
            "format": format != "diff" and format,
            "shell": shell != "posix" and shell,
            "paths": paths,
            "launcher": launcher,
            "secrets": secrets,
            "on_conflict": on_conflict,
            "include_disabled": include_disabled,
            "unsafe": unsafe,
            "ignore": ",".join(sorted(ignored)),
            "write": write,
            "share": share,
        }
        # What was pasted may hold a secret in a form that no mask can see, so advice does not repeat it.
        arguments = ["SOURCE" if is_pasted(word) else word for word in words]
        command = CommandLine("convert", arguments, flags)
        invocation = Invocation(command, is_preview=not (write or entries_only), is_check=check)
        outcome, backups = _make(
            "convert", lambda: plan.convert(workspace, found, request, invocation), workspace, write
        )

        fails = outcome.count("error") or (check and outcome.changes)
        entries = ""
        if format != "diff":
            from migrate.report.entries import entries_text

            entries = entries_text(outcome, found.scope, format, shell)
        return Completed(outcome, found.root, not fails, backups, found.target.path, found.scope, entries)


def _refuse_with_write(check: bool, format: ConvertFormat) -> None:
    if check:
        raise options.OptionError("--write cannot be combined with --check.")
    if format == "add-json":
        raise options.OptionError("--write cannot be combined with --format add-json.")


def _is_empty(argument: object, items: Sized) -> bool:
    """An argument that is left out means all, but an empty one means none: a script's list may happen to be empty."""
    return argument is not None and not items


@contextmanager
def _one_run() -> Iterator[Workspace]:
    """Each call sees the disk anew, and an error of the system refuses it like any other bad input."""
    try:
        yield open_workspace()
    except OSError as error:  # Such as a name that is too long, or a current directory that was deleted.
        path = error.filename or "A folder or file"
        raise RefusedError(f"{path} cannot be used: {error.strerror}.") from error


def _make(
    command: str, plan: Callable[[], Outcome], workspace: Workspace, write: bool
) -> tuple[Outcome, list[Path] | None]:
    """Returns the backups too, or None if writing was not asked for."""
    if not write:
        return plan(), None
    from migrate.changes.commit import carry_out

    return carry_out(plan, workspace.machine, command)
