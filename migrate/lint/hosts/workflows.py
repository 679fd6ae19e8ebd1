"""Inspects the MCP configs that a GitHub workflow gives to claude-code-action."""

from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import settings_file
from migrate.clients.shapes import meant_entries
from migrate.lint.embedded import embedded_step
from migrate.lint.files import FileStep, FileSubject, json_steps, rule_steps, unread
from migrate.lint.loop import Offer, settle
from migrate.lint.run import Run
from migrate.lint.verifying import USES_ACTION, concerning, keeping, verified
from migrate.model.source import InputError, Source
from migrate.rules.embedded.action import ActionUse, has_lost_quotes
from migrate.rules.embedded.hosts import WORKFLOW
from migrate.rules.file.structure import Layout
from migrate.syntax import workflow
from migrate.syntax import yaml_parser as yaml
from migrate.syntax.embedded import EmbeddedServers
from migrate.syntax.quoted import QuotedWord


def read(source: Source) -> EmbeddedServers:
    return workflow.embedding(source, source.read_by(workflow.steps), meant_entries)


def _configs(source: Source) -> list[QuotedWord]:
    return [config for step in source.read_by(workflow.steps) for config in step.configs]


def _config_texts(source: Source) -> list[str]:
    return [config.quoted.text for config in _configs(source)]


def _as_a_file(run: Run, source: Source, config: QuotedWord) -> tuple[list[Offer], str]:
    """The faults of inline JSON as a whole, and its text without those that this run fixes."""
    text, steps = config.quoted, json_steps(Layout(), "workflow")
    if has_lost_quotes(config) or not workflow.is_inline(config):
        return [], text.text
    try:
        document = workflow.inline_json(source, text)
    except InputError as error:
        return [unread(error)], text.text
    offers = [offer for step in steps for offer in step.offers(document.source)] if document else []
    repaired = text.text
    if any(map(run.makes, offers)):
        settled = settle(FileSubject(source.with_text(text.text), steps), run.makes)
        repaired = workflow.fitted(settled.subject.source.text, text)
    edits = tuple(text.rewriting(repaired)) if offers else ()

    def outside(offer: Offer) -> Offer:
        fix = offer.problem.fix and offer.problem.fix._replace(rewrites=edits)
        return offer._replace(source=source).changed(offset=text.starts[offer.problem.offset], fix=fix)

    return list(map(outside, offers)), repaired


def actions(run: Run, path: Path) -> Iterator[FileSubject]:
    def uses(source: Source) -> list[tuple[ActionUse]]:
        settings = run.files.json(settings_file("project", run.root))
        pairs = zip(source.read_by(workflow.steps), source.read_by(read).blocks, strict=True)
        return [(ActionUse(step, block, settings.source.text if settings else ""),) for step, block in pairs]

    def inline_files(source: Source) -> list[Offer]:
        files = [_as_a_file(run, source, config) for config in _configs(source)]
        offers = [offer for offers, _ in files for offer in offers]
        return verified(source, offers, _config_texts, [text for _, text in files])

    if source := concerning(run, path, rb"mcp[-_]config|(?i:mcp[-_]?servers)", USES_ACTION):
        traps = keeping(rule_steps("step", uses), _config_texts)
        traps += rule_steps("workflow", lambda text: [(text.read_by(yaml.parse).root, text.read_by(workflow.steps))])
        yield FileSubject(source, [*traps, embedded_step(run, read, WORKFLOW), FileStep("file", inline_files)])
