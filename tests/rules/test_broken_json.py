import json
import random
import re
from pathlib import Path

import pytest

from migrate.convert.inputs.received import parse_source
from migrate.model.source import InputError, Source
from tests.support.entry_tables import cases

DATA = {
    "mcpServers": {
        "a": {"command": "demo", "args": ["-x", "say \u201chi\u201d, twice"], "env": {"MODE": "v"}},
        "b": {"type": "http", "url": "https://example.com/mcp"},
    }
}
TEXT = json.dumps(DATA, indent=2, ensure_ascii=False) + "\n"
LINE = json.dumps(DATA, ensure_ascii=False)


def curled(text):
    return re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text)


def without_line(number):
    lines = TEXT.splitlines(keepends=True)
    return "".join(lines[: number - 1] + lines[number:])


# The broken text, the line at fault, and the text once it is repaired.
REPAIRED = {
    "a comma between servers": (TEXT.replace("    },", "    }"), 12, TEXT),
    "a comma in a list": (TEXT.replace('"-x",', '"-x"'), 6, TEXT),
    "every comma": (TEXT.replace(",\n", "\n"), 4, TEXT),
    "a doubled comma": (TEXT.replace("    },", "    },,"), 12, TEXT),
    "three commas on one line": (LINE.replace('"demo",', '"demo", ,,'), 1, LINE),
    "a comma on a line of its own": (TEXT.replace("    },\n", "    },\n    ,\n"), 13, TEXT),
    "the last brace": (TEXT[:-2], 17, TEXT),
    "the last brace and line break": (TEXT[:-3], 17, TEXT[:-1]),
    "the last brace of one line": (LINE[:-1], 1, LINE),
    "CRLF": (TEXT[:-2].replace("\n", "\r\n"), 17, TEXT.replace("\n", "\r\n")),
    "every quote": (curled(TEXT), 2, TEXT),
    "every quote of one line": (curled(LINE), 1, LINE),
    "a closing quote": (TEXT.replace('"demo"', '"demo\u201d'), 4, TEXT),
    "an opening quote": (TEXT.replace('"url"', '\u201curl"'), 15, TEXT),
    "all three": (curled(TEXT).replace("    },", "    }")[:-2], 2, TEXT),
}
# The broken text, the line at fault, and what is said of it.
REFUSED = {
    "cut off after a server": (TEXT[: TEXT.index("    },") + 5], 12, "cut off"),
    "cut off after a comma": (TEXT[:-3] + ",\n", 17, "cut off"),
    "cut off without a wrapper": ('{"a": {"command": "demo"}', 1, "cut off"),
    "an inner brace": (without_line(11), 10, "`}` is missing"),
    "a brace with its comma": (without_line(12), 11, "`}` is missing"),
    "a bracket": (without_line(8), 7, "`]` is missing"),
    "a brace too many": (TEXT.replace("      }\n", "      }\n      }\n"), 12, "one too many"),
    "a doubled brace after a server": (TEXT.replace("    },", "    }},"), 12, "one too many"),
    "a doubled brace after the last server": (TEXT.replace("    }\n  }", "    }}\n  }"), 16, "one too many"),
    "a doubled brace after a field": (TEXT.replace("      }\n", "      }}\n"), 11, "one too many"),
    "a brace after a value": (TEXT.replace('"demo",', '"demo"},'), 4, "one too many"),
    "a doubled comma in a list": (TEXT.replace('"-x",', '"-x",,'), 6, "comma is doubled"),
    "an inner brace of one line": (LINE.replace("}},", "},"), 1, "`}` is missing"),
    "lines between two servers": ('{"mcpServers": {"a": {"command": "x"\n"command": "y"}}}', 1, "missing"),
    "quotes without backslashes": ('{"mcpServers": {"a": {"args": ["tr " " x"]}}}', 1, "Expected a comma"),
    "one string or two": ('{"mcpServers": {"a": {"args": [\u201ca\u201d, \u201cb"]}}}', 1, "curly quote"),
    "another fault below": (TEXT.replace("    },", "    }").replace('"http"', "http"), 14, "Expected a value"),
}


@cases(REPAIRED)
def test_fix_repairs(project, case):
    broken, line, repaired = case
    project.write(".mcp.json", broken)
    first = project.findings()[0]
    assert (first["rule"], first["line"], first["fix"]) == ("syntax-error", line, "safe")
    assert project.run("fix", "--write").code == 0
    assert project.text(".mcp.json") == repaired


@cases(REPAIRED)
def test_convert_says_so_and_leaves_the_source(project, case):
    broken, line, _ = case
    project.write(".cursor/mcp.json", broken)
    result = project.run("convert", "--write")
    assert result.code == 0
    assert re.search(rf"mcp.json:{line}:\d+: warning \[syntax-error\]", result.said)
    assert project.read(".mcp.json") == DATA
    assert project.text(".cursor/mcp.json") == broken


@cases(REFUSED)
def test_the_line_at_fault_is_named(project, case):
    broken, line, words = case
    project.write(".mcp.json", broken)
    [finding] = project.findings()
    assert (finding["line"], finding["fix"]) == (line, None)
    assert words in finding["message"]
    assert project.run("fix", "--write", "--unsafe").code == 1
    assert project.text(".mcp.json") == broken
    result = project.run("convert", "-", stdin=broken)
    assert result.code == 2
    assert f"<stdin>:{line}:" in result.said


def test_a_fence_is_repaired_too(project):
    result = project.run("convert", "-", "--format", "json", stdin=f"Add this:\n```json\n{curled(TEXT)}```\n")
    assert result.json == DATA
    assert "<stdin>:4:3: warning [syntax-error]" in result.said


def test_check_goes_on_to_the_servers(project):
    text = '{"mcpServers": {"a": {"command": "x"} "b": {"url": "https://example.com/mcp"}}}'
    project.write(".mcp.json", text)
    found = [(finding["rule"], finding["column"] - 1) for finding in project.findings()]
    assert found == [("syntax-error", text.index(' "b"')), ("missing-type", text.index('"url"'))]
    project.run("fix", "--write", "--select", "missing-type")
    assert project.text(".mcp.json") == text


def test_a_settings_file_needs_unsafe_and_the_state_file_is_left(project):
    broken = '{"enabledMcpjsonServers": [] "hooks": {}}'
    project.write(".claude/settings.json", broken)
    state = project.write("~/.claude.json", TEXT[:-2])
    project.run("fix", "--write")
    assert project.text(".claude/settings.json") == broken
    project.run("fix", "--write", "--unsafe")
    assert project.read(".claude/settings.json") == {"enabledMcpjsonServers": [], "hooks": {}}
    assert project.run("fix", "--write", "--unsafe", state).code == 1
    assert project.text("~/.claude.json") == TEXT[:-2]


@pytest.mark.parametrize("name", [".mcp.json", ".cursor/mcp.json"])
@pytest.mark.parametrize("ending", ["", "}"])
def test_sync_takes_no_cut_off_file_for_a_removal(project, name, ending):
    project.write(".cursor/mcp.json", TEXT)
    assert project.run("sync", "--write").code == 0
    project.write(name, TEXT[: TEXT.index("    },") + 5] + ending)
    before = project.snapshot()
    assert project.run("sync", "--write").code != 0
    assert project.snapshot() == before


WORDS = [
    "-y",
    "",
    " ",
    "a b",
    "a, b",
    'say "hi"',
    "\u201chi\u201d",
    "x \u201cy\u201d, z",
    "}",
    "],",
    "C:\\t\\",
    "//",
    "#",
]


def generated(chance):
    servers = {}
    for name in "abc"[: chance.randint(1, 3)]:
        fields = {
            "args": chance.sample(WORDS, chance.randint(0, 3)),
            "env": {key: chance.choice(WORDS) for key in chance.sample(["A", "B_C", "mode"], chance.randint(0, 2))},
            "timeout": 60000,
            "oauth": {"clientId": "x", "callbackPort": 8080},
            "disabled": False,
        }
        items = [("command", "demo"), *chance.sample(list(fields.items()), chance.randint(0, 3))]
        servers[name] = dict(chance.sample(items, len(items)))
    members = [("mcpServers", servers), *chance.sample([("inputs", []), ("ui", {"a": 1}), ("size", 12)], 1)]
    data = dict(chance.sample(members, 2) if chance.random() < 0.5 else members[:1])
    layout = chance.choice([{"indent": 2}, {"indent": "\t"}, {"indent": 0}, {}, {"separators": (",", ":")}])
    return data, json.dumps(data, ensure_ascii=False, **layout)


def damaged(text):
    """The text with each of its marks lost or doubled in turn, each quote curled, and each `},` lost."""
    for token in re.finditer(r'"(?:[^"\\]|\\.)*"|[][{},:]', text):
        start, end = token.span()
        yield text[:start] + text[start + 1 :]
        if token[0].startswith('"'):
            inside = token[0][1:-1]
            for new in (f'"{inside}', f'\u201c{inside}"', f'"{inside}\u201d', f"\u201c{inside}\u201d"):
                yield text[:start] + new + text[end:]
        else:
            yield text[:end] + text[start:]
            if text.startswith(",", end):
                yield text[:start] + text[end + 1 :]


def repaired(text):
    """None if the text is refused, or parses without a repair."""
    try:
        document, findings = parse_source(Source(Path("mcp.json"), text))
    except InputError:
        return None
    return document.root.data if findings else None


@pytest.mark.parametrize("seed", range(20))
def test_a_repair_gives_the_original_data_or_none(seed):
    data, text = generated(random.Random(seed))
    results = {broken: repaired(broken) for broken in damaged(text)}
    assert [broken for broken, result in results.items() if result not in (None, data)] == []
    assert data in results.values()
    for end in range(len(text)):
        if result := repaired(text[:end]):
            assert result["mcpServers"] == data["mcpServers"]
