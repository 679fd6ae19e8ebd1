"""Reads a source in whichever form it came. The reader of each rarer form is imported only for that form."""

import os
import re
from pathlib import Path

from migrate.claude.places import CONTAINER
from migrate.clients import documents
from migrate.clients.client import Client, Reading
from migrate.clients.reader import read_document
from migrate.clients.registry import locate
from migrate.command.pointer import is_pointer
from migrate.model.finding import Finding
from migrate.model.node import Document, Node, as_dict, as_strings, dict_at
from migrate.model.patterns import lazy
from migrate.model.server import Dialect, Server
from migrate.model.source import STDIN, InputError, RefusedError, Source
from migrate.model.text import shown, suggestion
from migrate.syntax.files import MAX_BUNDLE_BYTES, MAX_BYTES, decode, read_bytes, read_source
from migrate.workspace.kinds import is_program
from migrate.workspace.workspace import Workspace

ARGUMENT = Path("<argument>")
MANIFEST = "manifest.json"
FRONT_MATTER = lazy(r"(?ms)---[ \t]*+\r?\n.*?^---")
_SERVER_JSON_SIGNS = ('"packages"', '"remotes"', "server.schema")
_BUNDLES = (".mcpb", ".dxt")
_CONFIGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_PROSE = (".md", ".mdx", ".markdown", ".txt")


def is_pasted(word: str) -> bool:
    """Whether an argument that names no file is the thing itself."""
    return not os.path.lexists(word) and bool(re.search(r"^\{|\w:(?://|mcp/)|[\r\n]|\bmcp\s+add|\s--add-mcp", word))


def is_bundle_folder(folder: Path) -> bool:
    try:
        return documents.is_manifest(documents.parse(read_source(folder / MANIFEST)).root)
    except InputError as error:
        return '"mcp_config"' in error.source.text


def read_file(
    path: Path,
    client: Client | None,
    here: Path | None = None,
    pick: int | None = None,
    *,
    workspace: Workspace,
) -> tuple[Source, Reading]:
    """`here` is the user's project, and `pick` numbers one of several ways that the file offers."""
    is_bundle = path.suffix.lower() in _BUNDLES
    content = read_bytes(path, MAX_BUNDLE_BYTES if is_bundle else MAX_BYTES)
    if is_bundle or content.startswith(b"PK\x03\x04"):
        from migrate.convert.inputs.bundle import read_bundle

        return read_bundle(path, content, workspace.machine)
    source = decode(path, content)
    if is_program(path):
        from migrate.convert.inputs.agent_sdk import read_program

        return source, read_program(source)
    return source, read_text(source, client, here, pick, workspace=workspace)


def read_text(
    source: Source, client: Client | None, here: Path | None, pick: int | None, *, workspace: Workspace
) -> Reading:
    """The text is tried as a config first, and then searched for what people paste."""
    machine = workspace.machine
    is_prose = source.path.suffix.lower() in _PROSE and not locate(source.path, machine)
    try:
        document, warnings = parse_source(source)
        reading = _read_server_json(document, pick, workspace)
        reading = reading or read_document(document, client, machine=machine, here=here)
        reading.findings.extend(warnings)
        has_front_matter = is_prose and FRONT_MATTER.match(source.text)  # Its body may have servers too.
        if not has_front_matter and (reading.servers or not (is_prose or "```" in source.text)):
            return reading
        error = InputError(source, 0, "")
    except InputError as fault:
        error = fault
    if _is_meant_as_config(source, workspace):
        raise error
    from migrate.convert.inputs.candidates import InputPage, choose
    from migrate.convert.inputs.text import EXPECTED, candidates_in

    if candidates := candidates_in(InputPage(source, client, machine)):
        return choose(source, candidates, pick, workspace)
    if is_prose:
        raise InputError(source, 0, EXPECTED) from error
    if not error.offset:
        raise InputError(source, 0, f"{error} {EXPECTED}".strip()) from error
    raise error


def parse_source(source: Source) -> tuple[Document, list[Finding]]:
    """Reads past the small syntax errors in JSON that `fix` would repair, with a warning for each."""
    try:
        return documents.parse(source), []
    except InputError as error:
        from migrate.rules.broken_json import mend

        document, problems = mend(source, error, braces_optional=True)
    remedy = "It is read as if that were repaired, and stays as it is."
    return document, [problem._replace(remedy=remedy, fix=None, severity="warning").finding() for problem in problems]


def _read_server_json(document: Document, pick: int | None, workspace: Workspace) -> Reading | None:
    if not any(sign in document.source.text for sign in _SERVER_JSON_SIGNS):
        return None
    from migrate.convert.inputs.candidates import InputPage, choose
    from migrate.convert.inputs.server_json import server_json_candidates

    if candidates := server_json_candidates(InputPage(document.source, None, workspace.machine), document.root):
        return choose(document.source, candidates, pick, workspace)
    return None


def _is_meant_as_config(source: Source, workspace: Workspace) -> bool:
    """What starts as JSON, is named as a config or lies where a client reads it, is one even if it has a fault."""
    if source.text.lstrip().startswith("{") or source.path.suffix.lower() in _CONFIGS:
        return True
    if source.path in (STDIN, ARGUMENT):
        return False
    location = locate(source.path, workspace.machine)
    return bool(location and (location.root or location.is_user_level))


def state_reading(document: Document, project: str | None) -> Reading:
    """The servers that Claude Code's state file keeps for one project, or else for the user."""
    from migrate.claude.approval import SWITCHED_OFF

    section: Node | None = document.root
    if project is not None:
        section = document.root.find("projects", project)
    if not section:
        hint = suggestion(str(project), dict_at(document.root.data, "projects"))
        raise RefusedError(f"{shown(document.source.path)} has no project `{project}`.{hint}")
    switched_off = as_strings(as_dict(section.data).get(SWITCHED_OFF))
    servers = []
    if block := section.find(CONTAINER):
        for name, node in block.members().items():
            server = Server(name, node, document.source)
            if is_pointer(server.entry):
                continue  # A pointer means nothing in another place.
            if name in switched_off:
                server = server.with_entry(server.entry | {"disabled": True})
            servers.append(server)
    root = None
    # A project's relative paths start in its folder, as long as that exists.
    if project and os.path.isabs(project) and os.path.isdir(project):
        root = Path(os.path.realpath(project))
    return Reading(Dialect(), root, project is None, servers, [])
