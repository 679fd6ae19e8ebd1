"""What a shell would accept in a pasted command, though its author cannot have meant it."""

import os
import re
from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from migrate.command.parser import parse, program_name
from migrate.command.runners import roles_of
from migrate.convert.inputs.add_options import SYNTAXES, UsageError
from migrate.model.machine import Machine
from migrate.model.node import Entry, leaves
from migrate.secrets.detect import field_names, private_in

_OTHER_VERBS = ("list", "get", "remove", "login", "logout", "enable", "disable")
_CLIENT_LINE = re.compile(
    rf"(?mi)(?:^|[$>;&|`*.:-] |`)[ \t]*+(?P<client>{'|'.join(SYNTAXES)}) ++(?=(?P<words>[\w-][^\r\n`;&|#]{{0,200}}+))"
)
_NAME_PLACEHOLDER = re.compile(r"(?i)<.*>|\[.*\]|\$?\{.*\}|your[-_][\w-]*name")
# A whole word, the value after `=`, or a string of JSON.
_LINK = re.compile(
    r'(?<![^="])(?:<(?P<url>(?:https?|wss?)://[^\s<>|]++)(?:\|[^<>]*+)?>'
    r'|\[(?P<label>[^][]++)\]\((?P<target>[a-z]++:[^\s()]++)\))(?![^"])'
)
_MOST_WORDS_IN_PATH = 6
_REFERENCE = re.compile(r"\$\{(\w++)\}")


def without_link_marks(word: str) -> str:
    """Markdown and chats put `<URL>` or `[URL](URL)` in place of a URL."""

    def address(link: re.Match[str]) -> str:
        if link["label"] != link["target"]:
            raise UsageError("It holds a Markdown link whose text is not its address. Write only the one you mean.")
        return link["url"] or link["target"]

    return _LINK.sub(address, word)


def mistyped_commands(text: str) -> Iterator[int]:
    """Where a client is given nearly `mcp add`, or a server after another verb."""
    for line in _CLIENT_LINE.finditer(text):
        words = line["words"].split()
        if len(words) < 3 or (words[0] == "mcp" and words[1] in ("add", "add-json", "serve", *_OTHER_VERBS)):
            continue
        if not line["client"].islower() and "--" not in words:
            continue  # A sentence about the client.
        spellings = (words[0].lower(), "".join(words[:2]).lower())
        is_near = any(SequenceMatcher(None, spelling, "mcpadd").ratio() >= 0.7 for spelling in spellings)
        has_server = "--" in words or "://" in line["words"]
        if is_near or (has_server and words[0] in ("mcp", "add")):
            yield line.start("client")


def refuse_second_command(words: list[str]) -> None:
    """`claude mcp serve` is a server, but no other command of a client is."""
    for before, (word, verb) in zip(words[2:], pairwise(words[3:]), strict=False):
        manages = word == "mcp" and verb in _OTHER_VERBS and program_name(before) in SYNTAXES
        adds = word == "mcp" and verb in ("add", "add-json")
        if manages or adds or (words[1] == "mcp" and verb.startswith("--add-mcp")):
            raise UsageError("A second command stands among its arguments. Give each a line, with no `\\` between.")


def refuse_split_path(words: list[str], directory: str, machine: Machine) -> None:
    """Words that name a file only when they are joined were one path. `directory` is where `cd` has led."""

    def exists(path: str) -> bool:
        parts = [part.replace("${HOME}", str(machine.home)) for part in (directory, path)]
        full = os.path.join(machine.directory, *parts)
        return not full.startswith(("//", "\\\\")) and os.path.lexists(full)  # Windows would contact that host.

    for index, word in enumerate(words):
        start = re.sub(r"^[\w-]+=", "", word)
        path = start
        for further in words[index + 1 : index + _MOST_WORDS_IN_PATH]:
            path += f" {further}"
            if exists(path) and not exists(start):
                raise UsageError("A shell would split a path in it at a space. Put that path in quotes.")


def refuse_placeholder_name(name: str) -> None:
    if _NAME_PLACEHOLDER.fullmatch(name):
        raise UsageError("The server's name is a placeholder. Write the name that you want.")


def refuse_runner_without_target(argv: list[str]) -> None:
    command = parse(argv)
    step = command.runner
    if not step or command.target or command.unknown or step.runner.runs in ("task", "project", "line"):
        return
    if any(option.value and option.flag not in roles_of(step.name) for option in step.options[-1:]):
        return  # An option that we do not know may be a switch, and its value the target.
    raise UsageError(f"`{step.name}` is given nothing to run. If the command goes on, end the line with `\\`.")


def splits_secret(entry: Entry, unbraced: Container[str]) -> bool:
    """Whether a variable that was written as `$name` is more likely a piece of a secret's own text."""
    keys = field_names(entry)
    for field, text in leaves(entry):
        if not isinstance(text, str):
            continue
        for reference in _REFERENCE.finditer(text):
            if reference[1] in unbraced and _is_inside_secret(reference, keys[field]):
                return True
    return False


def _is_inside_secret(reference: re.Match[str], key: str) -> bool:
    name = reference[1]
    before = _REFERENCE.sub(r"\1", reference.string[: reference.start()])
    after = _REFERENCE.sub(r"\1", reference.string[reference.end() :])
    end = len(before) + len(name)
    for secret in private_in(before + name + after, key):
        if secret.end <= len(before) or secret.start >= end:
            continue
        neighbours = before[secret.start :][-1:] + after[: max(secret.end - end, 0)][:1]
        if not name.isupper():
            return bool(neighbours.strip())
        # A name in capitals between separators is a variable, as in `$USER:$PASSWORD` and `$HOME/key`.
        return secret.verdict != "unsure" and bool(neighbours.strip(" =:/\\;,"))
    return False
