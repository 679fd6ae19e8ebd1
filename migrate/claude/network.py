"""How Claude Code reaches a remote server. It chooses a proxy otherwise than curl and Python do."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from migrate.claude.entries import host_of

AUTHORITY_VARIABLES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")
# The first that is set serves http and https alike.
_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")


class Proxy(NamedTuple):
    variable: str
    url: str


def exceptions_variable(variables: Mapping[str, str]) -> str:
    return "no_proxy" if variables.get("no_proxy") else "NO_PROXY"


def proxy_for(url: str, variables: Mapping[str, str]) -> Proxy | None:
    """`url` has to be valid. Loopback is no exception unless it is listed as one."""
    name = next((name for name in _VARIABLES if variables.get(name)), None)
    if not name or not variables[name].lower().startswith(("http://", "https://")) or urlsplit(url).scheme == "ws":
        return None
    exceptions = variables.get(exceptions_variable(variables), "").lower().replace(",", " ").split()
    if any(_covers(pattern, url) for pattern in exceptions):
        return None
    return Proxy(name, variables[name])


def _covers(pattern: str, url: str) -> bool:
    host = host_of(url)
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(pattern.strip("[]"), strict=False)
    parts = urlsplit(url)
    default_port = 80 if parts.scheme == "http" else 443
    domain = pattern.removesuffix(f":{parts.port or default_port}").lstrip("*.[").rstrip("]")
    return pattern == "*" or f".{host}".endswith(f".{domain}")
