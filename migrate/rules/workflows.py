"""The ways in which a workflow, or claude-code-action, loses a config before Claude Code sees it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE, SHARED_SETTINGS
from migrate.clients.shapes import is_entry, meant_entries
from migrate.model.edit import TextEdit
from migrate.model.finding import Problem, Severity, problem_at, rewrite
from migrate.model.node import Document, Json, Node, as_dict
from migrate.model.source import Source
from migrate.rules.context import Layout, ProjectContext
from migrate.rules.subagents import is_servers_key
from migrate.syntax.embedded import STAND_IN, Block, is_computed, restored

if TYPE_CHECKING:
    from migrate.syntax.quoted import QuotedWord
    from migrate.syntax.workflow import ActionStep

_APPROVES_OTHERWISE = {"--dangerously-skip-permissions", "--permission-mode", "--permission-prompt-tool", "--settings"}
# These keys hold values for other steps to use, or belong to another action.
_NOT_OURS = ("env", "with", "matrix", "outputs", "inputs", "secrets")
# Servers are read from these inputs and flags, or any text may stand there.
_READ_OR_FREE = ("claude_args", "mcp_config", "custom_instructions", "--mcp-config", "--mcp-config=", "--agents")
_PASS_THEM = "Pass them with `--mcp-config '...'` in `claude_args`, or put them in .mcp.json."


def _steps(source: Source) -> Iterator[tuple["ActionStep", Block]]:
    """The steps that run the action, each with its inline servers. Only a workflow needs the YAML parser."""
    from migrate.syntax import workflow

    steps = source.read_by(workflow.steps)
    return zip(steps, workflow.embedding(source, steps, meant_entries).blocks, strict=True)


def _is_inline(config: "QuotedWord") -> bool:
    from migrate.syntax.workflow import is_inline

    return is_inline(config)


def has_lost_quotes(config: "QuotedWord") -> bool:
    """JSON in which the splitting has taken the keys' quotation marks for its own."""
    return config.quoting != "single" and bool(re.match(r"\s*\{\s*(?:\w|\Z)", config.quoted.text))


def action_old_input(document: Document, layout: Layout) -> Iterator[Problem]:
    for step, _ in _steps(document.source):
        node = step.inputs.get("mcp_config")
        if node and node.data and re.fullmatch(r"main|v[1-9][\d.]*", step.ref):
            message = "Since v1 the action has no `mcp_config` input, so none of these servers load."
            yield problem_at(node.lead, message, "Use `--mcp-config '...'` in `claude_args`.")


def action_quoting(document: Document, layout: Layout) -> Iterator[Problem]:
    for step, _ in _steps(document.source):
        # Such JSON falls into many words, so only the first is reported.
        if config := next(filter(has_lost_quotes, step.configs), None):
            message = (
                "The action splits `claude_args` as a shell does, which takes the quotation marks out of this JSON."
            )
            yield problem_at(config.quoted.starts[0], message, "Put it between two single quotes.")
        for config in step.configs:
            yield from _emptied_variables(step, config)


def _emptied_variables(step: "ActionStep", config: "QuotedWord") -> Iterator[Problem]:
    for at in config.exposed:
        line = step.texts["claude_args"]
        variable = re.compile(r"\$(?:\{[^{}]*\}|\w+)").match(line.text, at)
        if not variable:
            continue
        message = f"The action replaces `{variable[0]}` with nothing outside single quotes."
        if _is_inline(config):
            escape = line.in_file(TextEdit(at, at, "\\"))
            yield problem_at(line.starts[at], message, "Put a backslash before the `$`.", rewrite(escape))
        else:
            yield problem_at(line.starts[at], message, "Use a `${{ }}` expression.")


def action_dropped_config(document: Document, layout: Layout) -> Iterator[Problem]:
    for step, block in _steps(document.source):
        yield from _dropped_paths(step, block)


def _dropped_paths(step: "ActionStep", block: Block) -> Iterator[Problem]:
    configs = [word for word in step.flags.get("--mcp-config", ()) if not is_computed(word.quoted.text)]
    paths = [word for word in configs if not _is_inline(word)]
    has_inline = len(paths) < len(configs)
    if any(map(has_lost_quotes, configs)) or (has_inline and not block.servers):
        return
    for word in paths:
        if word.quoted.text.removeprefix("./") == PROJECT_FILE and "--strict-mcp-config" not in step.flags:
            continue  # It loads anyway.
        severity: Severity = "error"
        if has_inline:
            cause = "when any `--mcp-config` holds inline servers"
        elif word is not paths[-1]:
            cause = "unless it is the last one"
        elif _adds_servers(step):
            cause = "whenever it adds its own GitHub servers, as it may in this step"
            severity = "warning"
        else:
            continue
        message = f"The action drops the path `{restored(word.quoted.text)}` {cause}."
        remedy = f"Write its servers inline, or move them to {PROJECT_FILE}."
        yield problem_at(word.quoted.starts[0], message, remedy, severity=severity)


def _adds_servers(step: "ActionStep") -> bool:
    """With no prompt the action answers mentions, for which it always brings servers of its own."""
    if step.is_base:
        return False
    tracking = step.inputs.get("track_progress")
    if tracking and str(tracking.data).lower() == "true":
        return True
    return "prompt" not in step.inputs or "mcp__github" in step.texts["claude_args"].text


def action_tools(path: Path, project: ProjectContext) -> Iterator[Problem]:
    files = project.workspace.files
    settings = files.json(project.workspace.root / SHARED_SETTINGS)
    for step, block in _steps(files.read(path)):
        grants = str([reference.node.data for reference in block.references if reference.role != "restriction"])
        if STAND_IN.search(grants) or _may_approve_otherwise(step):
            continue
        if settings:
            grants += settings.source.text
        allowed = set(re.findall(r"mcp__([^,'\"]+?)(?=__|[,'\"]|(?<!\s)\s++mcp__)", grants))
        if not any("*" in name for name in allowed):
            yield from _without_allowed_tools(block, allowed)


def _may_approve_otherwise(step: "ActionStep") -> bool:
    if _APPROVES_OTHERWISE & step.flags.keys() or "settings" in step.inputs:
        return True
    return any(is_computed(word.quoted.text) for words in step.flags.values() for word in words)


def _without_allowed_tools(block: Block, allowed: set[str]) -> Iterator[Problem]:
    for node in block.servers:
        written = node.key or ""
        name = normalised(written)
        if allowed & {name, written, name.partition("__")[0]} or STAND_IN.search(written):
            continue
        message = "Nothing allows this server's tools, and in a workflow nobody can approve them."
        remedy = f"Add `--allowedTools mcp__{name}` to `claude_args`, or name the tools that it needs."
        yield problem_at(node.lead, message, remedy, severity="warning", server=node.key)


def action_unread_servers(document: Document, layout: Layout) -> Iterator[Problem]:
    for node in _server_keys(document.root):
        yield problem_at(node.lead, f"A workflow has no `{node.key}` key, so none of these servers load.", _PASS_THEM)
    for step, _ in _steps(document.source):
        for name, node in step.inputs.items():
            if _holds_unread(name, node.data):
                yield problem_at(node.lead, f"The action loads no server from its input `{name}`.", _PASS_THEM)
        for flag, words in step.flags.items():
            where = "without `--mcp-config` before them"
            if flag:
                where = f"after `{flag}`"
            for word in words:
                if _holds_unread(flag, word.quoted.text):
                    yield problem_at(word.quoted.starts[0], f"Claude Code loads no servers {where}.", _PASS_THEM)


def _server_keys(node: Node) -> Iterator[Node]:
    for child in node.children:
        if is_servers_key(child.key) and _has_entries(child.data):
            yield child
        elif child.key not in _NOT_OURS:
            yield from _server_keys(child)


def _has_entries(data: Json) -> bool:
    if isinstance(data, str):
        return bool(re.search(r"""\b(?:command|url)["']?\s*:""", data))
    if not isinstance(data, list):
        data = [data]
    return any(is_entry(item) or any(map(is_entry, as_dict(item).values())) for item in data)


def _holds_unread(name: str, data: Json) -> bool:
    """Whether an input or a flag of this name holds servers that nothing reads."""
    if name in _READ_OR_FREE or "prompt" in name or not data:
        return False
    if any(map(is_servers_key, [name, *as_dict(data)])):
        return True
    return isinstance(data, str) and bool(re.match(r'(?s)\s*+\{.*"mcpServers"\s*+:', data))
