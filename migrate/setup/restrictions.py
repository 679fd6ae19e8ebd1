"""Keeps off what was off: the local copy of the restrictions, and the servers that have an allow list.

Claude Code has no allow list, so such a server arrives with all its tools denied. Once the user has let us connect, and
the server has named its tools, only those outside the list stay denied.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, PROJECT_FILE, Scope
from migrate.claude.schema import violations
from migrate.clients.vocabulary import allow_list
from migrate.convert.plan import Conversion, conversion_run
from migrate.convert.restrictions import ALLOWED_TOOLS, allow_lists_of
from migrate.lint.run import Options, Run
from migrate.lint.settings import Controls
from migrate.model.diagnosis import Diagnosis
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Outcome
from migrate.model.spelling import counted, shown
from migrate.workspace.links import refuse_escapes
from migrate.workspace.restrictions import AllowList
from migrate.workspace.workspace import Workspace


class Limited(NamedTuple):
    """A server with an allow list, and the scope whose settings keep that list."""

    name: str
    scope: Scope
    allowed: AllowList


def _shared_entries(run: Run) -> dict[str, Entry]:
    document = run.files.json(run.root / PROJECT_FILE)
    servers = as_dict(as_dict(document.root.data).get(CONTAINER)) if document else {}
    return {name: as_dict(entry) for name, entry in servers.items()}


def _lists_in_shared_file(run: Run) -> dict[str, AllowList]:
    lists = {}
    for name, entry in _shared_entries(run).items():
        if (tools := allow_list(entry)) and run.wants(ALLOWED_TOOLS, name):
            lists[name] = AllowList(tools)
    return lists


def prepare(run: Run) -> None:
    """Comes before the shared file is repaired, and before anything asks which servers are switched off."""
    settings = Controls(run, "project", run.root)
    entries = _shared_entries(run)
    for name, allowed in _lists_in_shared_file(run).items():
        is_skipped = any(violations(entries[name]))  # So the repair is what would bring its tools in.
        if is_skipped and settings.can_deny and not settings.keeps(name, allowed.tools):
            settings.hold_back(name, allowed)
    settings.copy_to_local()


def limited_servers(run: Run, conversions: Mapping[Scope, Conversion], names: Iterable[str]) -> list[Limited]:
    """Those of the named servers that have an allow list, in a source or on record."""
    by_spelling = {normalised(name): name for name in names}
    limited = []
    for scope, conversion in conversions.items():
        settings = Controls(run, scope, run.root)
        found = [*settings.allow_lists.items(), *allow_lists_of(run, conversion.items).items()]
        if scope == "project":
            found += _lists_in_shared_file(run).items()
        lists: dict[str, AllowList] = {}
        for name, allowed in found:
            key = normalised(name)
            lists[key] = lists.get(key, allowed).within(allowed.tools)
        limited += [Limited(by_spelling[key], scope, allowed) for key, allowed in lists.items() if key in by_spelling]
    return limited


def deny_the_rest(root: Path, limited: list[Limited], found: Mapping[str, Diagnosis]) -> Outcome:
    """The plan that denies what each server listed beyond its allow list."""
    run = conversion_run(Workspace(root, root), Options(fixing=True), "project")
    for name, scope, allowed in limited:
        settings = Controls(run, scope, root)
        offered = found[name].listed_tools if name in found else ()
        if offered and settings.can_deny:
            revision = run.files.revision
            settings.allow_only(name, allowed, offered)
            if run.files.revision != revision:
                others = counted(len(allowed.others(offered)), "tool")
                run.note(f"{name} has {others} outside its allow list, denied in {shown(settings.path)}.")
    changes = run.files.changes()
    refuse_escapes(changes, root, [])
    return Outcome([], changes, notes=list(run.notes))


def unfinished(root: Path, limited: list[Limited]) -> list[str]:
    """For each server whose tools still have to be listed, how it stands on disk."""
    run = conversion_run(Workspace(root, root), Options(), "project")
    advice = "Run `migrate setup` in a terminal, and let it connect."
    steps = []
    for name, scope, allowed in limited:
        settings = Controls(run, scope, root)
        if not settings.keeps(name, allowed.tools):
            steps.append(f"{name} offers tools that are not on its allow list, until it has listed them. {advice}")
        elif settings.allow_lists[normalised(name)].is_pending:
            steps.append(f"{name} has an allow list, so all its tools are denied until it has listed them. {advice}")
    return steps
