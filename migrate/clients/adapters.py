"""Irregular parts of reading that several clients share."""

import re
from collections.abc import Callable
from functools import partial

from migrate.clients.incoming import COUNTS_AS_DISABLED, OFF_VALUES, Config, Incoming
from migrate.model.node import KeyPath


def without(*fields: str) -> Callable[[Config], None]:
    """An adapter that drops the client's own bookkeeping, which the server never saw."""

    def adapt(config: Config) -> None:
        for server in config.servers:
            server.entry = {key: value for key, value in server.entry.items() if key not in fields}

    return adapt


def file_contents(config: Config) -> None:
    """OpenCode's `{file:path}` and Windsurf's `${file:path}`. The file is not read: it usually holds a secret."""

    def variable(server: Incoming, match: re.Match[str], field: KeyPath) -> str:
        remedy = "Claude Code cannot, so a variable stands for them."
        server.say(field, f"{config.title} inserts the contents of {match[1]} here.", remedy)
        file_name = re.split(r"[/\\]", match[1])[-1]
        return config.ask_secret(server, file_name, f"the contents of {match[1]}")

    for server in config.servers:
        server.rewrite(r"\$?\{file:([^{}]+)\}", partial(variable, server))


def ignoring(*fields: str) -> Callable[[Config], None]:
    """An adapter for other clients' fields that this one is known to ignore. They are taken at their word."""

    def adapt(config: Config) -> None:
        for server in config.servers:
            for key in fields:
                if key not in server.original.entry:
                    continue
                message = f"{config.title} ignores `{key}`, so it had no effect there."
                if key not in OFF_VALUES:
                    server.say((key,), message, "It is carried over; check that you want it.")
                elif server.entry[key] is OFF_VALUES[key]:
                    server.say((key,), message, COUNTS_AS_DISABLED, "note")

    return adapt
