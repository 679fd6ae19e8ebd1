"""The converted entries as JSON, or as `claude mcp add-json` commands in which every character reaches `claude`."""

import json
import re
import shlex
from pathlib import Path

from migrate.model.node import Entry
from migrate.model.outcome import Outcome
from migrate.model.text import QuotingShell, json_text, printable
from migrate.secrets.mask import masked

# Windows PowerShell, PowerShell 7 and npm's claude.cmd each split a command line their own way. JSON with no space,
# no bare backslash and none of cmd's special characters survives them all, if its quotes are passed the old way.
_FRAGILE = re.compile(r"""\\\\|\\"|[ %!^&|<>]""")
_OLD_WAY = "& {{ $PSNativeCommandArgumentPassing = 'Legacy'; {} }}"


def _single_quoted(text: str) -> str:
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _add_json(arguments: str, entry: Entry, shell: QuotingShell) -> str:
    text = printable(json.dumps(entry, ensure_ascii=shell != "posix", separators=(",", ":")))
    if shell == "posix":
        return f"claude mcp add-json {arguments} {shlex.quote(text)}"
    text = _FRAGILE.sub(lambda fragile: f"\\u{ord(fragile[0][-1]):04x}", text)
    return _OLD_WAY.format(f"""claude mcp add-json {arguments} ({_single_quoted(text)} -replace '"', '\\"')""")


def _as_json(outcome: Outcome) -> str:
    return json_text({"mcpServers": outcome.servers}, indent=2) + "\n"


def entries_text(outcome: Outcome, scope: str, output_format: str, shell: QuotingShell) -> str:
    """It is not masked, since it has to work."""
    if output_format == "json":
        return _as_json(outcome)
    quote = shlex.quote if shell == "posix" else _single_quoted
    text = ""
    for name, entry in outcome.servers.items():
        arguments = f"--scope {scope} "
        if name.startswith("-"):
            arguments += quote("--") + " "
        arguments += quote(printable(name))
        if name in outcome.replaced:
            text += f"claude mcp remove {arguments}\n"
        text += _add_json(arguments, entry, shell) + "\n"
    return text


def steps_for_entries(outcome: Outcome, output_format: str, scope: str, root: Path) -> list[str]:
    steps = []
    text = _as_json(outcome)
    if masked(text) != text:
        steps.append("Warning: this output holds a secret. Keep it out of logs and shell history.")
    if output_format == "add-json" and outcome.servers:
        where = "" if scope == "user" else f" in {root}"
        steps.append(f"Run these commands{where}.")
    return steps
