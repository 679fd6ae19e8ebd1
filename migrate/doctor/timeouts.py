"""The timers in effect when Claude Code starts in a directory, on this machine."""

from collections.abc import Iterator
from pathlib import Path

from migrate.budgets.session_scripts import SessionScripts
from migrate.claude import places, timers
from migrate.claude.entries import MIN_TIMEOUT_MS, transport_of
from migrate.claude.timers import Timers
from migrate.claude.variables import TIMER_VARIABLES
from migrate.doctor.server import problems_of
from migrate.model.text import shown, shown_line
from migrate.model.timers import Limit, duration
from migrate.report.timeouts import HookTimers, ServerTimers, TimerRemark, TimerReport
from migrate.rules.entry.values import misplaced_timer, short_timeout
from migrate.rules.timers import Surroundings, faults_in, of_variable
from migrate.workspace.session import SHELL, Definition, Session
from migrate.workspace.workspace import Workspace


def timers_of(session: Session) -> Timers:
    return Timers([layer._replace(origin=shown(Path(layer.origin))) for layer in session.layers()])


def timer_report(workspace: Workspace) -> TimerReport:
    session = workspace.session
    in_effect = timers_of(session)
    winners = session.winners()
    entries = [definition.entry for definition in winners.values()]
    scripts = SessionScripts(session, in_effect)
    return TimerReport(
        servers=[_server(definition, in_effect, scripts) for definition in winners.values()],
        session=in_effect.of_session(entries),
        output=in_effect.output_cap(),
        hooks=list(_hooks(scripts)),
        warnings=list(_warnings(session, Surroundings(in_effect, entries))),
        problems=list(_problems(session, winners, in_effect.startup())),
    )


def _server(definition: Definition, in_effect: Timers, scripts: SessionScripts) -> ServerTimers:
    entry = definition.entry
    problems = []
    for rule in (short_timeout, misplaced_timer):
        problems += problems_of(rule, definition, definition.node.data, scripts.session)
    return ServerTimers(
        definition.name,
        definition.scope,
        definition.source.path,
        transport_of(entry),
        in_effect.of_server(entry),
        *timers.connection_retries(entry),
        tuple(scripts.times(scripts.server(definition))),
        tuple(f"{problem.message} {problem.remedy}" for problem in problems),
    )


def _hooks(scripts: SessionScripts) -> Iterator[HookTimers]:
    for owner in scripts.hooks():
        hook = owner.hook
        assert hook
        for script in scripts.times(owner):
            yield HookTimers(hook.event, hook.source.path, hook.line, owner.budget.limit, script)


def _warnings(session: Session, around: Surroundings) -> Iterator[TimerRemark]:
    for name in TIMER_VARIABLES:
        fault = of_variable(name, session.workspace.environment.get(name, ""), around._replace(is_project=False))
        if fault:
            yield TimerRemark(SHELL, f"{fault.message} {fault.remedy}")
    for settings in reversed(session.settings):
        for node, fault in faults_in(settings.document, around._replace(is_project=settings.is_project)):
            yield TimerRemark(shown_line(settings.document.source, node.lead), f"{fault.message} {fault.remedy}")


def _problems(session: Session, winners: dict[str, Definition], startup: Limit) -> Iterator[TimerRemark]:
    for error in session.unreadable.values():
        effect = "ignores the whole file"
        if places.stops_claude_code(error):
            effect = "does not start"
        yield TimerRemark(shown_line(error.source, error.offset), f"{error} Claude Code {effect}.")
    for name, (definition, *_) in session.definitions.items():
        if name not in winners and definition.source.path not in session.unreadable:
            text = f"Claude Code skips `{name}`: {'; '.join(definition.faults)}."
            yield TimerRemark(shown_line(definition.source, definition.node.lead), text)
    if winners and startup.ms and startup.ms < MIN_TIMEOUT_MS:
        yield TimerRemark(startup.origin, f"{duration(startup.ms)} is too short for a server to be sure to start.")
