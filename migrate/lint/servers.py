"""Runs the name and entry rules on the servers of a file, and turns their fixes into edits of its text."""

from collections.abc import Collection, Iterable

from migrate.claude.schema import violations
from migrate.claude.variables import REFERENCE
from migrate.lint.entries import Repaired, renames, repair
from migrate.lint.launcher import launcher_beside
from migrate.lint.loop import Offer, fixes_of
from migrate.lint.run import Run
from migrate.lint.settings import Controls
from migrate.model.compare import difference
from migrate.model.edit import NodeEdit, Rekey, TextEdit
from migrate.model.finding import NewNames
from migrate.model.node import Document, Json, Node
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.model.text import json_text, shown
from migrate.rules.context import Context, VariableNames
from migrate.syntax.brackets import BracketEditor
from migrate.workspace.server_maps import ServerMap

_RESTRICTIONS = ("ignored-disabled", "blocked-tools", "allowed-tools")


def context_for(run: Run, source: Source, holder: ServerMap, controls: Controls | None = None) -> Context:
    """With no `controls`, nothing can be denied or switched off."""
    root, loader = holder.root, holder.loader
    is_private = loader in ("local", "user")
    committed = not is_private and run.workspace.tracking.is_tracked(source.path)
    can_switch = controls is not None and loader != "flag"
    return Context(
        str(root),
        str(run.workspace.home),
        VariableNames(() if is_private else (reference["name"] for reference in REFERENCE.finditer(source.text))),
        loader if loader in ("local", "user", "plugin") else "project",
        run.path_mode(not is_private) or ("relative" if committed else "absolute"),
        committed=committed,
        keep_secrets=is_private,
        is_tracked=run.workspace.tracking.is_tracked,
        floating=loader == "user",
        can_deny=bool(controls and controls.can_deny),
        can_disable=bool(controls and can_switch and controls.can_disable),
        keeps_allow_list=lambda server, tools: bool(controls and controls.keeps(server, tools)),
        already_disabled=controls.disabled if controls and can_switch else frozenset(),
        launcher=launcher_beside(run, holder.path) if loader in ("project", "local", "user") else None,
    )


def machine_path_notes(run: Run, before: str, after: str, command: str) -> tuple[str, ...]:
    root = json_text(str(run.root))[1:-1]
    has_more = len(root) > 1 and after.count(root) > before.count(root)
    return (f"The full paths fit only this machine. For a file to commit, run: {command}",) * has_more


def carrying(offers: list[Offer], **fields: object) -> list[Offer]:
    """Fixes that are made together reach the text as one change, which the first of them carries."""
    if not offers:
        return []
    return [offers[0].changed(fix=fixes_of(offers[:1])[0]._replace(**fields)), *offers[1:]]  # type: ignore[arg-type]


class Servers:
    """The offers for maps of servers that stay where they are, in JSON."""

    def __init__(self, run: Run, source: Source, context: Context, controls: Controls | None) -> None:
        self.run, self.source, self.context, self.controls = run, source, context, controls
        self.offers: list[Offer] = []
        self.notes: list[str] = []

    def text_edits(self, edits: Iterable[NodeEdit]) -> list[TextEdit]:
        editor = self.source.read_by(BracketEditor)
        return [change for edit in edits for change in editor.text_edits(edit)] if self.run.options.fixing else []

    def new_names(self, servers: Collection[Server], movable: Collection[str]) -> tuple[dict[str, str], list[Offer]]:
        """The renames that this run accepts, with their offers."""
        accepted, offers = {}, []
        for old, (new, offer) in renames(servers).items():
            if old in movable and self.run.accepts(offer):
                accepted[old] = new
                offers.append(offer)
            elif old in movable:
                self.offers.append(offer)
        return accepted, offers

    def rekeying(self, nodes: list[Node], new_names: dict[str, str]) -> list[TextEdit]:
        return self.text_edits(Rekey(node, new_names[node.key]) for node in nodes if node.key in new_names)

    def add(self, made: list[Offer], edits: list[TextEdit], renamed: NewNames | None = None) -> None:
        if not made:
            return
        notes = [*fixes_of(made)[0].notes, *self.notes]
        if not self.context.keep_secrets:
            before = " ".join(self.source.text[edit.start : edit.end] for edit in edits)
            after = " ".join(edit.text for edit in edits)
            notes += machine_path_notes(self.run, before, after, "migrate fix --paths portable --write")
        made = carrying(made, rewrites=tuple(edits), renamed=renamed, notes=tuple(notes))
        self.offers += [offer._replace(controls=self.controls) for offer in made]

    def repaired(self, server: Server, name: str) -> Repaired:
        named = server if name == server.name else Server(name, server.node, self.source)
        result = repair(self.run, named, self.context, server.name)
        if result.obstacle in _RESTRICTIONS and any(violations(server.entry)):
            # Claude Code skips the entry as it stands, and that is all that keeps its tools off.
            reason = f"the server would then start with what was switched off. See to `{result.obstacle}` first"
            withheld = [offer.without_fix(reason) for offer in result.made]
            return Repaired(named, [], [*withheld, *result.left], result.obstacle)
        return result

    def block(self, nodes: list[Node], can_rename: bool) -> None:
        """Of two entries with one name, only the last counts."""
        servers = {node.key: Server(node.key, node, self.source) for node in nodes if node.key is not None}
        new_names, offers = self.new_names(servers.values(), servers if can_rename else ())
        self.add(offers, self.rekeying(nodes, new_names), NewNames(new_names, list(servers)))
        for name, server in servers.items():
            result = self.repaired(server, new_names.get(name, name))
            self.add(result.made, self.writing(server.node, result.server.node.data) if result.made else [])
            self.offers += result.left

    def writing(self, node: Node, data: Json) -> list[TextEdit]:
        return self.text_edits(difference(node, data))


def holder_offers(run: Run, document: Document, holder: ServerMap) -> list[Offer]:
    if not (nodes := holder.nodes(document)):
        return []
    controls = Controls.of(run, holder)
    servers = Servers(run, document.source, context_for(run, document.source, holder, controls), controls)
    if holder.loader in ("local", "user"):
        restart = f"Quit other Claude Code sessions and restart, so that none works from the old {shown(holder.path)}."
        servers.notes.append(restart)
    # A plugin's servers get a prefix of their own, and a rename would break its users' rules.
    servers.block(nodes, can_rename=holder.loader != "plugin")
    return servers.offers
