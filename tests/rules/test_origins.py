"""Findings name the user's own fields and variables, at the user's own lines."""

import pytest

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
CODEX = f"""[mcp_servers.wrapped]
command = "node"
args = [
  "server.js",  # "old.js"
  "${{TEAM}}",
  "<your-token>",
]
cwd = "srv"
[mcp_servers.remote]
url = "https://example.com/mcp"
bearer_token_env_var = "ANTHROPIC_API_KEY"
http_headers = {{ "X-Api-Key" = "{TOKEN}" }}
"""
OPENCODE = f"""{{"mcp": {{"a": {{"type": "local",
  "command": ["docker", "run",
    "-it", "image", "--token",
    "{TOKEN}"],
  "environment": {{
    "KEY": "{{env:ANTHROPIC_API_KEY}}",
    "FILE": "{{file:./key.txt}}",
    "OTHER": "YOUR_API_KEY_HERE"}}}}}}}}
"""
CURSOR = """{"mcpServers": {"a": {
  "command": "node server.js --verbose",
  "args": [
    "${config:x}"]},
  "b": {"serverUrl": "https://example.com/mcp"}}}
"""
PASTED = f"cd tools && gemini mcp add a node s.js --include-tools x\ncodex mcp add b -- demo --token {TOKEN}\n"
BUNDLE = """{"name": "a", "server": {"type": "node", "entry_point": "s.js", "mcp_config": {"command": "demo",
  "env": {"OUT": "${DOCUMENTS}/out"}}}}
"""
SOURCES = {
    "manifest.json": BUNDLE,
    ".codex/config.toml": CODEX,
    "opencode.json": OPENCODE,
    ".cursor/mcp.json": CURSOR,
    "add.txt": PASTED,
}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (".codex/config.toml", "config.toml:5:3: warning [newly-expanded]"),
        (".codex/config.toml", "config.toml:6:3: warning [placeholder] wrapped: `args[2]` looks"),
        (".codex/config.toml", "TEAM: wrapped (args[1])"),
        (".codex/config.toml", "Claude Code blanks `ANTHROPIC_API_KEY` here"),
        (".codex/config.toml", "the secret in `http_headers.X-Api-Key`, for example.com; it is on line 12"),
        ("opencode.json", "`command[5]` holds a secret"),
        ("opencode.json", "the secret in `command[5]`; it is on line 4"),
        ("opencode.json", "acts on `{env:ANTHROPIC_API_KEY}`"),
        ("opencode.json", "OpenCode fills in a value in `environment.FILE`"),
        ("opencode.json", "`environment` reaches only `docker`"),
        ("opencode.json", "opencode.json:8:5: warning [placeholder] a: `environment.OTHER`"),
        (".cursor/mcp.json", "mcp.json:4:5: error [unsupported-variable]"),
        (".cursor/mcp.json", "so `args[0]` would not"),
        (".cursor/mcp.json", "has a `serverUrl` and no `type`"),
        ("manifest.json", "fills in `${DOCUMENTS}` in its own way"),
        ("add.txt", "with `--include-tools`"),
        ("add.txt", "The value of `--token` holds a secret"),
    ],
)
def test_in_the_words_of_the_source(project, name, words):
    project.write(name, SOURCES[name])
    said = project.run("convert", name).said
    assert words in said
    assert TOKEN not in said
    assert "${input:" not in said
    assert "${workspaceFolder}" not in said


def test_what_a_fix_takes_out_of_the_command_is_still_the_command(project):
    entry = {"command": f'{{"command": "demo", "env": {{"API_KEY": "{TOKEN}"}}}}', "env": {}}
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    secret = project.findings()[-1]
    assert (secret["line"], secret["message"][:24]) == (4, "`command` holds a secret")
