"""What the sources switch off stays off: it goes into Claude Code's settings, or else the server is left out."""

from migrate.claude.names import normalised
from migrate.clients.vocabulary import allow_list
from migrate.convert.sources import Sources
from migrate.convert.translating import Translation
from migrate.lint.run import Run
from migrate.lint.settings import ScopeSettings
from migrate.model.finding import Finding, Restriction
from migrate.model.node import Entry
from migrate.model.text import listed, shown
from migrate.workspace.restrictions import RECORD, AllowList

ALLOWED_TOOLS = "allowed-tools"
_ARRIVING = ("added", "replaced")
_IN_TARGET = (*_ARRIVING, "already there")


def _left_out(item: Translation, rule: str, findings: list[Finding]) -> Translation:
    return Translation(item.fate._replace(status="left out", reason=rule), findings)


def is_on_in_target(item: Translation, present: Entry, settings: ScopeSettings, local: ScopeSettings) -> bool:
    """Whether Claude Code starts a server that this source has switched off."""
    name = normalised(item.fate.name)
    if item.fate.status != "disabled" or name not in map(normalised, present):
        return False
    return name not in settings.disabled | local.disabled


def still_on(item: Translation) -> Translation:
    """Where no record shows that the source's switch is the newer decision, the user has to choose."""
    fate = item.fate
    message = "This server is switched off here, but Claude Code has it, and starts it."
    remedy = "To switch it off there too, convert with `--include-disabled`, or use /mcp."
    finding = Finding("ignored-disabled", "warning", fate.source, fate.offset, message, remedy, fate.written_name)
    return Translation(fate._replace(reason="here, but on in Claude Code"), [finding])


def without_unlisted_twins(items: list[Translation]) -> list[Translation]:
    """A server that is left out for its allow list must not come in from another source that has none."""
    refused = {item.fate.name: item.fate.source for item in items if item.fate.reason == ALLOWED_TOOLS}
    kept = []
    for item in items:
        if item.result and item.fate.name in refused:
            message = f"{shown(refused[item.fate.name].path)} has an allow list for this server."
            fate = item.fate
            finding = Finding(ALLOWED_TOOLS, "error", fate.source, fate.offset, message, server=fate.written_name)
            item = _left_out(item, ALLOWED_TOOLS, [finding])
        kept.append(item)
    return kept


def _project_limits(sources: Sources, item: Translation) -> list[Restriction]:
    limits = []
    for source, reading in sources.readings:
        if source is item.fate.source:
            limits += [limit for limit in reading.project_limits if limit.server == item.fate.written_name]
    return [limit._replace(server=item.fate.name) for limit in limits]


def within_project_limits(item: Translation, sources: Sources, local: ScopeSettings, entries_only: bool) -> Translation:
    """Leaves out a user's server that this project restricts, if the run cannot write that restriction."""
    for limit in _project_limits(sources, item) if item.result else ():
        is_off = limit.tool is None
        if entries_only or not (local.can_disable if is_off else local.can_deny):
            rule = "ignored-disabled" if is_off else "blocked-tools"
            if not local.run.wants(rule, item.fate.written_name):
                continue
            message = "This project restricts the server, and this run cannot say so in Claude Code's settings."
            remedy = "That takes a diff or --write, and settings files that Claude Code can read."
            fate = item.fate
            finding = Finding(rule, "error", fate.source, fate.offset, message, remedy, fate.written_name)
            return _left_out(item, rule, [finding])
    return item


def allow_lists_of(run: Run, items: list[Translation]) -> dict[str, AllowList]:
    """For each server in the target, the tools that every source allows."""
    in_target = {item.fate.name for item in items if item.fate.status in _IN_TARGET}
    lists: dict[str, AllowList] = {}
    for item in items:
        tools = allow_list(item.server.entry) if item.server else None
        is_wanted = run.wants(ALLOWED_TOOLS, item.fate.written_name)
        if tools and is_wanted and item.fate.name in in_target:
            lists[item.fate.name] = lists.get(item.fate.name, AllowList(["*"])).within(tools)
    return lists


def _keep_allow_lists(settings: ScopeSettings, items: list[Translation]) -> None:
    """Only `setup` brings in a server whose list the settings do not keep yet. It goes on to list the tools."""
    arriving = {item.fate.name for item in items if item.fate.status in _ARRIVING}
    for name, allowed in allow_lists_of(settings.run, items).items():
        if name in arriving and not settings.keeps(name, allowed.tools):
            settings.hold_back(name, allowed)
        kept = settings.allow_lists.get(normalised(name))
        if kept and (extra := [tool for tool in allowed.tools if not kept.allows(tool)]):
            settings.run.note(
                f"The source allows {listed(extra)} of {name}, but the list under `{RECORD}` in {shown(settings.path)} "
                "does not. To have such a tool, add it there and remove its deny rule."
            )


def restrict(
    settings: ScopeSettings, local: ScopeSettings, sources: Sources, items: list[Translation], checking: bool
) -> None:
    """A tool that any source blocked stays blocked, even where another entry of that name won.

    What only this user blocked goes to the `local` settings, and a check of the shared files does not ask for it.
    """
    in_target = {item.fate.name for item in items if item.fate.status in _IN_TARGET}
    own_blocks = {source: reading.own_blocks for source, reading in sources.readings}
    shared, own = [], []
    for item in items:
        if not item.result or item.fate.name not in in_target:
            continue
        has_lost = item.fate.status in ("duplicate", "conflict")
        own += [limit for limit in _project_limits(sources, item) if limit.tool is not None or not has_lost]
        for restriction in item.result.restrictions:
            is_own = (item.fate.written_name, restriction.tool) in own_blocks.get(item.fate.source, ())
            if is_own and sources.scope == "project" and local.can_deny:
                own.append(restriction)
            elif restriction.tool is not None or not has_lost:
                shared.append(restriction)
    settings.restrict(shared, copying=not checking)
    if not checking:
        local.restrict(own)
        _keep_allow_lists(settings, items)
    added = [item.fate for item in items if item.fate.status == "added"]
    renames = {fate.written_name: fate.name for fate in added if normalised(fate.written_name) != fate.name}
    settings.follow(renames, (), grants=False)
