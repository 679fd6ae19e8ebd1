"""Findings as text, JSON, GitHub annotations and SARIF."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from migrate import __version__
from migrate.model.finding import Finding
from migrate.model.node import Json
from migrate.model.source import Source
from migrate.model.text import json_text, printable, shown
from migrate.report.terminal import LINES_AROUND, SEVERITY_STYLES, Terminal, safe
from migrate.secrets.mask import masked, masked_message

_FIXES = {"safe": " (fixable)", "unsafe": " (fixable with --unsafe)", None: ""}
_LONGEST_EXCERPT = 2000
# In a SARIF message, brackets make a link and braces a placeholder.
_SARIF_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def place(source: Source, offset: int) -> str:
    return "{}:{}:{}".format(shown(source.path), *source.position(offset))


def _said(finding: Finding) -> str:
    return finding.text if finding.server is None else f"{finding.server}: {finding.text}"


@lru_cache(maxsize=2)
def _masked_block(source: Source, block: int) -> list[str]:
    """The lines from that block on. It is read with the one before and the one after."""
    first = max(block - 1, 0) * LINES_AROUND
    text = source.text[source.offset(first + 1) : source.offset((block + 2) * LINES_AROUND + 1)]
    return re.split(r"\r\n?|\n", masked(text, source.path.suffix))[block * LINES_AROUND - first :]


def excerpt(terminal: Terminal, source: Source, offset: int) -> None:
    line, column = source.position(offset)
    start, end = source.offset(line), source.offset(line + 1)
    if end - start > _LONGEST_EXCERPT or not source.text[start:end].strip():
        return
    text = _masked_block(source, (line - 1) // LINES_AROUND)[(line - 1) % LINES_AROUND].replace("\t", " ")
    column = min(column - 1, len(text))
    before, after = printable(text[:column].lstrip()), printable(text[column:])
    gutter = f"{line:>6} | "
    room = terminal.width - len(gutter)
    before = before if len(before) + min(len(after), room // 2) <= room else "..." + before[3 - room // 2 :]
    text = before + after if len(before + after) <= room else (before + after)[: room - 3] + "..."
    caret = terminal.paint("^", "red") + "\n"
    terminal.write(f"{terminal.paint(gutter, 'dim')}{text}\n")
    terminal.write(terminal.paint("| ".rjust(len(gutter)), "dim") + " " * len(before) + caret)


def print_text(terminal: Terminal, findings: Sequence[Finding], *, excerpts: bool = True) -> None:
    for finding in findings:
        where = terminal.paint(safe(place(finding.source, finding.offset)), "bold")
        head = f"{where}: {terminal.paint(finding.severity, SEVERITY_STYLES[finding.severity])} [{finding.rule}]"
        text = _said(finding) + _FIXES[finding.fix]
        if not terminal.is_interactive:
            terminal.write(f"{head} {safe(text)}\n")
            continue
        terminal.write(f"{head}\n")
        terminal.paragraph(text, "  ")
        if excerpts:
            excerpt(terminal, finding.source, finding.offset)


def _record(finding: Finding) -> dict[str, Json]:
    line, column = finding.source.position(finding.offset)
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": shown(finding.source.path),
        "line": line,
        "column": column,
        "server": finding.server and masked_message(finding.server),
        "message": masked_message(finding.text),
        "fix": finding.fix,
    }


def as_json(findings: Sequence[Finding]) -> str:
    return json_text({"findings": list(map(_record, findings))}, indent=2) + "\n"


def as_annotations(findings: Sequence[Finding]) -> str:
    def data(text: str) -> str:
        # The runner also acts on its older `##[command]` form, wherever in a line that stands.
        return safe(text).replace("%", "%25").replace("##[", "## [")

    lines = []
    for finding in findings:
        path = data(shown(finding.source.path)).replace(":", "%3A").replace(",", "%2C")
        line, column = finding.source.position(finding.offset)
        text = data(_said(finding) + _FIXES[finding.fix])
        lines.append(f"::{finding.severity} file={path},line={line},col={column},title={finding.rule}::{text}\n")
    return "".join(lines)


def as_sarif(findings: Sequence[Finding], summaries: Mapping[str, str]) -> str:
    from urllib.parse import quote

    def result(finding: Finding) -> Json:
        line, column = finding.source.position(finding.offset)
        path = shown(finding.source.path)
        uri = finding.source.path.as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
        location = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}
        return {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": safe(_said(finding)).translate(_SARIF_ESCAPES)},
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
