"""What an entry makes Claude Code do, in the words that the user approves."""

import shlex

from migrate.claude.entries import host_of
from migrate.command.launcher.launch import ROOT
from migrate.command.launcher.wrappers import unwrapped
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import ServerPlan
from migrate.model.server import is_remote
from migrate.private.receiver import ACTED_ON, unusual_interpreter
from migrate.secrets.mask import MASK, masked, masked_field


def _words(words: list[str]) -> str:
    """Quoted only where the reader could not tell one word from two."""
    return " ".join(shlex.quote(word) if not word or not {" ", "'", '"'}.isdisjoint(word) else word for word in words)


def _setting(field: str, name: str, value: str) -> str:
    """Hides what may be a secret, unless it decides what runs: the user has to see that to agree."""
    if ACTED_ON.fullmatch(name) or MASK not in (hidden := masked_field((field, name), value)):
        return value
    return hidden.strip('"')


def _lines(entry: Entry) -> list[str]:
    if is_remote(entry):
        headers = [
            f"{name}: {_setting('headers', name, value)}" for name, value in as_dict(entry.get("headers")).items()
        ]
        helper = [f"runs {entry['headersHelper']}"] if entry.get("headersHelper") else []
        return [f"contacts {entry['url']}", *(f"with {header}" for header in headers), *helper]
    launch = unwrapped(entry)
    lines = [f"runs {_words(launch.argv)}"]
    if interpreter := unusual_interpreter(entry):
        lines.append(f"through {_words(interpreter)}")
    lines += [f"in {launch.cwd}"] if launch.cwd not in (None, ROOT) else []
    if launch.env:
        settings = [f"{name}={_setting('env', name, value)}" for name, value in launch.env.items()]
        lines.append(f"with {_words(settings)}")
    lines += [f"with the variables in {launch.env_file}"] if launch.env_file else []
    return [line.replace(ROOT, ".") for line in lines]


def described(server: ServerPlan) -> ServerPlan:
    entry = server.template
    receiver = host_of(entry["url"]) or masked(entry["url"]) if is_remote(entry) else "a program on this machine"
    return server._replace(conduct=list(map(masked, _lines(entry))), receiver=receiver)
