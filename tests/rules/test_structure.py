"""Faults of a whole file, and names, down to the byte."""

from tests.support.entry_tables import cases

A, B = '"a": {"command": "a"}', '"b": {"command": "b"}'


def wrapped(*entries, key="mcpServers"):
    return f'{{"{key}": {{{", ".join(entries)}}}}}'


def named(*names):
    return wrapped(*(f'"{name}": {{"command": "demo"}}' for name in names))


LEFT_ALONE = {
    "empty file": "",
    "no servers": wrapped(),
    "byte order mark": "\ufeff" + wrapped(A),
    "other keys": f'{{"$schema": "x", "inputs": [], "mcpServers": {{{A}}}}}',
    "servers that repeats": f'{{"servers": {{{A}}}, "mcpServers": {{{A}}}}}',
    "comment marks in text": wrapped('"a": {"command": "a", "args": ["//x", "/* y */", ",]"]}'),
    "servers named like wrappers": named("mcp", "server", "servers"),
    "reserved name in another case": named("Workspace"),
}

FIXED = {
    "comments": (
        "comment",
        f'{{\r\n  // note\r\n  "mcpServers": {{{A}}}\r\n}}',
        f'{{\r\n  "mcpServers": {{{A}}}\r\n}}',
    ),
    "trailing commas": ("trailing-comma", f'{{"mcpServers": {{{A},}},}}', wrapped(A)),
    "utf-16": ("encoding", wrapped(A).encode("utf-16"), wrapped(A)),
    "servers": ("wrapper", wrapped(A, key="servers"), wrapped(A)),
    "letter case": ("wrapper", wrapped(A, key="mcpservers"), wrapped(A)),
    "typo": ("wrapper", wrapped(A, key="mcpSevers"), wrapped(A)),
    "bare entries": ("wrapper", f"{{\n  {A}\n}}", f'{{\n  "mcpServers": {{\n    {A}\n  }}\n}}'),
    "doubled": ("wrapper", f'{{"mcpServers": {wrapped(A)}}}', wrapped(A)),
    "nested as in settings": ("wrapper", f'{{"mcp": {wrapped(A, key="servers")}}}', wrapped(A)),
    "list": ("wrapper", '{"mcpServers": [{"name": "a", "command": "a"}]}', wrapped(A)),
    "two blocks": ("duplicate-key", f'{{"mcpServers": {{{A}}}, "mcpServers": {{{B}}}}}', wrapped(A, B)),
    "equal entries": ("duplicate-key", wrapped(A, A), wrapped(A)),
    "space in a name": ("invalid-name", named("My Server"), named("My_Server")),
    "name with nothing left": ("invalid-name", named("日本語"), named("demo")),
    "reserved": ("reserved-name", named("workspace"), named("workspace-mcp")),
    "reserved once normalised": ("reserved-name", named("Claude Preview"), named("Claude_Preview-mcp")),
    "clash": ("name-clash", named("a.b", "a_b"), named("a_b-2", "a_b")),
}


@cases(LEFT_ALONE)
def test_left_alone(project, case):
    project.write(".mcp.json", case)
    assert project.findings() == []
    project.run("fix", "--write", "--unsafe")
    assert project.text(".mcp.json") == case


@cases(FIXED)
def test_fixed(project, case):
    rule, before, after = case
    project.write(".mcp.json", before)
    assert set(project.rules()) == {rule}
    assert project.run("fix", "--write").code == 0
    assert project.text(".mcp.json") == after


@cases(
    {
        "line in command": {"command": "npx demo --token k9f2"},
        "line after cmd": {"command": "cmd", "args": ["/c", "demo --token a/k9f2"]},
        "flag before the package": {"command": "npx", "args": ["--token", "k9f2", "demo"]},
    }
)
def test_a_made_up_name_holds_no_argument(project, case):
    project.write(".mcp.json", {"mcpServers": {"検索": case}})
    project.run("fix", "--write")
    assert list(project.servers()) in (["demo"], ["npx"])


def test_servers_mentions_visual_studio(project):
    project.write(".mcp.json", wrapped(A, key="servers"))
    assert "Visual Studio" in project.run("check").said


def test_a_name_in_both_blocks_is_kept_and_reported(project):
    project.write(".mcp.json", f'{{"mcpServers": {{"a": {{"command": "first"}}}}, "mcpServers": {{{A}}}}}')
    assert project.run("fix", "--write").code == 1
    assert project.text(".mcp.json") == wrapped('"a": {"command": "first"}', A)
    assert project.rules() == ["duplicate-key"]


def test_a_duplicate_inside_a_duplicate_is_merged_before_a_list_becomes_an_object(project):
    servers = '[{"name": "a", "command": "x", "env": {"A": "1"}, "env": {"B": "2"}}]'
    project.write(".mcp.json", f'{{"mcpServers": {servers}, "mcpServers": {servers}}}')
    project.run("fix", "--write")
    assert project.servers() == {"a": {"command": "x", "env": {"A": "1", "B": "2"}}}
