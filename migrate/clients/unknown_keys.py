"""Keys that no reader knows, but that look as if they restrict a server or sign in to it."""

import re
from collections.abc import Collection, Iterator

from migrate.model.node import Json, Node
from migrate.secrets.names import is_secret_name, words

RESTRICTION = "It looks like a restriction, which would no longer hold."
CREDENTIAL = "It looks like a credential, which the server would no longer get."

_FORBIDDING = (
    r"DEN(?:Y|IED)|BLOCK(?:ED)?|EXCLUDED?|DISABLED?|DISALLOW(?:ED)?|FORBID(?:DEN)?|RESTRICT(?:ED|IONS?)?|INACTIVE|PAUSED"
    r"|HIDDEN|(?:DENY|BLOCK|BLACK)LIST|(?:READ)?ONLY|SANDBOX|PERMISSIONS?|POLIC(?:Y|IES)|FILTERS?"
)
_PERMITTING = r"ENABLED?|ACTIVE|ALLOW(?:ED)?|INCLUDED?|(?:ALLOW|WHITE)LIST|AUTOSTART"
_SIGNING_IN = r"O?AUTH(?:ORIZATION|ENTICATION)?|CREDENTIALS?|BEARER|CERT(?:IFICATE)?"


def _has_word(pattern: str, key: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(key))


def _enables_a_feature(key: str) -> bool:
    """`enableDebug: false` switches off something other than the server."""
    parts = words(key)
    return len(parts) > 1 and parts[0] == "ENABLE" and not _has_word("MCP|SERVERS?|TOOLS?", key)


def looks_like(key: str, value: Json) -> str | None:
    """The sentence that says what the key looks like: `RESTRICTION`, `CREDENTIAL` or None."""
    if _has_word(_FORBIDDING, key) and value:
        return RESTRICTION
    if _has_word(_PERMITTING, key) and (value is False or isinstance(value, list)) and not _enables_a_feature(key):
        return RESTRICTION
    if value and isinstance(value, str | dict | list) and (is_secret_name(key) or _has_word(_SIGNING_IN, key)):
        return CREDENTIAL
    return None


def unknown_settings(
    top: Node, known: Collection[str], names: Collection[str], *, is_settings: bool
) -> Iterator[tuple[str, Node, str]]:
    """Each key outside the entries that may concern the named servers, with its node and what it looks like.

    Keys are joined by dots, also in `known`.
    """
    parents_of_known = {key[:at] for key in known for at, character in enumerate(key) if character == "."}

    def search(parent: Node, prefix: str) -> Iterator[tuple[str, Node, str]]:
        if not isinstance(parent.data, dict):
            return
        for node in parent.children:
            key = f"{prefix}{node.key}"
            if key in known or node.data == []:
                continue
            kind = key not in parents_of_known and looks_like(node.key or "", node.data)
            if kind and _concerns_servers(key, node, names, is_beside_servers=not (is_settings or prefix)):
                yield key, node, kind
            else:
                yield from search(node, f"{key}.")

    return search(top, "")


def _concerns_servers(key: str, setting: Node, names: Collection[str], *, is_beside_servers: bool) -> bool:
    # At the top of a file that holds nothing but servers, a list or a value can only be about those servers.
    is_feature_flag = isinstance(setting.data, bool) and len(words(key)) > 1
    if (is_beside_servers and not is_feature_flag) or "MCP" in words(key):
        return True
    keys = [node.key for node in setting.walk() if node is not setting]
    values = [node.data for node in setting.walk()]
    return any(_names_a_server(text, names) for text in keys + values if isinstance(text, str))


def _names_a_server(text: str, names: Collection[str]) -> bool:
    """Whether the text is a server's name, alone or before that of a tool."""
    text = re.sub(r"^(?:mcp[_:]+|@)", "", text[:200])
    return any(text[: end.start()] in names for end in re.finditer(r"[_/:(]|$", text))
