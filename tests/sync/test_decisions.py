"""Which side wins, as the record tells it."""

import pytest

from tests.sync.support import CODEX, CURSOR, HUB, SECRET, SETTINGS, conflict, edit, npx, put, settled

TEXTS = {
    HUB: """{
  "mcpServers": {
    "db": {"command": "npx", "args": ["db@1", "--port", "${PORT:-80}", "--token", "${DB_TOKEN}"], "env": {"MODE": "a"}},
    "web": {"command": "web", "args": ["v1"]}
  }
}
""",
    CURSOR: """{
\t// Ours.
\t"mcpServers": {
\t\t"db": {
\t\t\t"command": "npx",
\t\t\t"args": ["-y", "db@1" /* pinned */, "--port", "80", "--token", "SECRET"],
\t\t\t"env": {"MODE": "a"},
\t\t\t"autoApprove": ["read"],
\t\t},
\t\t"web": {"command": "web", "args": ["v1"]},
\t},
}
""".replace("SECRET", SECRET).replace("\n", "\r\n"),
    CODEX: """model = "m"

[mcp_servers.web]  # Ours.
command = "web"
args = ["v1"]
startup_timeout_sec = 20
""",
}
WEB = '"web": {"command": "web", "args": ["v1"]}'


def record(project):
    before = project.snapshot()
    assert project.run("sync", "--write").code == 0
    assert before.items() <= project.snapshot().items()


def drop_web(project, name):
    edit(project, name, *{HUB: (f",\n    {WEB}", ""), CURSOR: (f"\t\t{WEB},\r\n", "")}[name])


@pytest.fixture
def team(project):
    for name, text in TEXTS.items():
        project.write(name, text)
    record(project)
    return project


@pytest.mark.parametrize("where", TEXTS)
def test_the_side_that_changed_wins_and_no_other_byte_moves(team, where):
    edit(team, where, "v1", "v2")
    assert team.run("sync").code == 1
    settled(team)
    assert {name: team.text(name) for name in TEXTS} == {name: text.replace("v1", "v2") for name, text in TEXTS.items()}


@pytest.mark.parametrize(("version_in", "mode_in"), [(HUB, CURSOR), (CURSOR, HUB)])
def test_fields_flow_both_ways_and_references_and_secrets_stay(team, version_in, mode_in):
    edit(team, version_in, "db@1", "db@2")
    edit(team, mode_in, '"a"', '"b"')
    settled(team)
    for name in (HUB, CURSOR):
        assert team.text(name) == TEXTS[name].replace("db@1", "db@2").replace('"a"', '"b"')


@pytest.mark.parametrize("where", [HUB, CURSOR])
def test_a_removal_reaches_every_file(team, where):
    drop_web(team, where)
    settled(team)
    assert not any("web" in team.text(name) for name in TEXTS)
    assert team.text(CODEX) == 'model = "m"\n'


def test_disabling_and_enabling(team):
    edit(team, CURSOR, '["v1"]', '["v1"], "disabled": true')
    settled(team)
    assert team.read(SETTINGS) == {"disabledMcpjsonServers": ["web"]}
    assert team.text(CODEX) == TEXTS[CODEX] + "enabled = false\n"
    edit(team, CODEX, "enabled = false\n", "")
    settled(team)
    assert team.read(SETTINGS) == {"disabledMcpjsonServers": []}
    assert '"disabled": false' in team.text(CURSOR)


def test_a_server_leaves_a_client_that_cannot_restrict_it_and_comes_back(team):
    edit(team, CODEX, "= 20\n", '= 20\ndisabled_tools = ["a.b"]\n')
    assert "taken out of .cursor/mcp.json" in settled(team).said
    assert team.read(SETTINGS) == {"permissions": {"deny": ["mcp__web__a_b"]}}
    assert "web" not in team.text(CURSOR)
    team.write(SETTINGS, {"permissions": {"deny": []}})
    settled(team)
    assert team.text(CODEX) == TEXTS[CODEX]
    assert "web" in team.text(CURSOR)


@pytest.mark.parametrize(("preferred", "version"), [("claude-code", "v2"), ("cursor", "v3")])
def test_both_changed(team, preferred, version):
    edit(team, HUB, "v1", "v2")
    edit(team, CURSOR, "v1", "v3")
    assert "differ in `args`. Both have changed" in conflict(team, "--to", "cursor")
    settled(team, "--prefer", preferred)
    assert all(version in team.text(name) for name in TEXTS)


def test_two_clients_changed(team):
    edit(team, CODEX, "v1", "v2")
    edit(team, CURSOR, "v1", "v3")
    assert "has made another change" in conflict(team)
    settled(team, "--prefer", "codex")
    assert all("v2" in team.text(name) for name in TEXTS)


@pytest.mark.parametrize("changed_in", [HUB, CODEX])
@pytest.mark.parametrize("stays", [True, False])
def test_removed_here_and_changed_there(team, changed_in, stays):
    drop_web(team, CURSOR)
    edit(team, changed_in, "v1", "v2")
    assert "has removed this server" in conflict(team)
    settled(team, "--prefer", "claude-code" if stays else "cursor")
    assert [("v2" in team.text(name), "web" in team.text(name)) for name in TEXTS] == [(stays, stays)] * 3


def test_a_program_becomes_a_url(team):
    edit(team, CURSOR, WEB, '"web": {"url": "https://web.test/mcp"}')
    settled(team)
    assert team.servers()["web"] == {"type": "http", "url": "https://web.test/mcp"}
    assert team.text(CODEX).endswith('startup_timeout_sec = 20\nurl = "https://web.test/mcp"\n')


BRIDGE = {"command": "npx", "args": ["mcp-remote", "https://a.test/v1", "--header", "X-Org:a"]}
NATIVE = {"type": "http", "url": "https://a.test/v1", "headers": {"X-Org": "a"}}


@pytest.mark.parametrize("where", [HUB, CURSOR])
@pytest.mark.parametrize(
    ("in_hub", "in_cursor"),
    [(BRIDGE, BRIDGE), (NATIVE, BRIDGE), ({"command": "npx", "args": ["-y", "p@v1"]}, {"command": "npx -y p@v1"})],
)
def test_an_entry_in_another_spelling_follows(project, where, in_hub, in_cursor):
    secret = {"env": {"TOKEN": SECRET}} if " " in in_cursor["command"] else {}
    project.write(HUB, {"mcpServers": {"a": in_hub | ({"env": {"TOKEN": "${T}"}} if secret else {})}})
    project.write(CURSOR, {"mcpServers": {"a": in_cursor | secret}})
    record(project)
    hub = project.text(HUB)
    edit(project, where, "v1", "v2")
    settled(project)
    assert project.text(HUB) == hub.replace("v1", "v2")
    cursor = project.servers(CURSOR)["a"]
    assert ("v2" in str(cursor), "v1" in str(cursor), cursor.get("env")) == (True, False, secret.get("env"))


def test_a_change_that_a_client_cannot_take_is_a_conflict(team):
    edit(team, HUB, '"v1"', '"${WEB_VERSION}"')
    assert "cannot expand `${WEB_VERSION}`" in conflict(team, "--to", "codex")


def test_with_no_record_a_difference_is_a_conflict_and_nothing_is_removed(team):
    edit(team, CURSOR, '"a"', '"b"')
    drop_web(team, CURSOR)
    team.path(".migrate.lock").unlink()
    for _ in range(2):
        result = team.run("sync", "--write")
        assert result.code == 1
        assert "differ in `env.MODE`. No record" in result.said
        assert (team.text(HUB), "web" in team.text(CURSOR)) == (TEXTS[HUB], True)


def test_a_deleted_file_removes_nothing(team):
    team.path(CURSOR).unlink()
    settled(team, "--to", "cursor")
    assert (team.text(HUB), list(team.servers(CURSOR))) == (TEXTS[HUB], ["db", "web"])


def test_private_servers_and_files_never_flow_into_a_shared_one(team):
    team.write(".migrate.toml", 'exclude = ["mine", "web"]\n')
    edit(team, CURSOR, WEB, '"mine": {"command": "mine"}')
    team.write(".gitignore", ".gemini/\n")
    team.track()
    team.write(".gemini/settings.json", {"mcpServers": {"hush": {"command": "hush"}}})
    settled(team, "--prefer", "gemini")
    assert (team.text(HUB), team.text(CODEX)) == (TEXTS[HUB], TEXTS[CODEX])
    assert list(team.servers(".gemini/settings.json")) == ["hush", "db"]
    edit(team, ".gemini/settings.json", "db@1", "db@9")
    team.run("sync", "--write", "--prefer", "gemini")
    assert (team.text(HUB), "db@9" in team.text(".gemini/settings.json")) == (TEXTS[HUB], True)


@pytest.mark.parametrize(
    "style", [["--paths", "absolute"], ["--paths", "relative"], ["--paths", "portable", "--launcher", "file"]]
)
def test_an_entry_keeps_its_way_of_starting(project, style):
    entry = {"command": "node", "args": ["./s.js", "v1"], "cwd": "${workspaceFolder}/srv"}
    project.write(".vscode/mcp.json", {"servers": {"a": entry, "b": {"command": "node", "args": ["./s.js", "v1"]}}})
    project.run("convert", "--write", *style)
    record(project)
    before = project.text(HUB)
    edit(project, ".vscode/mcp.json", "v1", "v2")
    settled(project)
    assert project.text(HUB) == before.replace('"v1"', '"v2"')


def test_the_hook_follows_the_choices_and_fits_a_screen(team):
    hook = ("convert", "--check", "--hook")
    drop_web(team, CURSOR)
    edit(team, CURSOR, '"80"', '"${env:PORT:-80}"')
    assert team.run(*hook).code == 0
    team.write(".migrate.toml", 'sync = ["cursor", "codex"]\n')
    assert "web: to be removed from .mcp.json" in team.run(*hook).said
    for name, word in ((HUB, "a"), (CURSOR, "b")):
        team.write(name, {"mcpServers": {f"server-{n}": {"command": word} for n in range(40)}})
    for _ in ("with sync", "without"):
        result = team.run(*hook)
        assert result.code == 1
        assert sum(len(line) // 80 + 1 for line in (result.out + result.err).splitlines()) < 24
        team.write(".migrate.toml", "")


@pytest.mark.parametrize("choices", ["", 'sync = ["gemini"]'])
def test_the_hook_passes_over_ignored_files(team, choices):
    team.write(".migrate.toml", choices)
    team.write(".gitignore", ".gemini/\n")
    team.track()
    team.write(".gemini/settings.json", {"mcpServers": {"hush": {"command": "hush"}}})
    team.path(CURSOR).unlink()
    assert team.run("convert", "--check", "--hook").code == 0


def test_a_variable_that_codex_newly_forwards_is_named_once(synced):
    edit(synced, CODEX, '["b@1"]', '["b@1"]\nenv_vars = ["REGION"]')
    assert "Codex CLI now forwards REGION, which no other file names" in settled(synced).said
    assert "REGION" not in settled(synced).said


def test_a_change_brings_the_warnings_that_a_new_server_would(project):
    put(project, CURSOR, web={"url": "https://web.test/mcp"})
    settled(project)
    put(project, CURSOR, web={"url": "https://web.test/mcp", "auth": {"CLIENT_ID": "a", "CLIENT_SECRET": "${env:S}"}})
    assert "warning [client-secret] web" in settled(project).said


def test_an_input_that_goes_with_a_server_is_named(project):
    servers = {"db": npx("db", env={"DB_PASSWORD": "${input:k}"}), "web": npx("web")}
    project.write(".vscode/mcp.json", {"inputs": [{"id": "k", "type": "promptString"}], "servers": servers})
    settled(project)
    project.write(SETTINGS, {"disabledMcpjsonServers": ["db"]})
    assert "Only `migrate undo` brings back its `env.DB_PASSWORD`" in settled(project).said


def test_a_removed_variable_leaves_codexs_list_and_its_own_stays(synced):
    put(synced, HUB, b=npx("b", env={"REGION": "${REGION}"}))
    settled(synced)
    edit(synced, CODEX, '["REGION"]', '["REGION", "OWN"]')
    settled(synced)
    put(synced, HUB, b=npx("b"))
    settled(synced)
    assert 'env_vars = ["OWN"]' in synced.text(CODEX)
