"""Seeded properties of the editors: an edit reads back as intended or is refused, and no comment is lost."""

import ast
import json
import os
import random
import re
import shlex
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from migrate.model.compare import difference
from migrate.model.edit import spliced
from migrate.model.source import Source
from migrate.syntax import python_code, workflow
from migrate.syntax import yaml_parser as yaml
from migrate.syntax.embedded import UnwritableError
from migrate.syntax.yaml_editor import YamlEditor

SEEDS = range(int(os.environ.get("MIGRATE_SEEDS", "150")))
WORDS = [
    "a",
    "b c",
    "-y",
    "é質😀",
    "it's",
    'say "x"',
    "C:\\t",
    "${X}",
    "a: b",
    "a #b",
    "true",
    "1",
    "",
    " a",
    "a\nb",
    "[a,",
]


def some_value(rng, depth=0):
    kind = rng.random() * (1 if depth < 3 else 0.5) if depth else 1
    if kind < 0.5:
        return rng.choice([*WORDS, 7, True, None])
    if kind < 0.7:
        return [some_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return {f"k{rng.randrange(99)}": some_value(rng, depth + 1) for _ in range(rng.randrange(not depth, 4))}


def changed(rng, data, depth=0):
    if depth and rng.random() < 0.15:
        return some_value(rng, depth)
    if not isinstance(data, dict | list):
        return data
    items = []
    for key, value in [*(data.items() if isinstance(data, dict) else enumerate(data)), (None, None)]:
        if rng.random() < 0.15:
            items.append((f"new{len(items)}", some_value(rng, depth + 1)))
        if key is not None and rng.random() > 0.15:
            items.append((f"{key}x" if rng.random() < 0.1 else key, changed(rng, value, depth + 1)))
    return dict(items) if isinstance(data, dict) else [value for _, value in items]


def remark(rng):
    return f"  # remark {rng.randrange(10**6)}" if rng.random() < 0.15 else ""


def as_python(rng, data, margin=""):
    if not isinstance(data, dict | list):
        text = json.dumps(data, ensure_ascii=False) if isinstance(data, str) and rng.random() < 0.5 else repr(data)
        return f"({text})" if rng.random() < 0.1 else text
    inner = margin + "    "
    if isinstance(data, list):
        opener, closer, items = "[", "]", [as_python(rng, item, inner) for item in data]
    elif rng.random() < 0.3:
        opener, closer, items = "dict(", ")", [f"{key}={as_python(rng, item, inner)}" for key, item in data.items()]
    else:
        opener, closer, items = "{", "}", [f"{key!r}: {as_python(rng, item, inner)}" for key, item in data.items()]
    if rng.random() < 0.5:
        return opener + ", ".join(items) + closer
    return opener + "".join(f"\n{inner}{item},{remark(rng)}" for item in items) + f"\n{margin}{closer}"


def as_yaml(rng, data, margin=""):
    lines = []
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        lead = f"{margin}{key}:" if isinstance(data, dict) else f"{margin}-"
        if item and isinstance(item, dict | list) and rng.random() < 0.7:
            is_flush = isinstance(item, list) and isinstance(data, dict) and rng.random() < 0.5
            block = as_yaml(rng, item, margin + ("" if is_flush else "  "))
            is_compact = isinstance(data, list) and rng.random() < 0.7
            lines.append(f"{lead} {block.lstrip()}" if is_compact else f"{lead}{remark(rng)}\n{block}")
        elif item == "a\nb" and rng.random() < 0.7:
            lines.append(f"{lead} |-{remark(rng)}\n{margin}  a\n{margin}  b\n")
        else:
            plain = {"a": " a", "b c": " b c", "it's": " 'it''s'", "None": ""}.get(str(item))
            written = f" {json.dumps(item, ensure_ascii=False)}" if plain is None else plain
            lines.append(f"{lead}{written}{remark(rng)}\n")
        lines.append(rng.choice(["", "", "", "\n", f"{remark(rng).strip()}\n"]))
    return "".join(lines)


def source_of(rng, text):
    return Source(Path("file"), text.replace("\n", rng.choice(["\n", "\r\n"])))


def after_edit(source, node, text_edits, data):
    """None where the editor refuses."""
    try:
        edits = [change for edit in difference(node, data) for change in text_edits(edit)]
    except UnwritableError:
        return None
    text = spliced(source.text, edits)
    assert re.findall(r"# remark \d+", text) == re.findall(r"# remark \d+", source.text)
    assert set(re.findall(r"\r?\n", text)) == {source.newline}
    return text


def python_value(code):
    if isinstance(code, ast.Call):
        return {item.arg: python_value(item.value) for item in code.keywords}
    if isinstance(code, ast.Dict):
        return {key.value: python_value(value) for key, value in zip(code.keys, code.values, strict=True)}
    return list(map(python_value, code.elts)) if isinstance(code, ast.List) else code.value


def python_round(rng, data, wanted):
    head = "import claude_agent_sdk as sdk  # é😀\nsdk.ClaudeAgentOptions(mcp_servers="
    source = source_of(rng, f"{head}{as_python(rng, data)})\n")
    ((node, _),), editor = python_code.read(source)
    assert node.data == data
    text = after_edit(source, node, editor.text_edits, wanted)
    return text and [python_value(ast.parse(text).body[1].value.keywords[0].value)]


def yaml_round(rng, data, wanted):
    source = source_of(rng, f"é😀: 1\ntop:\n{as_yaml(rng, data, '  ')}end: 2\n")
    root = yaml.parse(source).root
    assert root.data["top"] == data
    text = after_edit(source, root.find("top"), YamlEditor(source, root).text_edits, wanted)
    return text and [YAML(typ="safe", pure=True).load(text)["top"]]


def workflow_round(rng, data, wanted):
    style = rng.choice("|>\"'")
    config = json.dumps(data, indent=rng.choice([None, 2]) if style == "|" else None, ensure_ascii=False)
    word = shlex.quote(config) if rng.random() < 0.5 else '"' + re.sub(r'["\\$]', r"\\\g<0>", config) + '"'
    line = f"--mcp-config {word}"
    scalar = {'"': json.dumps(line, ensure_ascii=False), "'": "'" + line.replace("'", "''") + "'"}.get(style)
    scalar = scalar or f"{style}\n    " + line.replace("\n", "\n    ")
    source = source_of(rng, f"uses: anthropics/claude-code-action@v1\nwith:\n  claude_args: {scalar}\n  prompt: é\n")
    (block,), text_edits = workflow.embedding(source, workflow.steps(source), lambda root: [root])
    assert block.servers[0].data == data
    text = after_edit(source, block.servers[0], text_edits, wanted)
    _, config = shlex.split(YAML(typ="safe", pure=True).load(text)["with"]["claude_args"])
    return [json.loads(config.replace("\\$", "$"))]  # Unlike a shell, shlex keeps this backslash.


@pytest.mark.parametrize("edit_and_read", [python_round, yaml_round, workflow_round])
def test_an_edit_reads_back_as_intended(edit_and_read):
    made = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        data = some_value(rng)
        wanted = changed(rng, data)
        result = edit_and_read(rng, data, wanted)
        assert result is None or result == [wanted], f"seed {seed}"
        made += result is not None
    assert made > 0.8 * len(SEEDS)
