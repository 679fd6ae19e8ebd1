"""`check`, `fix` and `convert` as functions.

They print nothing, never exit or prompt, write only with `write=True`, and raise `MigrateError` on bad input.

The first argument is a list of `str` or `Path`. Leave it out for the whole project. An empty list means no files, and
gives an ok, empty result, as an empty `server` or `select` does. Each keyword has the name, values and default of its
flag, which `migrate COMMAND --help` explains. `--from` is `from_`, and a flag that may be repeated takes a list.
Each call reads the current directory, the environment and the files anew.
Threads share one current directory, so work on several projects at once needs a process for each.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from migrate.api import operations
from migrate.api.result import Completed, ConvertResult, MigrateError, Result
from migrate.model.run_cache import clear_run_caches
from migrate.model.source import RefusedError
from migrate.report.findings import FindingRecord, refusal_lines
from migrate.report.terminal import safe

__all__ = ["ConvertResult", "FindingRecord", "MigrateError", "Result", "check", "convert", "fix"]

_Options = ParamSpec("_Options")
_Result = TypeVar("_Result", bound=Result)


def _public(operation: Callable[_Options, Completed], result: type[_Result]) -> Callable[_Options, _Result]:
    """The operation that the command line calls, with its result and its refusal masked."""

    @wraps(operation)
    def call(*args: _Options.args, **options: _Options.kwargs) -> _Result:
        try:
            return result(operation(*args, **options))
        except RefusedError as refusal:
            lines = [safe(str(line)) for line in refusal_lines(refusal)]
        finally:
            clear_run_caches()
        # This is outside the `except`, so that the error keeps no link to the refusal, which is not masked.
        raise MigrateError("\n".join(lines))

    call.__module__ = __name__  # A process pool finds a function by its module and name.
    call.__annotations__["return"] = result  # For `help()`.
    return call


check = _public(operations.check, Result)
fix = _public(operations.fix, Result)
convert = _public(operations.convert, ConvertResult)
