"""The server of an `.mcpb` bundle's manifest.json, with its folder and its options filled in."""

import re
import sys

from migrate.clients.incoming import Config, Incoming
from migrate.model.edit import copied
from migrate.model.node import Entry, Json, as_dict, dict_at
from migrate.model.server import Prompt

_OPTION = r"\$\{user_config\.([^{}]+)\}"
_ENCRYPTED = "__encrypted__:"
_FOLDERS = {"HOME": "", "DESKTOP": "/Desktop", "DOCUMENTS": "/Documents", "DOWNLOADS": "/Downloads"}
_FOLDER = r"\$\{(" + "|".join(_FOLDERS) + r")\}"


def fill_in(config: Config, server: Incoming, answers: Entry | None) -> None:
    """`answers` are what the app has stored. A bundle that is not installed has none, so each option is asked for."""
    options = {key: as_dict(option) for key, option in as_dict(config.setting("user_config")).items()}

    def values(key: str) -> list[str]:
        return _option_values(config, server, key, options.get(key, {}), answers)

    def as_arguments(word: Json) -> list[Json]:
        if reference := re.fullmatch(_OPTION, str(word)):
            return values(reference[1])
        return [word]

    def as_text(reference: re.Match[str], field: object) -> str:
        key = reference[1]
        given = values(key)
        if len(given) > 1:
            message = f"The option `{key}` has several values, which a bundle can only pass as whole arguments."
            server.say((), message, "They are joined by commas; check that the server reads them so.")
        return ",".join(given)

    server.entry = _entry(server.entry)
    if isinstance(server.entry.get("args"), list):
        server.entry["args"] = [argument for word in server.entry["args"] for argument in as_arguments(word)]
    server.rewrite(_OPTION, as_text)
    server.rewrite(_FOLDER, lambda reference, _: "${userHome}" + _FOLDERS[reference[1]])
    server.rewrite(r"\$\{__dirname\}", lambda *_: str(config.folder))
    if answers is None:
        return
    for key, option in options.items():
        if option.get("required") and answers.get(key) in (None, "", []):
            server.switch_off(f"{config.title} does not start this extension, as its option `{key}` is not set.")
            break


def _entry(described: Entry) -> Entry:
    """The entry for this platform, from the manifest's `server`."""
    entry: Entry = copied(as_dict(described.get("mcp_config")))
    if not entry and described.get("type") == "uv":
        return {"command": "uv", "args": ["run", "--directory", "${__dirname}", described.get("entry_point")]}
    override = dict_at(entry.pop("platform_overrides", None), sys.platform)
    env = as_dict(entry.get("env")) | as_dict(override.get("env"))
    return {key: value for key, value in (entry | override | {"env": env}).items() if value}


def _option_values(config: Config, server: Incoming, key: str, option: Entry, answers: Entry | None) -> list[str]:
    """The option's values, or a reference to the one that the user has to supply."""
    stored = answers or {}
    given = _texts(stored.get(key, option.get("default")))
    is_secret = bool(option.get("sensitive")) or any(text.startswith(_ENCRYPTED) for text in given)
    description = _description(option) or key
    if is_secret and any(given) and key in stored:
        return [config.ask_secret(server, key, f"{description} ({config.title} keeps its own copy, which is not read)")]
    if given and not is_secret and (answers is not None or not _can_be_default(given)):
        return given

    default = given[0] if given else None
    if not option.get("required"):
        if not given and option.get("multiple"):
            return []
        default = default or ""
        if is_secret:
            description += " (optional)"
    return [config.ask(server, key, Prompt(description, default, is_secret))]


def _description(option: Entry) -> str:
    return ": ".join(str(option[part]) for part in ("title", "description") if option.get(part))


def _can_be_default(values: list[str]) -> bool:
    """A variable's default can hold neither a list nor another variable."""
    return len(values) == 1 and "}" not in values[0]


def _texts(answer: Json) -> list[str]:
    values = answer if isinstance(answer, list) else [answer]
    texts = []
    for value in values:
        if isinstance(value, bool):
            texts.append(str(value).lower())
        elif value is not None:
            texts.append(str(value))
    return texts
