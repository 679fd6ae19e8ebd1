"""How an entry's problems change in code, front matter and workflows. docs/code-and-yaml.md gives the evidence."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.claude.names import tool_name
from migrate.claude.variables import REFERENCE
from migrate.command.launcher.launch import ROOT
from migrate.model.edit import Set
from migrate.model.finding import Problem
from migrate.model.node import KeyPath, leaves
from migrate.model.server import Dialect, Server
from migrate.model.text import PathMode
from migrate.rules.embedded import subagents
from migrate.rules.rule import HostName


class Host(NamedTuple):
    name: HostName
    deny_list: str  # Where it lists the tools that must not run.
    dialect: Dialect = Dialect()
    paths: PathMode | None = None  # Where the host leaves no choice.
    # Withholds a fix that cannot work here, or drops a problem that does not arise.
    adapt: Callable[[str, Problem, Server], Problem | None] = lambda rule, problem, server: problem

    def adapted(self, rule: str, problem: Problem, server: Server) -> Problem | None:
        if rule == "blocked-tools":
            return problem._replace(remedy=f"List them in {self.deny_list}, as {tool_name(server.name, 'TOOL')}.")
        if rule == "ignored-disabled" and not problem.fix:
            return problem._replace(remedy="Leave the entry out.")
        return self.adapt(rule, problem, server)


def _written(problem: Problem) -> Iterator[tuple[KeyPath, str]]:
    edits = [edit for edit in problem.fix.edits if isinstance(edit, Set)] if problem.fix else []
    return ((field, text) for edit in edits for field, text in leaves(edit.value, edit.path) if isinstance(text, str))


def _in_subagent(rule: str, problem: Problem, server: Server) -> Problem | None:
    if rule == "blanked-credential" and problem.field[0] != "headers":
        return None
    needed = (text for field, text in _written(problem) if field[0] != "headers" and "${" in text)
    written = {reference[0] for text in needed for reference in REFERENCE.finditer(text)} - {ROOT}
    if any(all(reference not in text for _, text in server.texts) for reference in written):
        remedy = subagents.SECRET_ELSEWHERE if rule == "literal-secret" else subagents.ELSEWHERE
        return problem._replace(remedy=f"{subagents.ONLY_HEADERS} {remedy}", fix=None)
    return problem


def _in_workflow(rule: str, problem: Problem, server: Server) -> Problem:
    if problem.fix and problem.fix.variables:
        return problem._replace(remedy=f"{problem.remedy} In a workflow, set it under the step's `env`.")
    return problem


def _in_agent_sdk(rule: str, problem: Problem, server: Server) -> Problem | None:
    written = [text for _, text in _written(problem)]
    is_about_root = rule == "workspace-variable" or (
        rule == "editor-variable" and any(ROOT in text for text in written)
    )
    if is_about_root or (rule in ("ignored-cwd", "ignored-env-file") and ROOT in str(server.entry)):
        # With no fix to lead on to the rule that would report it, a note has to speak for itself.
        severity = "error" if problem.severity == "note" else problem.severity
        return problem._replace(remedy="Build the path in the program.", fix=None, severity=severity)
    return problem


def agent_sdk_host(path: Path) -> Host:
    deny_list = "`disallowed_tools`" if path.suffix == ".py" else "`disallowedTools`"
    return Host("program", deny_list, AGENT_SDK, "absolute", _in_agent_sdk)


# The program chooses the directory that Claude Code starts in, so nothing is known of relative paths.
AGENT_SDK = Dialect("the Agent SDK", starts_in_project=False)
# The action starts Claude Code in the workspace, on a machine that is not this one.
WORKFLOW = Host("workflow", "`--disallowedTools`", paths="relative", adapt=_in_workflow)
SUBAGENT = Host(
    "subagent",
    "`disallowedTools`",
    adapt=_in_subagent,
)
