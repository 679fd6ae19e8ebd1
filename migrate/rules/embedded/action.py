"""The ways in which claude-code-action loses a config before Claude Code sees it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE
from migrate.model.edit import TextEdit
from migrate.model.finding import Problem, Severity, problem_at, rewrite
from migrate.syntax.embedded import STAND_IN, Block, is_computed, restored
from migrate.syntax.quoted import QuotedWord
from migrate.syntax.workflow import ActionStep, is_inline

_VERSION_ONE_OR_LATER = re.compile(r"main|v[1-9][\d.]*")
_VARIABLE = re.compile(r"\$(?:\{[^{}]*\}|\w*)")
_APPROVES_OTHERWISE = {"--dangerously-skip-permissions", "--permission-mode", "--permission-prompt-tool", "--settings"}


class ActionUse(NamedTuple):
    step: ActionStep
    block: Block
    settings: str  # The text of the project's settings.


def action_old_input(use: ActionUse) -> Iterator[Problem]:
    step = use.step
    if (node := step.inputs.get("mcp_config")) and node.data and _VERSION_ONE_OR_LATER.fullmatch(step.ref):
        message = "Since v1 the action has no `mcp_config` input, so none of these servers load."
        yield problem_at(node.lead, message, "Use `--mcp-config '...'` in `claude_args`.")


def _adds_servers(step: ActionStep) -> bool:
    """With no prompt the action answers mentions, for which it always brings servers of its own."""
    tracks = str(getattr(step.inputs.get("track_progress"), "data", "")).lower() == "true"
    asks_for_them = "mcp__github" in step.texts["claude_args"].text
    return not step.is_base and ("prompt" not in step.inputs or tracks or asks_for_them)


def action_dropped_config(use: ActionUse) -> Iterator[Problem]:
    step, block, _ = use
    configs = [word for word in step.flags.get("--mcp-config", ()) if not is_computed(word.quoted.text)]
    paths = [word for word in configs if not is_inline(word)]
    if any(map(has_lost_quotes, configs)):
        return
    for word in paths if len(paths) == len(configs) or block.servers else ():
        severity: Severity = "error"
        if word.quoted.text.removeprefix("./") == PROJECT_FILE and "--strict-mcp-config" not in step.flags:
            continue  # It loads anyway.
        if len(paths) < len(configs):
            cause = "when any `--mcp-config` holds inline servers"
        elif word is not paths[-1]:
            cause = "unless it is the last one"
        elif _adds_servers(step):
            cause, severity = "whenever it adds its own GitHub servers, as it may in this step", "warning"
        else:
            continue
        message = f"The action drops the path `{restored(word.quoted.text)}` {cause}."
        remedy = f"Write its servers inline, or move them to {PROJECT_FILE}."
        yield problem_at(word.quoted.starts[0], message, remedy, severity=severity)


def has_lost_quotes(config: QuotedWord) -> bool:
    """JSON in which the splitting has taken the keys' quotation marks for its own."""
    return config.quoting != "single" and bool(re.match(r"\s*\{\s*(?:\w|\Z)", config.quoted.text))


def action_quoting(use: ActionUse) -> Iterator[Problem]:
    yield from _lost_quotes(use.step)
    yield from _emptied_variables(use.step)


def _lost_quotes(step: ActionStep) -> Iterator[Problem]:
    # Such JSON falls into many words, so only the first is reported.
    if config := next(filter(has_lost_quotes, step.configs), None):
        message = "The action splits `claude_args` as a shell does, which takes the quotation marks out of this JSON."
        remedy = "Put it between two single quotes."
        yield problem_at(config.quoted.starts[0], message, remedy)


def _emptied_variables(step: ActionStep) -> Iterator[Problem]:
    for config in (config for config in step.configs if config.exposed):
        line = step.texts["claude_args"]
        for at in config.exposed:
            variable = _VARIABLE.match(line.text, at)[0]  # type: ignore[index]
            if variable == "$":
                continue
            message = f"The action replaces `{variable}` with nothing outside single quotes."
            if is_inline(config):
                escape = line.in_file(TextEdit(at, at, "\\"))
                yield problem_at(line.starts[at], message, "Put a backslash before the `$`.", rewrite(escape))
            else:
                yield problem_at(line.starts[at], message, "Use a `${{ }}` expression.")


def action_tools(use: ActionUse) -> Iterator[Problem]:
    step, block, settings = use
    unknown = [
        word for flag, words in step.flags.items() for word in words if flag != "--mcp-config" or not is_inline(word)
    ]
    if _APPROVES_OTHERWISE & step.flags.keys() or "settings" in step.inputs:
        return
    lists = str([reference.node.data for reference in block.references if reference.role != "restriction"])
    if STAND_IN.search(lists) or any(is_computed(word.quoted.text) for word in unknown):
        return
    allowed = set(re.findall(r"mcp__([^,'\"]+?)(?=__|[,'\"]|(?<!\s)\s++mcp__)", lists + settings))
    for node in block.servers if not any("*" in name for name in allowed) else ():
        name = normalised(node.key or "")
        if not (allowed & {name, node.key, name.partition("__")[0]} or STAND_IN.search(node.key or "")):
            message = "Nothing allows this server's tools, and in a workflow nobody can approve them."
            remedy = f"Add `--allowedTools mcp__{name}` to `claude_args`, or name the tools that it needs."
            yield problem_at(node.lead, message, remedy, None, "warning", node.key)
