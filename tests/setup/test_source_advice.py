import pytest

from tests.setup.team import ROTATED, TOKEN, program, servers, started
from tests.support.project import posix_only

pytestmark = pytest.mark.usefixtures("installed")

CODEX = ".codex/config.toml"
WIKI = '[mcp_servers.wiki]\ncommand = "git"\n'
REMOTE = '[mcp_servers.wiki]\nurl = "https://wiki.test/mcp"\n'


@posix_only
@pytest.mark.parametrize(
    ("file", "reference"),
    [(".cursor/mcp.json", "${env:MCP_GH_API_KEY}"), (".gemini/settings.json", "${MCP_GH_API_KEY}")],
)
def test_a_secret_gives_way_to_the_clients_own_reference(project, file, reference):
    project.git("init", "-q")
    project.write(file, servers(gh=program(API_KEY=TOKEN)))
    said = project.run("setup", "--yes").said
    assert f"in gh, put `{reference}` in place of the secret in `env.API_KEY`" in said
    project.write(file, servers(gh=program(API_KEY=reference)))
    result = project.run("setup", "--yes")
    assert (result.code, "still holds" in result.said, started(project)) == (0, False, TOKEN)


@posix_only
@pytest.mark.parametrize(
    ("start", "secret", "advice"),
    [
        (WIKI, 'env = {API_KEY = "%s"}', 'env_vars = ["API_KEY"]'),
        (REMOTE, 'http_headers = {Authorization = "Bearer %s"}', 'bearer_token_env_var = "MCP_WIKI_AUTHORIZATION"'),
        (REMOTE, 'http_headers = {X-Token = "%s"}', 'env_http_headers = {X-Token = "MCP_WIKI_X_TOKEN"}'),
    ],
)
def test_codex_is_given_the_field_that_names_a_variable(project, start, secret, advice):
    project.git("init", "-q")
    project.write(CODEX, start + secret % TOKEN)
    said = project.run("setup", "--yes").said
    assert (f"add `{advice}`" in said, TOKEN in said) == (True, False)
    project.write(CODEX, start + advice)
    assert project.run("setup", "--yes").code == 0
    assert project.run("sync", "--write").code == 0


@posix_only
def test_a_place_that_takes_no_variable_is_not_to_be_committed(project):
    project.git("init", "-q")
    project.write(CODEX, f'{WIKI}args = ["--token", "{TOKEN}"]')
    assert "Do not commit it" in project.run("setup", "--yes").said


def test_a_forwarded_variable_is_named_while_it_is_unset(project, monkeypatch):
    project.write(CODEX, f'[mcp_servers.wiki]\ncommand = \'{program()["command"]}\'\nenv_vars = ["X_TOKEN", "X_MODE"]')
    for _ in range(2):
        result = project.run("setup", "--yes")
        assert (result.code, "wiki needs X_TOKEN exported" in result.said) == (1, True)
        assert "wiki takes X_MODE from the shell" in result.said
    monkeypatch.setenv("X_TOKEN", ROTATED)
    assert project.run("setup", "--yes").code == 0

    monkeypatch.delenv("X_TOKEN")
    project.write(".mcp.json", servers(wiki=project.servers()["wiki"] | {"env": {"X_TOKEN": "${X_TOKEN}"}}))
    said = project.run("setup", "--yes").said
    assert ("Still without a value: X_TOKEN" in said, "onflict" in said) == (True, False)
