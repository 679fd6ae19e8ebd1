"""Servers that read a word from somewhere else than the working directory, and what a word means to them.

One kind is left out, as no entry shows it: a `./x` that exists in the root, under a neutral name, for a server whose
folder or machine the entry does not name. That looks exactly like the `./docs` that has to become absolute.
"""

import os
import random
from typing import NamedTuple

# What a server reads a word from. Any other base is the name of the option that gives the folder.
WORKING_DIRECTORY = "the working directory"
OWN_FOLDER = "its own folder"
REMOTE = "another machine"
TEXT = "nowhere"

_NAMES = ["--config", "--db", "--data-dir", "--file", "--store", "DATA_DIR", "CONFIG_FILE", "STORE_PATH", "STORE"]
_BARE = ["memory.json", "data", "data/a.json", "docs/notes.md", "node_modules", ".cache/a", "out/new", ".", "./"]
_MISSING = ["./new.db", "./out/new", "../missing"]
_IN_EVERY_FOLDER = ["./data", "./data/a.json"]
_IN_THE_ROOT = ["./docs", "./docs/notes.md"]
_ANY = _BARE + _MISSING + _IN_EVERY_FOLDER + _IN_THE_ROOT

_BASE_NAMES = ["--root", "--vault", "--project-dir", "--base-path", "WORKSPACE", "NOTES_ROOT"]
_NEUTRAL_BASE_NAMES = ["--in", "--shelf", "NOTES"]
_BASES = ["sub", "./sub", "my dir", "sub/sub/"]
_MACHINES = [("--host", "files.example.test"), ("SSH_HOST", "10.0.0.7"), ("--at", "sftp://files.example.test")]
_REMOTE_NAMES = ["--remote-dir", "--s3-path", "SFTP_ROOT_DIR", "GITHUB_FILE_PATH"]
_PATTERN_NAMES = ["--ignore-dir", "--exclude", "--exclude-file", "SKIP_DIRS"]


class Word(NamedTuple):
    name: str
    text: str
    base: str


def draw(chance: random.Random, names_its_script: bool) -> list[Word]:
    """The words of one such server."""
    pick = chance.choice
    name, unmarked = pick(_NAMES), _BARE + _MISSING
    own_files = unmarked + _IN_EVERY_FOLDER if names_its_script else unmarked
    base, neutral_base = pick(_BASE_NAMES), pick(_NEUTRAL_BASE_NAMES)
    kinds = [
        [Word(name, pick(own_files), OWN_FOLDER)],
        [Word("MEMORY_FILE_PATH", pick(_ANY), OWN_FOLDER)],
        [Word(base, pick(_BASES), WORKING_DIRECTORY), Word(name, pick(_ANY), base)],
        [
            Word(neutral_base, pick(_BASES), WORKING_DIRECTORY),
            Word(name, pick(unmarked + _IN_EVERY_FOLDER), neutral_base),
        ],
        [Word(name, pick(unmarked), REMOTE)],
        [Word(*pick(_MACHINES), TEXT), Word(name, pick([*_ANY, "~/notes"]), REMOTE)],
        [Word(pick(_REMOTE_NAMES), pick([*_ANY, "~/notes"]), REMOTE)],
        [Word(pick(_PATTERN_NAMES), pick(_ANY), TEXT)],
    ]
    return pick(kinds)


def plain(chance: random.Random) -> Word:
    """A word that is read from the working directory, under the same names."""
    return Word(chance.choice(_NAMES), chance.choice(_ANY), WORKING_DIRECTORY)


def meanings(words: list[Word], received: dict[str, str], cwd: str, program: str) -> dict[str, str]:
    """What each value that the server `received` leads to."""
    folders = {WORKING_DIRECTORY: cwd, OWN_FOLDER: os.path.dirname(program), REMOTE: "/remote/home"}
    for word in words:
        if word.base == TEXT:
            folders[word.name] = received[word.name]
        else:
            folders[word.name] = os.path.normpath(os.path.join(folders[word.base], received[word.name]))
    return {word.name: folders[word.name] for word in words}
