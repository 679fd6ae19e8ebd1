"""Runs document rules, and turns their fixes into a new text."""

from collections.abc import Iterable

from migrate.claude.places import stops_claude_code
from migrate.model.edit import NodeEdit, Recode, Revision, Splice, TextEdit
from migrate.model.finding import Finding, Problem, Severity, fixes_of, problem_at
from migrate.model.node import Document, Node
from migrate.model.source import InputError, Source
from migrate.rules.context import Layout
from migrate.rules.registry import document_rules
from migrate.rules.rule import DocumentKind, DocumentRule
from migrate.syntax.brackets import BracketEditor


def document_problems(rule: DocumentRule, kind: DocumentKind, document: Document, layout: Layout) -> list[Problem]:
    problems = []
    for problem in rule.check(document, layout):
        if kind in rule.exceptions:
            problem = rule.exceptions[kind](problem, document)
        problems.append(problem._replace(rule=rule.name, source=document.source))
    return problems


def json_findings(document: Document, layout: Layout) -> list[Finding]:
    """The faults of a JSON file as a whole."""
    findings = []
    for rule in document_rules("config"):
        findings += [problem.finding() for problem in document_problems(rule, "config", document, layout)]
    return findings


def unread(error: InputError, severity: Severity = "error", remedy: str = "") -> Problem:
    if stops_claude_code(error):
        remedy = "Claude Code does not start until you correct the file."
    problem = problem_at(error.offset, str(error), remedy, severity=severity)
    return problem._replace(rule=error.rule, source=error.source)


def on_separate_nodes(problems: Iterable[Problem]) -> list[Problem]:
    """Those whose fixes can be made together. A fix inside another's node waits until the file is inspected again."""
    chosen = []
    to_nodes: list[tuple[Node, Problem]] = []
    for problem in problems:
        assert problem.fix
        first = next(iter(problem.fix.rewrites), None)
        if isinstance(first, NodeEdit):
            to_nodes.append((first.node, problem))
        else:
            chosen.append(problem)
    outer = None
    for node, problem in sorted(to_nodes, key=lambda pair: pair[0].start):
        if not (outer and outer.start < node.start < outer.end):
            outer = node
            chosen.append(problem)
    return chosen


def rewritten(source: Source, problems: Iterable[Problem]) -> Source:
    """The text with these problems' fixes made. An edit of a node is written as JSON."""
    text_edits = []
    node_edits: dict[int, NodeEdit] = {}  # One for each node.
    encoding = None
    for fix in fixes_of(problems):
        for edit in fix.rewrites:
            if isinstance(edit, TextEdit):
                text_edits.append(edit)
            elif isinstance(edit, Recode):
                encoding = edit.encoding
            else:
                node_edits[edit.node.start] = _joined(node_edits.get(edit.node.start), edit)
    editor = BracketEditor(source)
    for edit in node_edits.values():
        text_edits += editor.text_edits(edit)
    return Revision(source, text_edits, encoding)


def _joined(earlier: NodeEdit | None, edit: NodeEdit) -> NodeEdit:
    """Splices of one node add up. Any other edit wins over them."""
    if not isinstance(edit, Splice):
        return edit
    if earlier is None:
        earlier = Splice(edit.node, set(), {})
    if isinstance(earlier, Splice) and isinstance(earlier.drop, set) and isinstance(earlier.insert, dict):
        earlier.drop.update(edit.drop)  # In place, as a file may have thousands of duplicate keys.
        for index, items in edit.insert.items():
            earlier.insert.setdefault(index, []).extend(items)
    return earlier
