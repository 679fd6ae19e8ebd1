"""`check`, `fix` and `convert` as functions. The command line calls these too.

They print nothing, never exit or prompt, write only with `write=True`, and raise `MigrateError` on bad input.

The first argument is a list of `str` or `Path`, and an empty one means the whole project. Each keyword has the name,
values and default of its flag, which `migrate COMMAND --help` explains. `--from` is `from_`, and a flag that may be
repeated takes a list. Each call reads the current directory, the environment and the files anew.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from migrate.api import options
from migrate.api.options import ConvertFormat, OnConflict, PathName, SecretsChoice
from migrate.api.result import ConvertResult, MigrateError, Result, error_for
from migrate.claude.places import Scope
from migrate.command.launcher.launch import LauncherMode
from migrate.model.next_step import CommandLine, OptionValue
from migrate.model.outcome import Outcome
from migrate.model.source import RefusedError
from migrate.model.text import PathMode, QuotingShell
from migrate.report.findings import FindingRecord
from migrate.workspace.workspace import Workspace, open_workspace

__all__ = ["ConvertResult", "FindingRecord", "MigrateError", "Result", "check", "convert", "fix"]


def check(
    files: Iterable[PathName] = (), *, strict: bool = False, select: Iterable[str] = (), ignore: Iterable[str] = ()
) -> Result:
    """Finds what Claude Code would skip or misread in these files and folders, or else in the whole project."""
    from migrate.lint import project
    from migrate.lint.run import Options

    with _one_run() as workspace:
        options.require(bool, strict=strict)
        named = list(map(Path, options.path_names("files", files)))
        chosen = Options(options.rules("select", select), options.rules("ignore", ignore))
        outcome = project.check(workspace, named, chosen)
        fails = outcome.count("error") or (strict and outcome.findings)
        return Result(outcome, workspace.directory, workspace.root, ok=not fails)


def fix(
    files: Iterable[PathName] = (),
    *,
    write: bool = False,
    unsafe: bool = False,
    paths: PathMode | None = None,
    launcher: LauncherMode | None = None,
    default_paths: PathMode | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Result:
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
        outcome, backups = _make(
            "fix", lambda: project.check(workspace.fresh(), named, chosen, write), workspace, write
        )
        fails = outcome.count("error") or (outcome.changes and not write)
        return Result(outcome, workspace.directory, workspace.root, ok=not fails, backups=backups)


def convert(
    sources: Iterable[PathName] = (),
    *,
    from_: str | None = None,
    from_project: PathName | None = None,
    server: Iterable[str] = (),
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
) -> ConvertResult:
    """Brings other clients' servers into Claude Code.

    A source is a file, a folder or pasted text. With none, it takes every client's config in the project.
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
        options.require(int | None, pick=pick)
        options.require(str, format=format, shell=shell)
        options.require_choice(Scope, scope=scope)
        options.require_choice(ConvertFormat, format=format)
        options.require_choice(QuotingShell, shell=shell)
        options.require_choice(PathMode, paths=paths)
        options.require_choice(LauncherMode, launcher=launcher)
        options.require_choice(SecretsChoice, secrets=secrets)
        options.require_choice(OnConflict, on_conflict=on_conflict)
        if write and check:
            raise options.OptionError("--write cannot be combined with --check.")
        if write and format == "add-json":
            raise options.OptionError("--write cannot be combined with --format add-json.")
        words = options.path_names("sources", sources)
        client = options.client(from_)
        project = options.optional_path_name("from_project", from_project)
        root = options.optional_path("root", root)
        output = options.optional_path("output", output)
        server = options.names("server", server)
        share = options.names("share", share)
        ignored = options.rules("ignore", ignore)

        try:
            found = gather(workspace, words, client, root, scope, output, project, pick)
        except NoSourceError:
            if not check:
                raise
            return ConvertResult(Outcome([]), workspace.directory, workspace.root, ok=True)

        keep_secrets = secrets == "keep"
        if secrets is None:
            keep_secrets = found.scope != "project" and not reaches_git(found.target.path)
        entries_only = format != "diff" and not (write or check)
        request = plan.Request(
            Options(ignore=ignored, fixing=True, unsafe=unsafe, paths=paths, launcher=launcher),
            server,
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
            "server": server,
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
        result = ConvertResult(outcome, workspace.directory, found.root, ok=not fails, backups=backups)
        result.sources = found
        if format != "diff":
            from migrate.report.entries import entries_text

            result.entries = entries_text(outcome, found.scope, format, shell)
        return result


@contextmanager
def _one_run() -> Iterator[Workspace]:
    """Each call sees the disk anew, and whatever refuses it comes out as a `MigrateError`."""
    try:
        yield open_workspace()
    except RefusedError as refusal:
        raise error_for(refusal) from None  # A traceback would show the refusal's own text, which is not masked.
    except OSError as error:  # Such as a name that is too long, or a current directory that was deleted.
        path = error.filename or "A folder or file"
        raise error_for(RefusedError(f"{path} cannot be used: {error.strerror}.")) from None


def _make(
    command: str, plan: Callable[[], Outcome], workspace: Workspace, write: bool
) -> tuple[Outcome, list[Path] | None]:
    """Returns the backups too, or None if writing was not asked for."""
    if not write:
        return plan(), None
    from migrate.changes.commit import carry_out

    return carry_out(plan, workspace.machine, command)
