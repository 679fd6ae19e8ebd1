"""Reads a source in whichever form it came."""

import os
import re
from pathlib import Path

from migrate.clients import formats
from migrate.clients.client import Client, Reading
from migrate.clients.containers import is_manifest
from migrate.clients.places import locate
from migrate.clients.reading import read_document
from migrate.model.source import STDIN, InputError, Source
from migrate.syntax.files import MAX_BUNDLE_BYTES, MAX_BYTES, decode, read_bytes, read_source
from migrate.workspace.kinds import is_program

ARGUMENT = Path("<argument>")
MANIFEST = "manifest.json"
_BUNDLES = (".mcpb", ".dxt")
_PROSE = (".md", ".mdx", ".markdown", ".txt")


def is_pasted(word: str) -> bool:
    """Whether an argument that names no file is the thing itself."""
    return not os.path.lexists(word) and bool(re.search(r"^\{|\w:(?://|mcp/)|[\r\n]|\bmcp add| --add-mcp", word))


def is_bundle_folder(folder: Path) -> bool:
    try:
        return is_manifest(formats.parse(read_source(folder / MANIFEST)).root)
    except InputError as error:
        return '"mcp_config"' in error.source.text


def read_file(
    path: Path, client: Client | None, here: Path | None = None, pick: int | None = None
) -> tuple[Source, Reading]:
    is_bundle = path.suffix.lower() in _BUNDLES
    content = read_bytes(path, MAX_BUNDLE_BYTES if is_bundle else MAX_BYTES)
    if is_bundle or content.startswith(b"PK\x03\x04"):
        from migrate.convert.inputs.bundle import zipped

        return zipped(path, content)
    source = decode(path, content)
    if is_program(path):
        from migrate.convert.inputs.agent_sdk import reading

        return source, reading(source)
    return source, read_text(source, client, here, pick)


def read_text(source: Source, client: Client | None, here: Path | None, pick: int | None) -> Reading:
    is_prose = source.path.suffix.lower() in _PROSE and not locate(source.path)
    try:
        document = formats.parse(source)
        if '"packages"' in source.text or '"remotes"' in source.text or "server.schema" in source.text:
            from migrate.convert.inputs.candidates import chosen
            from migrate.convert.inputs.registry import descriptions_in, ways_of

            if ways := [way for each in descriptions_in(document) for way in ways_of(source, each)]:
                return chosen(source, ways, pick)
        reading = read_document(document, client, here=here)
        if reading.servers or not (is_prose or "```" in source.text):
            return reading
        raise InputError(source, 0, "")
    except InputError as error:
        # What starts as JSON, or lies where a client reads it, is a config with a fault.
        place = None if source.path in (STDIN, ARGUMENT) else locate(source.path)
        if source.text.lstrip().startswith("{") or (place and (place.root or place.is_user_level)):
            raise
        from migrate.convert.inputs.candidates import chosen
        from migrate.convert.inputs.text import EXPECTED, candidates_in

        if candidates := candidates_in(source, client):
            return chosen(source, candidates, pick)
        if is_prose or not error.offset:
            raise InputError(source, 0, f"{'' if is_prose else error} {EXPECTED}".strip()) from error
        raise
