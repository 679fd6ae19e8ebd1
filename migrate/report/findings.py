"""Findings as text, JSON, GitHub annotations and SARIF, and a refusal, which may point into a file as they do."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate import __version__
from migrate.model.finding import Finding, Safety, Severity
from migrate.model.next_step import CommandLine, Message, NextStep, prefixed
from migrate.model.node import Json
from migrate.model.outcome import Outcome
from migrate.model.run_cache import run_cache
from migrate.model.source import InputError, RefusedError, Source
from migrate.model.text import counted, json_text, printable, shown
from migrate.report.terminal import LINES_AROUND, SEVERITY_STYLES, Terminal, safe
from migrate.secrets.mask import masked, masked_message

_FIXES = {"safe": " (fixable)", "unsafe": " (fixable with --unsafe)", None: ""}
_LONGEST_EXCERPT = 2000
# In a SARIF message, brackets make a link and braces a placeholder.
_SARIF_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


class FindingRecord(NamedTuple):
    """A finding as a program gets it, from the API or as JSON. Its text is masked."""

    rule: str
    severity: Severity
    path: Path
    line: int
    column: int
    server: str | None
    message: str
    fix: Safety | None
    applied: bool  # Its fix is in the diff.


def record_of(finding: Finding) -> FindingRecord:
    line, column = finding.source.position(finding.offset)
    server = finding.server and masked_message(finding.server)
    message = masked_message(finding.text)
    path = finding.source.path
    return FindingRecord(
        finding.rule, finding.severity, path, line, column, server, message, finding.fix, finding.applied
    )


def place(source: Source, offset: int) -> str:
    line, column = source.position(offset)
    return f"{shown(source.path)}:{line}:{column}"


def _sentence(finding: Finding) -> str:
    if finding.server is None:
        return finding.text
    return f"{finding.server}: {finding.text}"


@run_cache(2)
def _masked_block(source: Source, block: int) -> list[str]:
    """The masked lines from that block of lines on. The blocks before and after it are masked with it."""
    first = max(block - 1, 0) * LINES_AROUND
    text = source.text[source.offset(first + 1) : source.offset((block + 2) * LINES_AROUND + 1)]
    return re.split(r"\r\n?|\n", masked(text, source.path.suffix))[block * LINES_AROUND - first :]


def excerpt(terminal: Terminal, source: Source, offset: int) -> None:
    line, column = source.position(offset)
    start, end = source.offset(line), source.offset(line + 1)
    if end - start > _LONGEST_EXCERPT or not source.text[start:end].strip():
        return
    block, line_in_block = divmod(line - 1, LINES_AROUND)
    text = _masked_block(source, block)[line_in_block].replace("\t", " ")
    before = printable(text[: column - 1].lstrip())
    after = printable(text[column - 1 :])
    gutter = f"{line:>6} | "
    room = terminal.width - len(gutter)
    if len(before) + min(len(after), room // 2) > room:
        before = "..." + before[3 - room // 2 :]
    text = before + after
    if len(text) > room:
        text = text[: room - 3] + "..."
    caret = " " * len(before) + terminal.paint("^", "red")
    terminal.write(f"{terminal.paint(gutter, 'dim')}{text}\n")
    terminal.write(f"{terminal.paint('| '.rjust(len(gutter)), 'dim')}{caret}\n")


def print_text(terminal: Terminal, findings: Sequence[Finding], *, excerpts: bool = True) -> None:
    for finding in findings:
        where = terminal.paint(safe(place(finding.source, finding.offset)), "bold")
        head = f"{where}: {terminal.paint(finding.severity, SEVERITY_STYLES[finding.severity])} [{finding.rule}]"
        text = _sentence(finding) + _FIXES[finding.fix]
        if not terminal.is_interactive:
            terminal.write(f"{head} {safe(text)}\n")
            continue
        terminal.write(f"{head}\n")
        if finding.command and not finding.fix:
            prose = _sentence(finding).removesuffix(f": {finding.command}")
            terminal.paragraph(NextStep(prose, finding.command), "  ")
        else:
            terminal.paragraph(text, "  ")
        if excerpts:
            excerpt(terminal, finding.source, finding.offset)


def tally(outcome: Outcome, fix: CommandLine) -> Message:
    """How many problems there are, and how many of them this `fix` would repair."""
    if not outcome.file_count and not outcome.findings:
        advice = "To find a server that is missing, run"
        return NextStep(f"Found no Claude Code config to look at. {advice}", "migrate doctor")
    files = counted(outcome.file_count, "file")
    fixes = [finding.fix for finding in outcome.findings if not finding.applied]
    if not fixes:
        return f"No problems in {files}."
    text = f"{counted(outcome.count('error'), 'error')} and {counted(outcome.count('warning'), 'warning')} in {files}."
    safe_fixes = fixes.count("safe")
    unsafe_fixes = fixes.count("unsafe")
    if safe_fixes and unsafe_fixes:
        return f"{text} `{fix} --write` repairs {safe_fixes}, and {unsafe_fixes} more with --unsafe."
    if safe_fixes:
        return f"{text} `{fix} --write` repairs {safe_fixes}."
    if unsafe_fixes:
        return f"{text} `{fix} --unsafe` has a guess for {unsafe_fixes}."
    return text


def refusal_lines(error: RefusedError) -> list[Message]:
    message, *details = error.args
    if isinstance(error, InputError):
        message = prefixed(f"{place(error.source, error.offset)}: ", message)
    return [message, *(f"  {detail}" for detail in details)]


def print_refusal(terminal: Terminal, error: RefusedError) -> None:
    message, *details = refusal_lines(error)
    terminal.paragraph(message, "error: ", style="red")
    if isinstance(error, InputError) and terminal.is_interactive:
        excerpt(terminal, error.source, error.offset)
    for detail in details:
        terminal.line(str(detail))


def as_json(findings: Sequence[Finding]) -> str:
    records = []
    for record in map(record_of, findings):
        fields = record._asdict() | {"path": shown(record.path)}
        del fields["applied"]  # `check` applies nothing.
        records.append(fields)
    return json_text({"findings": records}, indent=2) + "\n"


def as_annotations(findings: Sequence[Finding], repository: Path | None) -> str:
    """GitHub resolves a path from the repository's root, wherever the step ran."""

    def data(text: str) -> str:
        # The runner also acts on its older `##[command]` form, wherever in a line that stands.
        return safe(text).replace("%", "%25").replace("##[", "## [")

    lines = []
    for finding in findings:
        path = data(shown(finding.source.path, repository)).replace(":", "%3A").replace(",", "%2C")
        line, column = finding.source.position(finding.offset)
        text = data(_sentence(finding) + _FIXES[finding.fix])
        lines.append(f"::{finding.severity} file={path},line={line},col={column},title={finding.rule}::{text}\n")
    return "".join(lines)


def as_sarif(findings: Sequence[Finding], summaries: Mapping[str, str], repository: Path | None) -> str:
    from urllib.parse import quote

    def result(finding: Finding) -> Json:
        line, column = finding.source.position(finding.offset)
        path = shown(finding.source.path, repository)
        uri = quote(os.fsencode(path))
        if os.path.isabs(path):
            uri = finding.source.path.as_uri()
        location = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}
        return {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": safe(_sentence(finding)).translate(_SARIF_ESCAPES)},
            "locations": [{"physicalLocation": location}],
            "properties": {"fix": finding.fix},
        }

    rules = [
        {"id": rule, "shortDescription": {"text": summary.translate(_SARIF_ESCAPES)}}
        for rule, summary in summaries.items()
    ]
    run = {
        "tool": {"driver": {"name": "migrate", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(result, findings)),
    }
    sarif = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json_text(sarif, indent=2) + "\n"
