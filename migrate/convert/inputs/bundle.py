"""A zipped `.mcpb` bundle: its manifest, and the files that have to be on disk for it to run."""

import hashlib
import io
import re
import stat
import zipfile
import zlib
from pathlib import Path

from migrate.changes.state import bundle_directory
from migrate.clients.client import Reading
from migrate.clients.documents import is_manifest
from migrate.clients.reader import read_document
from migrate.convert.inputs.received import MANIFEST
from migrate.model.edit import FileEdit, WriteOrder
from migrate.model.machine import Machine
from migrate.model.outcome import EXECUTABLE
from migrate.model.source import RefusedError, Source
from migrate.model.text import shown
from migrate.syntax import jsonc
from migrate.syntax.files import MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, MAX_BYTES, decode


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The files by name, checked by the index before anything is inflated. No member yields more than it states."""
    files = [member for member in archive.infolist() if not member.is_dir()]
    if len(files) > MAX_BUNDLE_FILES or sum(member.file_size for member in files) > MAX_BUNDLE_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BUNDLE_FILES:,} files or {MAX_BUNDLE_BYTES:,} bytes")
    members = {_safe_name(member): member for member in files}
    for name in members:
        if any(folder.as_posix() in members for folder in Path(name).parents):
            raise ValueError(f"a folder above `{name}` is also a file")
    if MANIFEST not in members or members[MANIFEST].file_size > MAX_BYTES:
        raise ValueError(f"a {MANIFEST} of at most {MAX_BYTES:,} bytes was expected at its top")
    return members


def _safe_name(member: zipfile.ZipInfo) -> str:
    parts = [part for part in re.split(r"[/\\]", member.filename) if part != "."]
    if ":" in member.filename or not parts or not all(part.strip(". ") for part in parts):
        raise ValueError(f"its file `{member.filename}` would lie outside its folder")
    if stat.S_ISLNK(_mode(member)):
        raise ValueError(f"its file `{member.filename}` is a link, which could lead outside its folder")
    return "/".join(parts)


def _mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16


def read_bundle(path: Path, content: bytes, machine: Machine) -> tuple[Source, Reading]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = _members(archive)
        contents = {name: archive.read(member) for name, member in members.items()}
    except (ValueError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise RefusedError(f"{shown(path)} cannot be used as a bundle: {str(error).rstrip('.')}.") from error
    document = jsonc.parse(decode(path / MANIFEST, contents[MANIFEST]))
    if not is_manifest(document.root):
        raise RefusedError(f"{shown(path)} cannot be used as a bundle: its {MANIFEST} needs a `name` and a `server`.")
    manifest = document.root.data
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(manifest["name"]))[:40].strip("-") or "bundle"
    digest = hashlib.sha256(content).hexdigest()[:8]  # Another build never mixes its files with this one's.
    folder = bundle_directory(machine) / f"{slug}-{digest}"
    program = str(manifest["server"].get("entry_point")).removeprefix("./")
    files = []
    for name, member in members.items():
        mode = None
        # A bundle that was packed on Windows has no modes, and its program still has to run.
        if name == program or _mode(member) & stat.S_IXUSR:
            mode = EXECUTABLE
        files.append(FileEdit(folder / name, contents[name], WriteOrder.RESTRICTION, mode))
    reading = read_document(document, machine=machine, folder=folder)
    # The entry names a folder of this user's, so it does not belong in a team's file.
    return document.source, reading._replace(is_user_level=True, files=tuple(files))
