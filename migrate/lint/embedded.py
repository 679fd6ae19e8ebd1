"""Servers inside code or YAML. An edit is offered only if the result reads back as intended."""

from collections.abc import Iterable
from functools import partial

from migrate.lint.entries import Repaired, repair
from migrate.lint.files import FileStep
from migrate.lint.following import ambiguity_notes
from migrate.lint.loop import Offer
from migrate.lint.run import Run
from migrate.lint.servers import Servers, context_for
from migrate.lint.settings import Controls
from migrate.lint.verifying import Reader, meaning, verified
from migrate.model.edit import NodeEdit, TextEdit, edited
from migrate.model.finding import NewNames, Problem
from migrate.model.node import Json, Node
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.embedded.computed import certain, why_unknown
from migrate.rules.embedded.hosts import Host
from migrate.rules.project.tool_lists import Following
from migrate.rules.rule import Rule
from migrate.syntax.embedded import Block, UnwritableError, computed_parts, is_computed, restored
from migrate.workspace.server_maps import ServerMap


class _Embedded(Servers):
    def __init__(self, run: Run, source: Source, read: Reader, host: Host, may_rename: bool) -> None:
        root = next((folder.parent for folder in source.path.parents if folder.name == ".claude"), run.root)
        context = context_for(run, source, ServerMap("project", source.path, root))
        context = context._replace(dialect=host.dialect, paths=host.paths or context.paths)
        super().__init__(run, source, context, Controls(run, "project", root))
        self.embedding, self.host, self.may_rename = source.read_by(read), host, may_rename
        self.has_renamed = False
        self.intended = [self.embedded_block(block) for block in self.embedding.blocks]

    def text_edits(self, edits: Iterable[NodeEdit]) -> list[TextEdit]:
        return [change for edit in edits for change in self.embedding.text_edits(edit)]

    def writing(self, node: Node, data: Json) -> list[TextEdit]:
        if computed_parts(node.data) - computed_parts(data):
            raise UnwritableError("a computed value would be lost")
        return super().writing(node, data)

    def embedded_block(self, block: Block) -> Json:
        """Returns what the block should mean once it is edited."""
        servers = {node.key or "": Server(node.key or "", node, self.source) for node in block.servers}
        known = {name: server for name, server in servers.items() if not why_unknown(name, server.node.data)}
        new_names, references = self.rename(block, servers, known)
        entries = {id(server.node): self.entry(server, new_names.get(name, name)) for name, server in known.items()}
        meant = [(new_names.get(node.key or "", node.key), entries.get(id(node), node.data)) for node in block.servers]
        return meant, references

    def rename(
        self, block: Block, servers: dict[str, Server], known: dict[str, Server]
    ) -> tuple[dict[str, str], list[Json]]:
        """All of a block's names move together with what refers to them, or none does."""
        new_names, offers = self.new_names(servers.values(), known)
        following = Following(new_names, servers)
        try:
            if not self.may_rename:
                raise UnwritableError("a list that names it is also used with other servers")
            if any(map(following.would_miss, block.references)):
                raise UnwritableError("its tools may be named where the name cannot be changed")
            references = [following.followed(reference) for reference in block.references]
            edits = self.rekeying(block.servers, new_names)
            for reference, data in zip(block.references, references, strict=True):
                edits += self.writing(reference.node, data)
        except UnwritableError as reason:
            self.offers += [offer.without_fix(reason) for offer in offers]
            return {}, [reference.node.data for reference in block.references]
        self.notes += ambiguity_notes(self.source.path, following)
        self.has_renamed |= bool(new_names)
        self.add(offers, edits, NewNames(new_names, grants=False))
        return new_names, references

    def repaired(self, server: Server, name: str) -> Repaired:
        adapt = partial(self.guarded, server.node)
        return repair(
            self.run, Server(name, server.node, self.source), self.context, server.name, self.host.name, adapt
        )

    def entry(self, server: Server, name: str) -> Json:
        result = self.repaired(server, name)
        data = result.server.node.data
        unknown = {part.lead for part in result.server.node.walk() if is_computed(part.data)}
        made = list(map(_as_written, result.made))
        left = [
            _as_written(each)
            for each in result.left
            if each.rule != "invalid-entry" or each.problem.offset not in unknown
        ]
        try:
            self.add(made, self.writing(server.node, data))
        except UnwritableError as reason:
            left, data = [offer.without_fix(reason) for offer in made + left], server.node.data
        self.offers += left
        return data

    def guarded(self, node: Node, rule: Rule, found: list[Problem], server: Server) -> list[Problem]:
        sure = filter(None, (certain(rule, problem, server) for problem in found))
        problems = list(filter(None, (self.host.adapted(rule.name, problem, server) for problem in sure)))
        try:
            if edits := [edit for problem in problems if problem.fix for edit in problem.fix.edits]:
                self.writing(node, edited(server.entry, edits))
        except UnwritableError as reason:
            return [problem.without_fix(reason) for problem in problems]
        return problems


def _as_written(offer: Offer) -> Offer:
    return offer.changed(message=restored(offer.problem.message), remedy=restored(offer.problem.remedy))


def embedded_step(run: Run, read: Reader, host: Host) -> FileStep:
    def offers(source: Source) -> list[Offer]:
        for may_rename in (True, False):
            servers = _Embedded(run, source, read, host, may_rename)
            checked = verified(source, servers.offers, lambda text: meaning(text.read_by(read)), servers.intended)
            if checked is servers.offers or not servers.has_renamed:
                break
        return checked

    return FileStep("entry", offers)
