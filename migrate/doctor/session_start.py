"""The faults that Claude Code does not mention when it starts: servers that it skips, and missing values and env files.

This is the part of `doctor` that is cheap enough for every session. It reads only the files that Claude Code reads and
those beside them, starts nothing, and knows stored values only by name.
"""

from collections.abc import Iterator

from migrate.doctor.server import ServerResolver
from migrate.doctor.stages import authentication, plugins, variables
from migrate.doctor.stages.config import ConfigChecks
from migrate.doctor.stages.startup import StdioCommand
from migrate.model.finding import Finding
from migrate.workspace.session import Definition, Session


def silent_faults(session: Session) -> Iterator[Finding]:
    config = ConfigChecks(session)
    resolver = ServerResolver(session, reads_values=False)
    yield from (finding for finding in config.of_files() if finding.is_error)
    for name, findings in config.misplaced.items():
        yield findings[0]._replace(server=name)
    winners = session.winners()
    for name, definitions in session.definitions.items():
        definition = winners.get(name, definitions[0])
        is_off = session.approvals.switched_off(definition.name) or session.is_rejected(definition)
        if is_off or plugins.own_folder(definition, session):
            continue
        for finding in _server_findings(definition, config, resolver):
            # A skipped entry is only a warning where another of its name is used.
            if finding.is_error or finding.rule == "skipped":
                yield finding._replace(server=name)


def _server_findings(definition: Definition, config: ConfigChecks, resolver: ServerResolver) -> Iterator[Finding]:
    yield from config.of_server(definition)
    if not definition.faults:
        server = resolver.resolve(definition)
        yield from variables.pointer_faults(server)
        yield from variables.variable_faults(server, descriptions={})
        yield from authentication.credential_faults(server)
        if server.transport == "stdio":
            yield from StdioCommand(server).missing_env_files()
