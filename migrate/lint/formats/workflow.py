"""A GitHub workflow that gives MCP configs to claude-code-action."""

from typing import NamedTuple

from migrate.clients.shapes import meant_entries
from migrate.lint.formats import Format
from migrate.model.finding import Problem
from migrate.model.node import Document
from migrate.model.source import InputError, Source
from migrate.rules.workflows import has_lost_quotes
from migrate.syntax import workflow
from migrate.syntax import yaml_parser as yaml
from migrate.syntax.embedded import EmbeddedServers
from migrate.syntax.quoted import Quoted, QuotedWord


def _read(source: Source) -> EmbeddedServers:
    return workflow.embedding(source, source.read_by(workflow.steps), meant_entries)


def workflow_documents(source: Source) -> list[Document]:
    return [source.read_by(yaml.parse)]


def _configs(source: Source) -> list[QuotedWord]:
    return [config for step in source.read_by(workflow.steps) for config in step.configs]


def config_texts(source: Source) -> list[str]:
    """The configs as Claude Code gets them: each is JSON or a path."""
    return [config.quoted.text for config in _configs(source)]


class InlineConfig(NamedTuple):
    """A config that arrives as JSON."""

    position: int  # In `config_texts`.
    quoted: Quoted
    document: Document  # Its offsets count from the start of the JSON.

    def in_workflow(self, problem: Problem, source: Source) -> Problem:
        return problem._replace(source=source, offset=self.quoted.starts[problem.offset])


def inline_configs(source: Source) -> tuple[list[InlineConfig], list[InputError]]:
    """Those that can be read, and why the others cannot."""
    configs = []
    errors = []
    for position, config in enumerate(_configs(source)):
        if not workflow.is_inline(config) or has_lost_quotes(config):
            continue
        try:
            if document := workflow.inline_json(source, config.quoted):
                configs.append(InlineConfig(position, config.quoted, document))
        except InputError as error:
            errors.append(error)
    return configs, errors


# The action starts Claude Code in the workspace, on a machine that is not this one.
WORKFLOW = Format("workflow", _read, (rb"(?i)anthropics/claude-code-(?:base-)?action",), paths="relative")
