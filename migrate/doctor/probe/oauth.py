"""OAuth discovery as the MCP specification has it. It only reads metadata: no client is registered, no token sent."""

import json
import re
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.auth import utils as discovery

from migrate.claude.entries import host_of
from migrate.doctor.probe.contact import Contact, OAuthOffer
from migrate.doctor.probe.remote import client_for, headers_of
from migrate.doctor.subject import Subject
from migrate.model.loopback import is_loopback
from migrate.model.node import Entry, as_dict, as_strings

_SECONDS = 10
_MAX_BYTES = 2**20
_MAX_REDIRECTS = 3


async def discovered(subject: Subject, contact: Contact) -> OAuthOffer | None:
    """None if the metadata could not be fetched, so that nothing is known."""
    with anyio.move_on_after(_SECONDS):
        try:
            return await _offer(subject, contact)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError):
            pass
    return None


async def _offer(subject: Subject, contact: Contact) -> OAuthOffer:
    url = subject.entry["url"]

    async def first(addresses: list[str], field: str) -> Entry:
        for address in addresses:
            if field in (metadata := await _fetched(address, subject, contact)):
                return metadata
        return {}

    if named := as_dict(subject.entry.get("oauth")).get("authServerMetadataUrl"):
        addresses = [named]
    else:
        hint = re.search(r'\bresource_metadata="?([^",\s]+)', contact.challenge)
        addresses = discovery.build_protected_resource_metadata_discovery_urls(hint[1] if hint else None, url)
        resource = await first(addresses, "resource")
        if resource and not _contains(str(resource["resource"]), url):
            return "other-resource"
        issuer = next(iter(as_strings(resource.get("authorization_servers"))), None) or _origin(url)
        addresses = discovery.build_oauth_authorization_server_metadata_discovery_urls(issuer, url)
    if not (server := await first(addresses, "authorization_endpoint")):
        return "none"
    takes_any_client = server.get("registration_endpoint") or server.get("client_id_metadata_document_supported")
    return "any-client" if takes_any_client else "known-clients"


def _origin(url: str) -> str:
    return str(httpx2.URL(url).copy_with(userinfo=b"", raw_path=b"/", fragment=None))


def _contains(resource: str, url: str) -> bool:
    inner, outer = (urlsplit(one).path.rstrip("/") + "/" for one in (url, resource))
    return _origin(resource) == _origin(url) and inner.startswith(outer)


async def _fetched(address: str, subject: Subject, contact: Contact) -> Entry:
    """Empty if there is no such document. The entry's headers go to the server's own origin alone."""
    url = subject.entry["url"]
    for _ in range(_MAX_REDIRECTS + 1):
        is_own, is_here = _origin(address) == _origin(url), is_loopback(host_of(address))
        if not (is_own or (is_loopback(host_of(url)) if is_here else address.startswith("https://"))):
            raise ValueError("a server may not send us to this machine, or to another host in the clear")
        headers = headers_of(subject, contact) if is_own else {}
        async with client_for(address, subject, headers) as client, client.stream("GET", address) as response:
            if response.next_request:
                address = str(response.next_request.url)
                continue
            if response.is_server_error:
                response.raise_for_status()
            return await _json(response) if response.is_success else {}
    return {}


async def _json(response: httpx2.Response) -> Entry:
    body = b""
    async for chunk in response.aiter_bytes():
        if len(body := body + chunk) > _MAX_BYTES:
            return {}
    try:
        return as_dict(json.loads(body))
    except (ValueError, RecursionError):  # Many sites answer every path with their front page.
        return {}
