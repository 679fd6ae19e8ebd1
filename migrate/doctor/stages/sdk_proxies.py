"""The scripts of hooks and servers whose Anthropic SDK goes round the proxy."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from migrate.claude.timers import Timers
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.source import InputError
from migrate.workspace.session import Session


def unproxied_scripts(session: Session, named: Collection[str]) -> Iterator[Obstacle]:
    """With `named` servers, only theirs."""
    environment, winners = session.environment(), session.winners()
    servers = [winners[name] for name in named or winners if name in winners]
    if not any(
        "_proxy" in str(names).lower() for names in (list(environment), *(one.entry.get("env") for one in servers))
    ):
        return
    from migrate.budgets.calls import Program
    from migrate.budgets.proxies import bypasses
    from migrate.budgets.session_scripts import SessionScripts

    scripts, seen = SessionScripts(session, Timers([])), set()
    for owner in (*map(scripts.server, servers), *(() if named else scripts.hooks())):
        for script in (script for script in owner.scripts if not script.doubt):
            with suppress(InputError):
                readings = Program(scripts.files, script).readings()
                for client, message, remedy in bypasses(script, readings, environment):
                    if client not in seen:
                        seen.add(client)
                        message += f" It is run by {owner.budget.owner}."
                        position = Position(client.code.source, client.start)
                        yield Obstacle("will not start", "sdk-proxy", message, remedy, position, fatal=False)
