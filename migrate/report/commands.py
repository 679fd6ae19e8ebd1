"""`claude mcp add-json` commands, quoted so that every character reaches `claude` unchanged."""

import json
import re
import shlex
from collections.abc import Collection, Mapping
from typing import Literal

from migrate.model.node import Entry
from migrate.model.text import printable

Shell = Literal["posix", "powershell"]

# Windows PowerShell, PowerShell 7 and npm's claude.cmd each split a command line their own way. JSON with no space,
# no bare backslash and none of cmd's special characters survives them all, if its quotes are passed the old way.
_FRAGILE = re.compile(r"""\\\\|\\"|[ %!^&|<>]""")
_OLD_WAY = "& {{ $PSNativeCommandArgumentPassing = 'Legacy'; {} }}"


def _single_quoted(text: str) -> str:
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _commands(name: str, entry: Entry, scope: str, shell: Shell, replaces: bool) -> list[str]:
    quote = shlex.quote if shell == "posix" else _single_quoted
    subject = " ".join(["--scope", scope, *([quote("--")] if name.startswith("-") else []), quote(printable(name))])
    text = json.dumps(entry, ensure_ascii=shell != "posix", separators=(",", ":"))
    if shell == "posix":
        adding = f"claude mcp add-json {subject} {quote(printable(text))}"
    else:
        text = _FRAGILE.sub(lambda fragile: f"\\u{ord(fragile[0][-1]):04x}", printable(text))
        adding = _OLD_WAY.format(f"""claude mcp add-json {subject} ({quote(text)} -replace '"', '\\"')""")
    return [f"claude mcp remove {subject}", adding] if replaces else [adding]


def add_json_commands(servers: Mapping[str, Entry], scope: str, shell: Shell, replaced: Collection[str]) -> str:
    lines = (line for name, entry in servers.items() for line in _commands(name, entry, scope, shell, name in replaced))
    return "".join(f"{line}\n" for line in lines)
