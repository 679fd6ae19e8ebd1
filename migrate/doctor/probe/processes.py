"""Starts a program in a process group or a Windows job of its own, and ends all that it started."""

import asyncio
import ctypes
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream, Process, TaskGroup

from migrate.doctor.probe import windows
from migrate.doctor.probe.attempt import Tail

_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]

GRACE_SECONDS = 1.0
POLL_SECONDS = 0.02
_SET_CHILD_SUBREAPER = 36


def run_tasks(start: Callable[[TaskGroup], Awaitable[None]]) -> None:
    """Waits for the tasks that `start` begins. A signal winds them all down, and no program of theirs is left."""

    async def supervise() -> bool:
        with anyio.CancelScope() as scope, _cancelled_by_signals(scope), _orphans_ended():
            async with anyio.create_task_group() as tasks:
                await start(tasks)
        return scope.cancel_called

    was_interrupted = anyio.run(supervise)
    if was_interrupted:
        raise KeyboardInterrupt


@asynccontextmanager
async def running(
    command: str | Sequence[str], directory: Path, env: dict[str, str], stderr: Tail
) -> AsyncIterator[Process]:
    """Runs a program for the length of the block. A command that is one string is run by the shell."""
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
def _cancelled_by_signals(scope: anyio.CancelScope) -> Iterator[None]:
    """No signal reaches the servers but ours, and a second Ctrl-C must not cut that short."""
    loop = asyncio.get_running_loop()
    with ExitStack() as restoring:
        for number in _ENDING_SIGNALS:
            previous = signal.signal(number, lambda *_: loop.call_soon_threadsafe(scope.cancel))
            restoring.callback(signal.signal, number, previous)
        yield


@contextmanager
def _orphans_ended() -> Iterator[None]:
    """Ends the descendants that left their process group, as a daemon does. Only Linux lets us find them.

    Within the block a descendant whose parent ends becomes our own child, and so can be told from all others.
    """
    if sys.platform != "linux":
        yield
        return
    prctl = ctypes.CDLL(None).prctl
    earlier = set(_children())
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        _end_children(spared=earlier)
        prctl(_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _end_children(spared: set[int]) -> None:
    """Asks each one once, and kills those that outlast the grace period."""
    assert sys.platform == "linux"
    started = time.monotonic()
    asked: set[int] = set()
    while True:
        orphans = set(_children()) - spared
        waited = time.monotonic() - started
        if not orphans or waited >= 3 * GRACE_SECONDS:
            return
        for pid in orphans:
            with suppress(OSError):
                if waited > GRACE_SECONDS:
                    os.kill(pid, signal.SIGKILL)
                elif pid not in asked:
                    os.kill(pid, signal.SIGTERM)
                os.waitpid(pid, os.WNOHANG)
        asked |= orphans
        time.sleep(POLL_SECONDS)


def _children() -> Iterator[int]:
    if not os.path.isdir("/proc"):
        return
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            after_name = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2]
            parent = int(after_name.split()[1])
            if parent == os.getpid():
                yield int(pid)
