"""Runs hooks as Claude Code would, against an API on loopback that accepts each request and never answers.

Each hook gets a sample input and transcript, with the first tool that its `matcher` names. Its `if` is not applied, the
hooks of skills and subagents run as if those were active, and a plugin's options are not passed. An `async` hook has no
budget, and is not run. No process is left behind, except a daemon on macOS.
"""

import math
import os
import re
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from anyio.abc import ByteReceiveStream, ByteStream, SocketAttribute, TaskGroup

from migrate.budgets.hooks_and_servers import HookOrServer
from migrate.budgets.session_scripts import SessionScripts
from migrate.claude.expansion import Expansion
from migrate.claude.hooks import Hook, sample_input
from migrate.claude.network import exceptions_variable
from migrate.doctor.probe.attempt import Tail
from migrate.doctor.probe.processes import POLL_SECONDS, run_tasks, running
from migrate.doctor.redaction import Redactor, secret_values
from migrate.doctor.timeouts import timers_of
from migrate.model.source import RefusedError
from migrate.model.text import shown
from migrate.report.timeouts import ApiRequest, HookRun
from migrate.workspace.session import Session

_PLACEHOLDER = "sk-ant-placeholder"
_KEY = re.compile(r"sk-ant-[\w-]+")
_CREDENTIAL = r"(?=\w*ANTHROPIC)\w*(?:KEY|TOKEN)|CLAUDE_(?:CODE_OAUTH_\w*TOKEN|API_KEY)|AWS_BEARER_TOKEN_BEDROCK"
_SHELL_WORD = r"""(?:"[^"]*"|'[^']*'|\$\([^)]*\)|`[^`]*`|[^\s;&|)"'])*"""
_BASE_URLS = [f"ANTHROPIC{cloud}_BASE_URL" for cloud in ("", "_BEDROCK", "_VERTEX", "_FOUNDRY")]
_CLOSED = (OSError, anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError)

Hooks = list[tuple[HookRun, HookOrServer]]  # Each hook, after a report of its run that is yet to be filled in.


def hooks_of(session: Session, event: str) -> Hooks:
    owners = list(SessionScripts(session, timers_of(session)).hooks())
    hooks = []
    for owner in owners:
        hook = owner.hook
        if hook and hook.event == event:
            hooks.append((HookRun(hook.source.path, hook.line, " ".join(hook.words), owner.budget.limit), owner))
    if not hooks:
        events = ", ".join(sorted({owner.budget.event for owner in owners})) or "none, or `disableAllHooks` is set"
        ignored = [f"Claude Code ignores {shown(path)}: {error}" for path, error in session.unreadable.items()]
        raise RefusedError(f"No command hook runs on `{event}` here. Events that have one: {events}.", *ignored)
    return hooks


def measure(session: Session, hooks: Hooks, progress: Callable[[float, int], None]) -> list[HookRun]:
    """Runs all hooks at once, as Claude Code does. `progress` is told the seconds gone and how many still run."""
    runs: dict[int, HookRun] = {}

    async def run_one(index: int) -> None:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            runs[index] = await _measured(session, *hooks[index], Path(scratch))

    async def run_all(tasks: TaskGroup) -> None:
        started = time.monotonic()
        for index in range(len(hooks)):
            tasks.start_soon(run_one, index)
        while len(runs) < len(hooks):
            progress(time.monotonic() - started, len(hooks) - len(runs))
            await anyio.sleep(0.1)

    try:
        run_tasks(run_all)
    finally:
        progress(0, 0)
    return [runs[index] for index in sorted(runs)]


async def _measured(session: Session, run: HookRun, owner: HookOrServer, scratch: Path) -> HookRun:
    assert owner.hook
    if not owner.budget.limit.ms:
        return run._replace(fault="It is async, so nothing limits it.")
    requests: list[list[float]] = []
    inherited = session.environment()
    stderr = Tail()
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as api, anyio.create_task_group() as tasks:
        tasks.start_soon(api.serve, partial(_never_answer, requests))
        variables = {**inherited, **owner.variables, "CLAUDECODE": "1", "CLAUDE_ENV_FILE": str(scratch / "env")}
        env = _environment(variables, f"http://127.0.0.1:{api.extra(SocketAttribute.local_port)}")
        try:
            async with running(_argv(owner.hook, env), session.directory, env, stderr) as process:
                assert process.stdin and process.stdout
                started = time.monotonic()
                tasks.start_soon(_discard, process.stdout)
                with anyio.move_on_after(owner.budget.seconds):
                    with suppress(*_CLOSED):
                        await process.stdin.send(sample_input(owner.hook, session.directory, scratch))
                        await process.stdin.aclose()
                    # Claude Code waits for the hook's own process, and not for one that it leaves behind.
                    while process.returncode is None:
                        await anyio.sleep(POLL_SECONDS)
                ended = time.monotonic()
                seen = []
                for began, hung_up in requests:
                    seen.append(ApiRequest(began - started, min(hung_up, ended) - began, hung_up < math.inf))
                run = run._replace(seconds=ended - started, exit_code=process.returncode, requests=seen)
        except (OSError, ValueError) as error:
            run = run._replace(fault=f"It cannot be started: {error}.")
        tasks.cancel_scope.cancel()
    redactor = Redactor(Expansion({"command": run.command}, {}, {}), secret_values(inherited.items()))
    return run._replace(stderr=redactor.tail(stderr.text)[-3:])


async def _never_answer(requests: list[list[float]], connection: ByteStream) -> None:
    """Notes when a request began, and when the client hung up."""
    with suppress(*_CLOSED):
        async with connection:
            await connection.receive()
            times = [time.monotonic(), math.inf]
            requests.append(times)
            await _discard(connection)
            times[1] = time.monotonic()


async def _discard(stream: ByteReceiveStream) -> None:
    with suppress(*_CLOSED):
        async for _ in stream:
            pass


def _environment(variables: Mapping[str, str], url: str) -> dict[str, str]:
    """Points the SDK at `url`, and puts a placeholder wherever a real key stood."""
    keys = {value for name, value in variables.items() if value and re.fullmatch(_CREDENTIAL, name)}
    env = {}
    for name, value in variables.items():
        if value in keys:
            env[name] = _PLACEHOLDER
        else:
            env[name] = _KEY.sub(_PLACEHOLDER, value)
    env.pop("ANTHROPIC_CUSTOM_HEADERS", None)  # A gateway's key may be among them.
    exceptions = variables.get(exceptions_variable(variables), "")
    env["NO_PROXY"] = env["no_proxy"] = f"127.0.0.1,{exceptions}".rstrip(",")
    return env | dict.fromkeys(_BASE_URLS, url) | {"ANTHROPIC_API_KEY": _PLACEHOLDER}


def _argv(hook: Hook, env: Mapping[str, str]) -> list[str]:
    words = [_KEY.sub(_PLACEHOLDER, word) for word in hook.words]
    for names, value in ((_CREDENTIAL, _PLACEHOLDER), ("|".join(_BASE_URLS), env["ANTHROPIC_BASE_URL"])):
        words = [re.sub(rf"\b({names})={_SHELL_WORD}", rf"\1={value}", word) for word in words]
    if "args" in hook.node.data:
        words = [re.sub(r"\$\{(CLAUDE_\w+)\}", lambda found: env.get(found[1], found[0]), word) for word in words]
        return [shutil.which(words[0], path=env.get("PATH")) or words[0], *words[1:]]
    shell: str | None = "/bin/sh"
    if os.name == "nt":
        git_bash = Path(shutil.which("git") or "/").parent.parent / "bin" / "bash.exe"
        shell = env.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which(git_bash.as_posix())
    if not shell or hook.node.data.get("shell") == "powershell":
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", *words]
    return [shell, "-c", *words]
