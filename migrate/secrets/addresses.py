"""Credentials in URLs and in the connection strings of databases."""

import re
from collections.abc import Iterator

from migrate.secrets.randomness import is_generated
from migrate.secrets.values import BLANK, Secret, verdict_on

_AFTER_SCHEME = re.compile(r'(?<=://)(?:(?!://)[^\s"])++')
_USER = re.compile(r"(?P<user>[^/:?#;]*+):(?![\d" + BLANK + r"]*+(?:[/?#,;]|$))")
_SEGMENT = re.compile(r"(?<=/)[\w=+:%-]{16,}+(?![^/?#])")
# Go's `user:password@tcp(host)/db`, `user:password@host:5432` and Oracle's `user/password@host`.
_WITHOUT_SCHEME = re.compile(
    rf"""(?<![^\s="'])[\w.{BLANK}-]++(?<!jdbc):(?!//)(?P<colon>[^\s"]{{1,128}})@(?:(?:tcp6?|unix)\(|(?!sha\d)[\w.-]++(?::\d|/))"""
    r"""|(?:(?<=:thin:)|(?<=:oci:)|(?<![^\s="']))\w++/(?P<slash>[^\s"/@]++)@(?=//|\(|[a-zA-Z][\w.-]*+:\d++[/:])"""
    r"""|(?:(?<=:thin:)|(?<=:oci:)|(?<=sqlplus ))\w++/(?P<alias>[^\s"/@]++)@"""
)
_NO_PASSWORD = ("x-oauth-basic", "x", "api_token")  # They follow a token that stands as the user.


def in_addresses(text: str, name: str) -> Iterator[Secret]:
    for address in _AFTER_SCHEME.finditer(text):
        if "@" in address[0]:
            yield from _in_user_part(address[0], address.start())
        if "hook" in name.lower() or "hook" in address[0][:200]:
            yield from _in_webhook(address[0], address.start())
    if "@" in text:
        for match in _WITHOUT_SCHEME.finditer(text):
            start, end = match.span(match.lastgroup or 0)
            if "://" not in match[0] and verdict_on(text[start:end], "password") == "sure":
                yield Secret(start, end, "password")


def _in_user_part(address: str, at: int) -> Iterator[Secret]:
    """People leave `@`, `/` and `#` in a password unescaped, and many drivers accept that."""
    user = address.partition("@")[0]
    if (login := _USER.match(address)) and (first := address.find("@", login.end())) > 0:
        user = login["user"]
        end = address.rfind("@", 0, first + len(re.split(r"[/?,;]", address[first:], maxsplit=1)[0]))
        password = address[login.end() : end]
        is_revision = address.startswith("@sha256:", end) or ("@" in user and "/" in password)
        if not is_revision and password not in _NO_PASSWORD and verdict_on(password, "password") == "sure":
            yield Secret(at + login.end(), at + end, "password")
            return
    user = user.removesuffix(":")
    if not re.search(r"[/?#:]", user) and is_generated(user, 16):
        yield Secret(at, at + len(user), "token")


def _in_webhook(address: str, at: int) -> Iterator[Secret]:
    """Whoever knows its path can use it."""
    for segment in _SEGMENT.finditer(address):
        if is_generated(segment[0], 16):
            yield Secret(at + segment.start(), at + segment.end(), "token")
