"""How a remote server gets a credential: from its `headersHelper`, or through an OAuth sign-in."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.auth import utils as discovery

from migrate.claude import places
from migrate.claude.entries import host_of
from migrate.claude.expansion import is_credential, without_credentials
from migrate.doctor.probe.attempt import MAX_MESSAGE_BYTES, Attempt, HelperRun, OAuthSupport
from migrate.doctor.probe.processes import exit_code, running
from migrate.doctor.probe.transports import client_for, headers_of
from migrate.doctor.server import ResolvedServer
from migrate.model.loopback import is_loopback
from migrate.model.node import Entry, as_dict, as_strings

HELPER_LIMIT_SECONDS = 10

_OAUTH_SECONDS = 10
_MAX_METADATA_BYTES = 2**20
_MAX_REDIRECTS = 3


def _helper_environment(server: ResolvedServer) -> dict[str, str]:
    variables = server.inherited
    url = server.url
    if server.definition.scope in ("project", "plugin"):
        variables = without_credentials(variables)
        used = (value for name, value in server.expansion.values.items() if value and is_credential(name, value))
        for value in sorted(used, key=len, reverse=True):
            url = url.replace(value.strip(), "REDACTED")
    for value in server.private.texts.values():
        url = url.replace(value, "REDACTED")
    plugin = server.definition.plugin
    if plugin:
        variables |= {"CLAUDE_PLUGIN_ROOT": plugin.paths["CLAUDE_PLUGIN_ROOT"]}
    return variables | {"CLAUDE_CODE_MCP_SERVER_NAME": server.name, "CLAUDE_CODE_MCP_SERVER_URL": url}


def _helper_directory(server: ResolvedServer) -> Path:
    if server.definition.plugin:
        return server.root
    if server.definition.is_global:
        config = places.config_dir(server.workspace.machine)
        return next(folder for folder in (config, *config.parents) if os.path.isdir(folder))
    return server.directory


async def _helper_fault(server: ResolvedServer, run: HelperRun) -> str:
    """Runs the helper, and says what went wrong. If nothing did, its headers are in `run`."""
    command = server.entry["headersHelper"]
    async with running(command, _helper_directory(server), _helper_environment(server), run.stderr) as process:
        assert process.stdout
        printed = bytearray()
        with anyio.move_on_after(HELPER_LIMIT_SECONDS) as limit:
            async for chunk in process.stdout:
                printed += chunk
                if len(printed) > MAX_MESSAGE_BYTES:
                    return "prints without end"
        # What it printed is meant to be secret, and `set -x` would repeat it on stderr.
        text = printed.decode(errors="replace")
        server.redacted.learn({f"word {index}": word for index, word in enumerate(text[:4096].split('"'))})
        code = None if limit.cancelled_caught else await exit_code(process)
        if code is None:
            return f"does not finish within {HELPER_LIMIT_SECONDS} s"
    if code:
        return f"exits with status {code}"
    try:
        headers = json.loads(text)
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        return "does not print a JSON object of strings"
    server.redacted.learn(headers)
    run.headers = headers
    return ""


async def run_helper(attempt: Attempt) -> None:
    """Runs the `headersHelper` where, and with what, Claude Code would."""
    try:
        attempt.helper.fault = await _helper_fault(attempt.server, attempt.helper)
    except (OSError, ValueError):
        attempt.helper.fault = "cannot be started"


async def discover_oauth(attempt: Attempt) -> OAuthSupport | None:
    """Follows the MCP specification, but only reads metadata: no client is registered, and no token is sent.

    The answer is None if the metadata could not be fetched, so that nothing is known.
    """
    with anyio.move_on_after(_OAUTH_SECONDS), suppress(httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError):
        return await _oauth_support(attempt)
    return None


async def _oauth_support(attempt: Attempt) -> OAuthSupport:
    url = attempt.server.url

    async def first_with(field: str, addresses: list[str]) -> Entry:
        for address in addresses:
            metadata = await _fetch(address, attempt)
            if field in metadata:
                return metadata
        return {}

    configured = as_dict(attempt.server.entry.get("oauth")).get("authServerMetadataUrl")
    if configured:
        addresses = [configured]
    else:
        hint = re.search(r'\bresource_metadata="?([^",\s]+)', attempt.challenge)
        addresses = discovery.build_protected_resource_metadata_discovery_urls(hint[1] if hint else None, url)
        resource = await first_with("resource", addresses)
        if resource and not _contains(str(resource["resource"]), url):
            return "other-resource"
        issuer = next(iter(as_strings(resource.get("authorization_servers"))), None) or _origin(url)
        addresses = discovery.build_oauth_authorization_server_metadata_discovery_urls(issuer, url)
    metadata = await first_with("authorization_endpoint", addresses)
    if not metadata:
        return "none"
    if metadata.get("registration_endpoint") or metadata.get("client_id_metadata_document_supported"):
        return "any-client"
    return "known-clients"


def _origin(url: str) -> str:
    return str(httpx2.URL(url).copy_with(userinfo=b"", raw_path=b"/", fragment=None))


def _contains(resource: str, url: str) -> bool:
    inner = urlsplit(url).path.rstrip("/") + "/"
    outer = urlsplit(resource).path.rstrip("/") + "/"
    return _origin(resource) == _origin(url) and inner.startswith(outer)


def _may_lead_to(url: str, address: str) -> bool:
    """Whether the server at `url` may send us to this address of another origin."""
    if is_loopback(host_of(address)):
        return is_loopback(host_of(url))
    return address.startswith("https://")


async def _fetch(address: str, attempt: Attempt) -> Entry:
    """Empty if there is no such document. The entry's headers go to the server's own origin alone."""
    url = attempt.server.url
    for _ in range(_MAX_REDIRECTS + 1):
        is_own = _origin(address) == _origin(url)
        if not is_own and not _may_lead_to(url, address):
            raise ValueError("a server may not send us to this machine, or to another host in the clear")
        headers = headers_of(attempt) if is_own else {}
        async with client_for(address, attempt.server, headers) as client, client.stream("GET", address) as response:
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
        body += chunk
        if len(body) > _MAX_METADATA_BYTES:
            return {}
    try:
        return as_dict(json.loads(body))
    except (ValueError, RecursionError):  # Many sites answer every path with their front page.
        return {}
