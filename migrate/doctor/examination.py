"""Takes each server through the five stages."""

from collections.abc import Iterable, Iterator, Sequence

from migrate.claude.entries import transport_of
from migrate.claude.logs import Logs
from migrate.claude.timers import Timers
from migrate.doctor.definitions import all_definitions
from migrate.doctor.evidence import ordered, with_attempt
from migrate.doctor.last_start import with_last_start
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.server import ResolvedServer, ServerResolver, position_of
from migrate.doctor.stages import authentication, network, plugins, restrictions, variables
from migrate.doctor.stages.config import ConfigChecks
from migrate.doctor.stages.permission import Permissions, helper_not_run
from migrate.doctor.stages.startup import StdioCommand, missing_shell_prefix
from migrate.doctor.stranded_servers import search
from migrate.model.diagnosis import WAITING, Diagnosis, DoctorReport, Progress, as_warning, error_if
from migrate.model.finding import Finding
from migrate.model.source import RefusedError
from migrate.model.text import suggestion
from migrate.workspace.session import Definition, Session
from migrate.workspace.workspace import Workspace


def examine(
    workspace: Workspace, named: Sequence[str], *, connect: bool, progress: Progress, reads_logs: bool = False
) -> DoctorReport:
    """With `named` servers, only those; naming one also stands in for its approval.

    Claude Code's logs are of no use to a caller that has just changed the servers.
    """
    session = workspace.session
    examination = _Examination(session, named, connect)
    layers = [layer for layer in session.layers() if session.approvals.trusts_folder or not layer.is_project]
    limit_ms = int(Timers(layers).startup().ms or 0)
    diagnoses = {name: examination.diagnosis(name) for name in examination.server_names()}
    attempts: dict[str, Attempt] = {}
    if connect and examination.to_contact:
        from migrate.doctor.probe.handshake import contact_all

        attempts = contact_all(examination.to_contact, limit_ms, progress, are_approved=bool(named))
        for name, attempt in attempts.items():
            diagnoses[name] = with_attempt(diagnoses[name], attempt)
    if reads_logs:
        logs = Logs(workspace.root.resolve(), workspace.machine)
        for server in examination.may_have_started:
            name = server.name
            diagnoses[name] = with_last_start(diagnoses[name], server, logs, attempts.get(name), limit_ms)
    return DoctorReport(list(diagnoses.values()), list(examination.file_findings()), limit_ms)


class _Examination:
    """All that the files and this machine say. `to_contact` gathers the servers that may be started or reached."""

    def __init__(self, session: Session, named: Sequence[str], connect: bool) -> None:
        self._session = session
        self._named = named
        self._winners = session.winners()
        self._config = ConfigChecks(session)
        self._permissions = Permissions(session)
        self._resolver = ServerResolver(session, runs_commands=connect)
        self._pointers = {name: pointer for (_, name), pointer in session.pointers.items()}
        reported_files = set()
        for findings in self._config.misplaced.values():
            reported_files |= {finding.source.path for finding in findings}
        self._stranded = search(session, named, reported_files)
        self.to_contact: list[ResolvedServer] = []
        self.may_have_started: list[ResolvedServer] = []  # Unapproved ones too, as `claude -p` needs no approval.

    def server_names(self) -> list[str]:
        """The servers to report on, each once."""
        known = self._known_names()
        if not self._named:
            return known
        names = []
        for name in self._named:
            matches = [match for match in (name, *self._plugin_servers_named(name)) if match in known]
            if not matches:
                similar = suggestion(name, [*known, *self._stranded.names])
                raise RefusedError(f"No server is named `{name}`, here or where servers get stranded.{similar}")
            names += matches
        return list(dict.fromkeys(names))

    def _known_names(self) -> list[str]:
        names = [*self._session.definitions, *self._pointers]
        for name, definition in self._session.left_out.items():
            is_for_other_projects = definition.plugin and definition.plugin.status == "elsewhere"
            if self._named or not is_for_other_projects:
                names.append(name)
        names += self._config.misplaced
        names += self._stranded.by_server
        return list(dict.fromkeys(names))

    def _plugin_servers_named(self, name: str) -> list[str]:
        """A plugin's server may be asked for without its prefix, unless that would run what nobody has approved."""
        session = self._session
        if name in session.definitions:
            return []
        strongest = {full_name: definitions[0] for full_name, definitions in session.definitions.items()}
        used = session.left_out | strongest | self._winners
        matches = []
        for full_name, definition in used.items():
            if definition.plugin and definition.node.key == name and definition.is_global:
                matches.append(full_name)
        return matches

    def file_findings(self) -> Iterator[Finding]:
        for finding in self._config.of_files():
            yield error_if(finding.is_error and not self._named, finding)
        yield from self._stranded.notes
        yield from restrictions.copy_differences(self._session)
        yield from variables.renamed_folder(self._session)
        yield from network.unproxied_scripts(self._session, self._named)

    def diagnosis(self, name: str) -> Diagnosis:
        session = self._session
        stranded = self._stranded.by_server.get(name, [])
        if session.definitions.get(name):
            definition = self._winners.get(name, session.definitions[name][0])
            findings = list(self._findings(definition))
            step = "If that is the one you meant, run `migrate convert` on its file with `--on-conflict replace`."
            findings += [as_warning(finding)._replace(remedy=step) for finding in stranded]
            diagnosis = _diagnosis(definition, findings, is_loaded=not definition.faults)
            return diagnosis._replace(evidence=all_definitions(session.definitions[name], definition))
        if name in self._pointers:
            pointer = self._pointers[name]
            finding = self._config.unreadable_target(pointer) or variables.pointer_without_server(pointer, session)
            return _diagnosis(pointer, [finding], is_loaded=False)
        left_out = session.left_out.get(name)
        if left_out and left_out.plugin:
            finding = plugins.why_left_out(left_out, left_out.plugin, session)
            if self._named and finding.rule != "duplicate":
                finding = finding._replace(severity="error")
            return _diagnosis(left_out, [finding], is_loaded=False)
        findings = [finding._replace(severity="error") for finding in self._config.misplaced.get(name, ())]
        findings += stranded
        return Diagnosis(name, None, None, findings[0], ordered(findings))

    def _findings(self, definition: Definition) -> Iterator[Finding]:
        in_plugin_folder = plugins.own_folder(definition, self._session)
        if in_plugin_folder:
            yield in_plugin_folder
            if not definition.faults:
                yield from self._check_access(self._resolved(definition))
            return
        yield from self._config.of_server(definition)
        if definition.faults:
            repaired = self._config.repaired(definition)
            if repaired:
                yield from self._unmet_needs(self._resolved(repaired))
            return
        server = self._resolved(definition)
        yield from self._check_access(server)
        yield from self._unmet_needs(server)
        yield from restrictions.unlisted_tools(server)

    def _resolved(self, definition: Definition) -> ResolvedServer:
        server = self._resolver.resolve(definition)
        if server.transport == "stdio":
            for values in StdioCommand(server).env_file_values():
                server.redacted.learn(values)
        return server

    def _check_access(self, server: ResolvedServer) -> list[Finding]:
        """Adds the server to `to_contact` if that is allowed and can succeed. Returns what speaks against it."""
        forbidden = list(self._permissions.by_policy(server))
        unapproved = list(self._permissions.by_user(server))
        faults = list(variables.pointer_faults(server))
        if not server.private.unread and not server.private.awaiting_setup:
            faults += network.bad_address(server)
            faults += authentication.hidden_connector(server)
        if not forbidden and all(finding.status == WAITING for finding in unapproved):
            self.may_have_started.append(server)
        if not forbidden and not faults and (self._named or not unapproved):
            self.to_contact.append(server)
        return [*forbidden, *unapproved, *faults, *helper_not_run(server)]

    def _unmet_needs(self, server: ResolvedServer) -> Iterator[Finding]:
        yield from variables.variable_faults(server, self._config.choices.descriptions)
        yield from missing_shell_prefix(server)
        if server.transport == "stdio":
            yield from StdioCommand(server).findings()
        yield from network.proxied_loopback(server)
        yield from variables.needless_relay(server)
        yield from authentication.credential_faults(server)


def _diagnosis(definition: Definition, findings: Iterable[Finding], *, is_loaded: bool) -> Diagnosis:
    transport = transport_of(definition.entry) if is_loaded else None
    diagnosis = Diagnosis(definition.name, definition.scope, transport, position_of(definition), ordered(findings))
    if definition.plugin:
        return diagnosis._replace(scope=definition.plugin.scope, plugin=definition.plugin.id)
    return diagnosis
