"""Takes each server through the five stages."""

from collections.abc import Iterable, Iterator, Sequence

from migrate.claude.entries import transport_of
from migrate.claude.timers import Timers
from migrate.doctor.probe.contact import Contact
from migrate.doctor.stages import authentication, outcomes, plugins, pointers, reaching, restrictions, variables
from migrate.doctor.stages.allowing import Allowing
from migrate.doctor.stages.reading import Loading
from migrate.doctor.stages.sdk_proxies import unproxied_scripts
from migrate.doctor.stages.starting import Start
from migrate.doctor.stranded.search import search
from migrate.doctor.subject import Subject, Subjects
from migrate.model.diagnosis import STAGES, Checkup, Connection, Diagnosis, Obstacle, Position, Progress
from migrate.model.source import RefusedError
from migrate.model.text import suggestion
from migrate.workspace.session import Definition, Session
from migrate.workspace.workspace import Workspace

_IN_USE = "If that is the one you meant, copy it over the entry that is used."
# A foreseen cause, and the vaguer one that says the same.
_EXPLAINS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("missing-command", "not-executable", "missing-interpreter", "crlf-script"), ("cannot-run",)),
    "command-with-arguments": ("missing-command", "cannot-run"),
    "helper-not-run": ("no-oauth",),
}


def examine(workspace: Workspace, named: Sequence[str], *, connect: bool, progress: Progress) -> Checkup:
    """With `named` servers, only those; naming one also stands in for its approval."""
    session = workspace.session
    examination = _Examination(session, named, connect)
    layers = [layer for layer in session.layers() if session.approvals.trusts_folder or not layer.is_project]
    limit_ms = int(Timers(layers).startup().ms or 0)
    servers = {name: examination.diagnosis(name) for name in examination.names}
    if connect and (targets := examination.targets):
        from migrate.doctor.probe.connecting import contact_all

        for name, contact in contact_all(list(targets.values()), limit_ms / 1000, progress).items():
            servers[name] = _after(servers[name], targets[name][0], contact, limit_ms)
    return Checkup(list(servers.values()), [*examination.of_files(), *unproxied_scripts(session, named)], limit_ms)


def _plugins_named(name: str, session: Session) -> list[str]:
    """A plugin's server may be asked for without its prefix, unless that would run what nobody has approved."""
    used = session.left_out | {full: first for full, (first, *_) in session.definitions.items()} | session.winners()
    matching = [full for full, one in used.items() if one.plugin and one.node.key == name and one.is_global]
    return [] if name in session.definitions else matching


class _Examination:
    """All that the files and this machine say. `targets` gathers what may be contacted, and if with its helper."""

    def __init__(self, session: Session, named: Sequence[str], connect: bool) -> None:
        self._session, self._is_named, self._winners = session, bool(named), session.winners()
        self._loading, self._allowing = Loading(session), Allowing(session)
        self._subjects = Subjects(session, runs_commands=connect)
        self._pointers = {name: pointer for (_, name), pointer in session.pointers.items()}
        misplaced = self._loading.misplaced
        covered = {one.position.source.path for strays in misplaced.values() for one in strays if one.position}
        self._stranded = search(session, named, covered)
        self.targets: dict[str, tuple[Subject, bool]] = {}

        left_out = session.left_out.items()
        plugged = (name for name, one in left_out if named or not one.plugin or one.plugin.standing != "elsewhere")
        known = dict.fromkeys([*session.definitions, *self._pointers, *plugged, *misplaced, *self._stranded.rows])
        meant = {name: [one for one in (name, *_plugins_named(name, session)) if one in known] for name in named}
        if unknown := [name for name in named if not meant[name]]:
            similar = suggestion(unknown[0], [*known, *self._stranded.names])
            raise RefusedError(f"No server is named `{unknown[0]}`, here or where servers get stranded.{similar}")
        self.names = dict.fromkeys(name for names in meant.values() for name in names) or known

    def of_files(self) -> list[Obstacle]:
        own = (one._replace(fatal=False) if self._is_named else one for one in self._loading.of_files())
        of_setup = [*restrictions.copy_differences(self._session), *pointers.renamed_folder(self._session)]
        return [*own, *self._stranded.notes, *of_setup]

    def diagnosis(self, name: str) -> Diagnosis:
        session, strays = self._session, self._stranded.rows.get(name, [])
        if definitions := session.definitions.get(name):
            definition = self._winners.get(name, definitions[0])
            elsewhere = (one._replace(fatal=False, next_step=_IN_USE) for one in strays)
            return _diagnosis(definition, [*self._obstacles(definition), *elsewhere], is_loaded=not definition.faults)
        if pointer := self._pointers.get(name):
            return _diagnosis(pointer, [pointers.without_server(pointer, session)], is_loaded=False)
        if (left_out := session.left_out.get(name)) and left_out.plugin:
            absence = plugins.absence(left_out, left_out.plugin, session)
            is_missed = absence.fatal or (self._is_named and absence.cause != "duplicate")
            return _diagnosis(left_out, [absence._replace(fatal=is_missed)], is_loaded=False)
        first, *_ = strays = [*(one._replace(fatal=True) for one in self._loading.misplaced.get(name, ())), *strays]
        assert first.position
        return Diagnosis(name, None, None, first.position, _ordered(strays))

    def _obstacles(self, definition: Definition) -> Iterator[Obstacle]:
        if own_folder := plugins.own_folder(definition, self._session):
            yield own_folder
            if not definition.faults:
                yield from self._permission(self._subjects.of(definition))
            return
        yield from self._loading.of_server(definition)
        if not definition.faults:
            subject = self._subjects.of(definition)
            yield from self._permission(subject)
            yield from self._lacks(subject)
            yield from restrictions.unlisted(subject)
        elif readable := self._loading.once_read(definition):
            yield from self._lacks(self._subjects.of(readable))

    def _permission(self, subject: Subject) -> list[Obstacle]:
        """Also notes it as a target, if it may be contacted and there is a point in that."""
        allowing = self._allowing
        forbidden = list(allowing.by_policy(subject))
        unapproved = [*allowing.by_user(subject), *allowing.awaiting_trust(subject)]
        pointless = list(pointers.faults(subject))
        if not subject.private.unread and not subject.private.awaiting_setup:
            pointless += filter(None, [reaching.bad_address(subject), authentication.hidden_connector(subject)])
        if not forbidden and not pointless and (self._is_named or not unapproved):
            self.targets[subject.name] = subject, self._is_named or allowing.runs_helper(subject)
        return [*forbidden, *unapproved, *pointless, *allowing.idle_helper(subject)]

    def _lacks(self, subject: Subject) -> Iterator[Obstacle]:
        yield from variables.faults(subject, self._loading.choices.descriptions)
        if subject.transport == "stdio":
            yield from Start(subject).obstacles()
        elif proxied := reaching.proxied_loopback(subject):
            yield proxied
        yield from pointers.needless_relay(subject)
        yield from authentication.credential_faults(subject)


def _ordered(obstacles: Iterable[Obstacle]) -> tuple[Obstacle, ...]:
    found = sorted(dict.fromkeys(obstacles), key=lambda one: (not one.fatal, STAGES.index(one.stage)))
    explained = {cause for one in found for cause in _EXPLAINS.get(one.cause, ())}
    return tuple(one for one in found if one.cause not in explained)


def _diagnosis(definition: Definition, obstacles: Iterable[Obstacle], *, is_loaded: bool) -> Diagnosis:
    transport, plugin = transport_of(definition.entry) if is_loaded else None, definition.plugin
    position = Position(definition.source, definition.node.lead)
    scope = plugin.scope if plugin else definition.scope
    return Diagnosis(
        definition.name, scope, transport, position, _ordered(obstacles), plugin=plugin.id if plugin else None
    )


def _after(diagnosis: Diagnosis, subject: Subject, contact: Contact, limit_ms: int) -> Diagnosis:
    seen = list(outcomes.observed(subject, contact, limit_ms))
    causes, steps = {one.cause for one in seen}, {one.next_step for one in seen}
    foreseen = [one for one in diagnosis.obstacles if one.cause not in causes]
    is_working = contact.startup_ms is not None or "signed-in" in causes
    if is_working:
        foreseen = [
            one._replace(fatal=one.fatal and not one.tentative) for one in foreseen if one.fatal or not one.tentative
        ]
    else:  # A suspicion that has come true is said once.
        foreseen = [one for one in foreseen if one.fatal or one.next_step not in steps]
    if contact.startup_ms is None:
        is_open = outcomes.is_redirected(subject, contact) or not any(one.fatal for one in seen)
        connection: Connection = "not contacted" if is_open else "failed"
        return diagnosis._replace(obstacles=_ordered([*foreseen, *seen]), connection=connection)
    tools, rejected = outcomes.usable_tools(subject, contact)
    return diagnosis._replace(
        obstacles=_ordered([*foreseen, *seen, *rejected]),
        connection="connected",
        tools=tuple(tools),
        listed_tools=outcomes.listed_tools(contact),
        startup_ms=contact.startup_ms,
    )
