"""What Claude Code keeps in its credentials file. An OAuth token's text is skipped, never decoded."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from migrate.model.node import Entry, Node, as_dict
from migrate.model.source import InputError
from migrate.syntax import jsonc
from migrate.syntax.files import read_source

# On macOS the Keychain takes the file's place, so what the file lacks may still be stored.
HAS_KEYCHAIN = sys.platform == "darwin"


def _members(path: Path, wanted: jsonc.Wanted, *keys: str) -> dict[str, Node]:
    with suppress(InputError):
        node = jsonc.parse(read_source(path), wanted=wanted).root.find(*keys)
        if node:
            return node.members()
    return {}


def plugin_secrets(config_dir: Path, plugin_id: str) -> Entry:
    """The values of a plugin's sensitive options."""
    keys = ("pluginSecrets", plugin_id)
    options = _members(config_dir / ".credentials.json", lambda path: path[:2] == keys[: len(path)], *keys)
    return {name: node.data for name, node in options.items()}


def is_signed_in(config_dir: Path, name: str, url: str) -> bool | None:
    """Whether Claude Code has a token for this server that is current or renewable. None if we cannot see that."""
    for record in _members(config_dir / ".credentials.json", _describes_token, "mcpOAuth").values():
        data = as_dict(record.data)
        if data.get("serverName") == name and data.get("serverUrl") == url and _is_usable(record):
            return True
    if HAS_KEYCHAIN and name not in _members(config_dir / "mcp-needs-auth-cache.json", lambda _: False):
        return None
    return False


def _describes_token(path: tuple[str, ...]) -> bool:
    return path[0] == "mcpOAuth" and (len(path) < 3 or path[2] in ("serverName", "serverUrl", "expiresAt"))


def _is_usable(record: Node) -> bool:
    expiry = as_dict(record.data).get("expiresAt")
    has_expired = isinstance(expiry, int | float) and expiry < time.time() * 1000
    return _has(record, "accessToken") and (not has_expired or _has(record, "refreshToken"))


def _has(record: Node, token: str) -> bool:
    node = record.find(token)
    return node is not None and node.end - node.start > len("null")
