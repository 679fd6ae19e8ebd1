"""Reads a file without trusting what it is, and holds the limits on all input."""

import json
import os
import stat
import sys
from pathlib import Path

from migrate.model import rule_name
from migrate.model.machine import Machine
from migrate.model.node import Json
from migrate.model.source import STDIN, InputError, Source

# Input past these sizes is refused. All are far above real files, and docs/safety.md lists them.
MAX_BYTES = 8 * 2**20
MAX_STATE_BYTES = 256 * 2**20
MAX_YAML_CHARACTERS = 2**20
MAX_YAML_NODES = 200_000
MAX_BUNDLE_BYTES = 256 * 2**20  # Packed or unpacked.
MAX_BUNDLE_FILES = 20_000
MAX_DEPTH = 100

TOO_DEEP = f"Values are nested more than {MAX_DEPTH} levels deep, which is past the limit."


def named_path(name: Path, machine: Machine) -> Path:
    """A path from the command line. Links stay as they are, as a file's place says whose it is."""
    if str(name) == "-":
        return STDIN
    return machine.absolute(name)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if path == STDIN:
            data = _read_stdin(limit + 1)
        else:
            # The file is looked at before it is opened: opening a FIFO blocks, and a device never ends.
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise _file_error(path, "This is not a regular file.")
            if status.st_size > limit:
                raise _too_large(path, limit)
            with open(path, "rb", buffering=0) as file:
                data = file.readall()
    except OSError as error:
        raise _file_error(path, f"The file cannot be read: {error.strerror}.") from error
    if len(data) > limit:
        raise _too_large(path, limit)
    return data


def _too_large(path: Path, limit: int) -> InputError:
    return _file_error(path, f"The file is larger than the limit of {limit:,} bytes.", rule_name.FILE_TOO_LARGE)


def _read_stdin(size: int) -> bytes:
    """A program that calls the API may have no standard input, or one that holds only text."""
    if sys.stdin is None or sys.stdin.closed:
        raise _file_error(STDIN, "There is no standard input.")
    if hasattr(sys.stdin, "buffer"):
        return sys.stdin.buffer.read(size)
    return sys.stdin.read(size).encode(errors="surrogatepass")


def _file_error(path: Path, message: str, rule: str = rule_name.UNREADABLE_FILE) -> InputError:
    return InputError(Source(path, ""), 0, message, rule)


def why_closed(path: Path) -> InputError | None:
    """Why a folder cannot be listed, or a link cannot be followed. None if it can, or if nothing is there."""
    try:
        os.listdir(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return _file_error(path, f"It cannot be read: {error.strerror}.")
    return None


def decode(path: Path, data: bytes) -> Source:
    encoding = json.detect_encoding(data)
    try:
        return Source(path, data.decode(encoding), encoding)
    except UnicodeDecodeError as error:
        readable = error.object[: error.start].decode(encoding, "replace")
        message = f"The text is not valid {error.encoding.upper()} here. Save the file as UTF-8."
        raise InputError(Source(path, readable), len(readable), message, rule_name.ENCODING) from error


def read_source(path: Path, limit: int = MAX_BYTES) -> Source:
    return decode(path, read_bytes(path, limit))


def published_schema(name: str) -> Json:
    # A wheel holds the schemas inside the package; a checkout holds them beside it.
    package = Path(__file__).parent.parent
    folder = package / "schemas"
    if not folder.is_dir():
        folder = package.parent / "schemas"
    return json.loads((folder / f"{name}.schema.json").read_bytes())
