"""The files that hold servers which Claude Code never loads, and the move that brings those to life."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from migrate.changes.draft import parse_json
from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, LOCAL_SETTINGS, PROJECT_FILE, is_settings_file
from migrate.clients.shapes import meant_entries
from migrate.lint.entries import repair
from migrate.lint.files import FileSubject, adapted, json_steps, rule_steps
from migrate.lint.hosts.configs import config
from migrate.lint.loop import Offer
from migrate.lint.run import Run
from migrate.lint.servers import carrying, context_for
from migrate.lint.settings import Controls
from migrate.model.edit import FileEdit, Remove, Set, WriteOrder, edited
from migrate.model.node import Json, Node, as_dict
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.file.structure import Layout
from migrate.workspace.git import is_ignored
from migrate.workspace.server_maps import ServerMap


def _nodes(source: Source) -> list[Node]:
    return meant_entries(source.read_by(parse_json).root, among_settings=is_settings_file(source.path))


def _loaded(run: Run, target: Path) -> dict[str, Json] | None:
    """The target's servers by normalised name; None if nothing can be added to it."""
    if not run.files.exists(target):
        return {}
    document = run.files.json(target)
    data = (document.root.data or {}) if document else None
    if not document or not isinstance(data, dict) or not isinstance(data.get(CONTAINER, {}), dict):
        return None
    return {normalised(node.key or ""): node.data for node in meant_entries(document.root)}


def _has_arrived(run: Run, target: Path, server: Server, present: Json) -> bool:
    """The copy in the target may have been repaired since."""
    from migrate.command.comparison import covers, meaning

    context = context_for(run, server.source, ServerMap("project", target, target.parent))._replace(keep_secrets=True)
    result = repair(run.analysing(), server, context, "")
    wanted, there = (meaning(entry, context.root, context.home) for entry in (result.server.entry, present))
    return present == server.node.data or (not result.obstacle and covers(there, wanted))


def _move(run: Run, target: Path, source: Source, offers: list[Offer]) -> list[Offer]:
    """The servers leave together, as only then is it known what remains of their file."""
    moving = {offer.problem.offset: offer for offer in offers if run.makes(offer)}
    if not moving:
        return offers
    document, loaded = source.read_by(parse_json), _loaded(run, target) or {}
    arriving = [node for node in _nodes(source) if node.lead in moving and normalised(node.key or "") not in loaded]

    def removals(node: Node, path: tuple[str, ...]) -> list[Remove]:
        inner = [edit for key, child in node.members().items() for edit in removals(child, (*path, key))]
        is_emptied = bool(inner) and sum(len(edit.path) == len(path) + 1 for edit in inner) == len(node.members())
        return [Remove(path)] if path and (node.lead in moving or is_emptied) else inner

    gone = tuple(removals(document.root, ()))
    is_spent = edited(document.root.data, gone).keys() <= {"$schema"} and not document.comments
    files = (
        FileEdit(target, tuple(Set((CONTAINER, node.key or ""), node.data) for node in arriving)),
        FileEdit(source.path, None if is_spent and not is_settings_file(source.path) else gone, WriteOrder.REMOVAL),
    )
    run.include(target)
    return carrying(list(moving.values()), files=files) + [each for each in offers if each.problem.offset not in moving]


def _misplaced(run: Run, path: Path, root: Path, is_certain: bool = True) -> Iterator[FileSubject]:
    target = root / PROJECT_FILE
    if not run.wants("misplaced-config") or not (nodes := _nodes(source := run.files.parse(path).source)):
        return
    from migrate.rules.project.misplaced import Strays

    if run.options.fixing and run.files.json(target) and target not in run.paths:
        # Its wrapper has to be right before anything is added to it.
        run.include(target)
        yield from config(run, target)
    strays = Strays(
        [Server(node.key or "", node, source) for node in nodes],
        target,
        _loaded(run, target),
        partial(_has_arrived, run, target),
        is_users=root == run.workspace.home,
        is_private=path.name == LOCAL_SETTINGS.name or is_ignored(path),
        can_stay_off=Controls(run, "project", root).can_disable
        and (not run.options.fixing or run.wants("ignored-disabled")),
        is_certain=is_certain,
    )
    yield FileSubject(source, adapted(rule_steps("place", lambda _: [(strays,)]), partial(_move, run, target)))


def _unsafe(source: Source, offers: list[Offer]) -> list[Offer]:
    """Mending a settings file brings its hooks and permissions to life too."""
    return [offer.changed(fix=offer.problem.fix and offer.problem.fix._replace(safe=False)) for offer in offers]


def settings(run: Run, path: Path) -> Iterator[FileSubject]:
    if "mcp" in (source := run.files.read(path)).text.lower():
        yield FileSubject(source, adapted(json_steps(Layout(servers_optional=True)), _unsafe))
        yield from _misplaced(run, path, path.parent.parent)


def stray(run: Run, path: Path) -> Iterator[FileSubject]:
    """A file such as `.claude/mcp.json`."""
    return _misplaced(run, path, path.parent.parent)


def undotted(run: Run, path: Path) -> Iterator[FileSubject]:
    """`mcp.json` in the root may be a slip, or may be meant for `--mcp-config` or another program."""
    document = run.files.json(path)
    if document and CONTAINER in as_dict(document.root.data) and not run.files.exists(path.with_name(PROJECT_FILE)):
        yield from _misplaced(run, path, path.parent, is_certain=False)
    elif run.named and run.files.exists(path):
        yield from config(run, path)
