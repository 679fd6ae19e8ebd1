"""The system's keychain. It may wait for ever for the user to unlock it, so each call has a time limit."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import keyring
from keyring.errors import KeyringLocked, PasswordDeleteError

from migrate.command.pointer import SCRIPT
from migrate.model.source import RefusedError

_Result = TypeVar("_Result")

# Long enough to type a password into the keychain's own dialog.
_WRITE_SECONDS = 30
_USE_A_FILE = "To keep new values in a file instead, set PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring."


def exists() -> bool:
    # `keyring` ranks its stand-ins for a missing keychain, and its insecure stores, below 1.
    return _within(_WRITE_SECONDS, lambda: keyring.get_keyring().priority >= 1, _USE_A_FILE)


def read(owner: str, key: str, seconds: float) -> str | None:
    return _within(seconds, lambda: keyring.get_password(_service(owner, key), key))


def write(owner: str, key: str, text: str) -> None:
    _within(_WRITE_SECONDS, lambda: keyring.set_password(_service(owner, key), key, text), _USE_A_FILE)


def delete(owner: str, key: str) -> None:
    def delete_if_there() -> None:
        with suppress(PasswordDeleteError):
            keyring.delete_password(_service(owner, key), key)

    _within(_WRITE_SECONDS, delete_if_there)


def _service(owner: str, key: str) -> str:
    """Windows keeps one credential for each service."""
    return f"{SCRIPT}/{owner}/{key}"


def _within(seconds: float, call: Callable[[], _Result], advice: str = "") -> _Result:
    results: list[_Result] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(call())
        except Exception as error:  # Each backend has errors of its own.
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    if results:
        return results[0]
    if not errors:
        cause = "The keychain did not answer in time. If it is locked, unlock it."
    elif isinstance(errors[0], KeyringLocked):
        cause = "The keychain is locked. Unlock it, and try again."
    else:
        # The error's own text might quote the value.
        cause = f"The keychain cannot be used from here ({type(errors[0]).__name__})."
    raise RefusedError(f"{cause} {advice}".strip())
