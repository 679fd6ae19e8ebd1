"""The host names and addresses that mean this machine."""

import ipaddress

# The usual ones, as a URL spells them. These serve for text that cannot be parsed as a URL.
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")
# How a host starts that is on this machine, which takes in the rest of 127.0.0.0/8 and IPv6 without brackets.
LOOPBACK_PREFIXES = (*LOOPBACK_HOSTS, "127.", "::", "[::")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified
