"""A client's other files. None is read for a config that has to stand alone."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.clients import formats
from migrate.clients.folders import expanded
from migrate.clients.incoming import Config
from migrate.model.node import Entry, Json, as_dict
from migrate.model.source import InputError, Source
from migrate.syntax.files import read_source


class SettingsFile(NamedTuple):
    """One of the files that a client reads together."""

    path: Path
    data: Entry


def _source(config: Config, path: Path) -> Source | None:
    if config.is_alone or not config.servers or not path.is_absolute():
        return None
    is_personal = config.root not in path.parents or ".local." in path.name
    if is_personal and config.shared_files_only:
        return None
    try:
        source = read_source(path)
    except InputError as error:
        if not isinstance(error.__cause__, FileNotFoundError | NotADirectoryError):
            config.cannot_read(error)
        return None
    if is_personal:
        config.used_personal_files = True
    return source


def side_file(config: Config, path: Path) -> Json:
    """None if there is no such file, or if it cannot be read, which is reported."""
    source = _source(config, path)
    if not source:
        return None
    try:
        return formats.parse(source).root.data
    except InputError as error:
        config.cannot_read(error)
        return None


def env_file(config: Config, path: Path) -> dict[str, str]:
    source = _source(config, path)
    if not source:
        return {}
    from io import StringIO

    from dotenv.parser import parse_stream

    return {line.key: line.value for line in parse_stream(StringIO(source.text)) if line.key and line.value is not None}


def user_folder(config: Config, place: str) -> Path:
    """Where this user's copy of the client keeps its files. Under WSL, the one that holds the config comes first."""
    folders = expanded(place)
    return next((folder for folder in folders if folder in config.source.path.parents), folders[0])


def layers(config: Config, user: Iterable[Path], project: Iterable[str]) -> list[SettingsFile]:
    """The config among the user's and the project's files, the weakest first. A pasted or stray one has no others."""
    paths: list[Path] = []
    if config.project or config.is_user_level:
        paths += user
    if config.project:
        paths += [config.project / place for place in project]
    files = []
    for path in dict.fromkeys([*paths, config.source.path]):
        data = config.top.data if path == config.source.path else side_file(config, path)
        if data:
            files.append(SettingsFile(path, as_dict(data)))
    return files
