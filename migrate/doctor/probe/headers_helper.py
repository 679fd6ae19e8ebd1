"""Runs a `headersHelper` where, and with what, Claude Code would."""

import json
import os

import anyio

from migrate.claude import places
from migrate.claude.expansion import is_credential
from migrate.doctor.probe.contact import MAX_MESSAGE_BYTES, HelperRun
from migrate.doctor.probe.processes import exit_code, running
from migrate.doctor.subject import Subject

LIMIT_SECONDS = 10


def _environment(subject: Subject) -> dict[str, str]:
    variables, url = subject.inherited, subject.entry["url"]
    if subject.definition.scope in ("project", "plugin"):
        withheld = {name: value for name, value in variables.items() if is_credential(name, value)}
        variables = {name: value for name, value in variables.items() if name not in withheld}
        used = (value for name, value in subject.expansion.values.items() if value and is_credential(name, value))
        for value in sorted(used, key=len, reverse=True):
            url = url.replace(value.strip(), "REDACTED")
    for value in subject.private.texts.values():
        url = url.replace(value, "REDACTED")
    if plugin := subject.definition.plugin:
        variables |= {"CLAUDE_PLUGIN_ROOT": plugin.paths["CLAUDE_PLUGIN_ROOT"]}
    return variables | {"CLAUDE_CODE_MCP_SERVER_NAME": subject.name, "CLAUDE_CODE_MCP_SERVER_URL": url}


async def _fault(subject: Subject, run: HelperRun) -> str:
    directory = subject.directory
    if subject.definition.plugin:
        directory = subject.root
    elif subject.definition.is_global:
        directory = next(
            folder for folder in (places.config_dir(), *places.config_dir().parents) if os.path.isdir(folder)
        )
    async with running(subject.entry["headersHelper"], directory, _environment(subject), run.stderr) as process:
        assert process.stdout
        printed = bytearray()
        with anyio.move_on_after(LIMIT_SECONDS) as limit:
            async for chunk in process.stdout:
                printed += chunk
                if len(printed) > MAX_MESSAGE_BYTES:
                    return "prints without end"
        # What it printed is meant to be secret, and `set -x` would repeat it on stderr.
        text = printed.decode(errors="replace")
        subject.redacted.learn({f"word {index}": word for index, word in enumerate(text[:4096].split('"'))})
        if limit.cancelled_caught or (code := await exit_code(process)) is None:
            return f"does not finish within {LIMIT_SECONDS} s"
    if code:
        return f"exits with status {code}"
    try:
        headers = json.loads(text)
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        return "does not print a JSON object of strings"
    subject.redacted.learn(headers)
    run.headers = headers
    return ""


async def run_helper(subject: Subject, run: HelperRun) -> None:
    try:
        run.fault = await _fault(subject, run)
    except (OSError, ValueError):
        run.fault = "cannot be started"
