"""Starts a program in a process group or a Windows job of its own, and ends all that is in it."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream, Process

from migrate.doctor.probe import windows
from migrate.doctor.probe.contact import Tail
from migrate.doctor.probe.orphans import GRACE_SECONDS, POLL_SECONDS

_ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]


@asynccontextmanager
async def running(
    command: str | Sequence[str], directory: Path, env: dict[str, str], stderr: Tail
) -> AsyncIterator[Process]:
    """A string is run by the shell."""
    job = ExitStack()
    with anyio.CancelScope(shield=True):  # Cancelled half-way, it would leave a process that nobody knows of.
        if sys.platform == "win32":
            started = windows.as_started(command)
            process = await anyio.open_process(started, cwd=directory, env=env, creationflags=windows.SUSPENDED)
            job.enter_context(windows.job(process.pid))
        else:
            process = await anyio.open_process(command, cwd=directory, env=env, start_new_session=True)
    assert process.stderr
    async with anyio.create_task_group() as tasks:
        collecting = anyio.CancelScope(shield=True)
        tasks.start_soon(_collect, process.stderr, stderr, collecting)
        try:
            yield process
        finally:
            with anyio.CancelScope(shield=True):
                with job:
                    await _stop(process)
                await anyio.sleep(POLL_SECONDS)  # For the last of stderr.
                collecting.cancel()
                with anyio.move_on_after(GRACE_SECONDS):
                    await process.aclose()


async def _collect(stream: ByteReceiveStream, tail: Tail, scope: anyio.CancelScope) -> None:
    with scope, suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
        async for chunk in stream:
            tail.add(chunk)


async def exit_code(process: Process) -> int | None:
    """None if it still runs after a moment. `wait` would also wait for each descendant that holds a pipe."""
    await _until(lambda: process.returncode is not None)
    return process.returncode


async def _until(condition: Callable[[], bool]) -> None:
    with anyio.move_on_after(GRACE_SECONDS):
        while not condition():
            await anyio.sleep(POLL_SECONDS)


async def _stop(process: Process) -> None:
    """Asks first, so that a server can clean up: `docker run` passes SIGTERM to its container, but not SIGKILL."""
    assert process.stdin
    with anyio.move_on_after(0.1), suppress(OSError, anyio.BrokenResourceError):
        await process.stdin.aclose()
    await exit_code(process)
    if sys.platform == "win32":
        return

    def is_gone_after(number: int) -> bool:
        if process.returncode is not None:
            with suppress(ChildProcessError):  # An ended member that we adopted keeps the group alive until reaped.
                os.waitpid(-process.pid, os.WNOHANG)
        try:
            os.killpg(process.pid, number)
        except (ProcessLookupError, PermissionError):
            return True
        return False

    if not is_gone_after(signal.SIGTERM):
        await _until(lambda: is_gone_after(0))
        await _until(lambda: is_gone_after(signal.SIGKILL))


@contextmanager
def cancelled_by_signals(scope: anyio.CancelScope) -> Iterator[None]:
    """No signal reaches the servers but ours, and a second Ctrl-C must not cut that short."""
    loop = asyncio.get_running_loop()
    with ExitStack() as restoring:
        for number in _ENDING_SIGNALS:
            previous = signal.signal(number, lambda *_: loop.call_soon_threadsafe(scope.cancel))
            restoring.callback(signal.signal, number, previous)
        yield
