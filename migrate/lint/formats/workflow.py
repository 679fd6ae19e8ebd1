"""A GitHub workflow that gives MCP configs to claude-code-action."""

from migrate.clients.shapes import meant_entries
from migrate.lint.formats import Format
from migrate.model.node import Document
from migrate.model.source import Source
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


def inline_configs(source: Source) -> dict[int, Quoted]:
    """The configs that arrive as JSON, by their index in `config_texts`."""
    found = {}
    for index, config in enumerate(_configs(source)):
        if workflow.is_inline(config) and not has_lost_quotes(config):
            found[index] = config.quoted
    return found


# The action starts Claude Code in the workspace, on a machine that is not this one.
WORKFLOW = Format("workflow", _read, (rb"(?i)anthropics/claude-code-(?:base-)?action",), paths="relative")
