"""A name for an entry that has none, or none that Claude Code takes."""

import re

from migrate.claude.entries import host_of
from migrate.command.parser import parse, program_name
from migrate.model.node import Entry, Json, as_dict, as_strings

_SAY_NOTHING = {"mcp", "www", "api", "index", "main", "server", "dist", "build", "src"}


def name_of(data: Json) -> str:
    """The name that an entry gives itself, or else one from its content."""
    given = as_strings([as_dict(data).get(key) for key in ("name", "id", "uses")])
    return next(filter(None, given), None) or name_from_content(as_dict(data))


def name_from_content(entry: Entry) -> str:
    """A name from the host, package or script."""
    entry = as_dict(entry.get("transport")) | entry
    host = host_of(str(entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl") or ""))
    candidates = _host_labels(host) if host else _target_parts(entry)
    for candidate in reversed(candidates):
        words = candidate.split()
        if words and words[0].lower() not in _SAY_NOTHING:
            return words[0]
    return "server"


def _host_labels(host: str) -> list[str]:
    """Without the top-level domain, and without the numbers of an IP address."""
    labels = host.split(".")
    return [label for label in labels[:-1] or labels if not label.isdigit()]


def _target_parts(entry: Entry) -> list[str]:
    """`@acme/docs@1.2` gives `acme` and `docs`; `tools/search.py` gives `tools` and `search`."""
    command = entry.get("command")
    argv = command.split() if isinstance(command, str) else as_strings(command)
    target = _target([*argv, *as_strings(entry.get("args"))])
    path = re.split(r"\s-|=", target)[0]
    return [re.split(r"[.:@]", part.lstrip("@"))[0] for part in re.split(r"[/\\]", path)]


def _target(argv: list[str]) -> str:
    """What the command runs. Code and an option's value never count: they may be secret, and a name is shown."""
    command = parse(argv)
    target = command.target
    if target and command.knows(target.position) and target.position not in command.code and "://" not in target.text:
        return target.text
    if target and command.runner and command.runner.name == "cmd":
        return program_name(target.text.partition(" ")[0])
    if command.runner:
        return command.runner.program.text
    return ""
