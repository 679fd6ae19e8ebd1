"""What counts as a secret, and that no output shows one."""

import json
import re
import shutil

import pytest

from tests.secrets.samples import HARMLESS, HEX, PEM, RANDOM, SECRETS, UNSURE, WORD, args, env, remote

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def literal(text):
    """As JSON can also spell it."""
    return "".join(f"\\u{ord(character):04x}" for character in text)


@pytest.mark.parametrize("place", SECRETS | UNSURE)
def test_a_secret_stays_in_its_source(project, place):
    entry, secret = (SECRETS | UNSURE)[place]
    project.write("cursor.json", {"mcpServers": {"demo": entry}})
    said = project.run("convert", "cursor.json").said + project.run("convert", "cursor.json", "--write").said
    assert secret not in said + project.text(".mcp.json")
    assert "Variables to set" in said
    assert project.rules("--select", "literal-secret,possible-secret") == []


@pytest.mark.parametrize("place", SECRETS | UNSURE)
@pytest.mark.parametrize("spelling", [str, lambda text: text.replace("/", "\\/")], ids=["plain", "slashes"])
def test_a_diff_hides_it(project, place, spelling):
    entry, secret = (SECRETS | UNSURE)[place]
    project.write(".mcp.json", spelling(json.dumps({"servers": {"demo": entry}})))
    diff = project.run("fix").out
    assert "********" in diff and spelling(secret) not in diff


@pytest.mark.parametrize(
    "member",
    [
        f'"API_TOKEN"\n:\n"{WORD}"',
        f'"API_TOKEN": /* mine */ "{WORD}"',
        f'"API_TOKEN" // "x": 1\n: "{WORD}"',
        f'// "API_TOKEN": "{WORD}"\n',
        f'/* "--api-key",\n "{WORD}" */',
        f"// API_TOKEN={WORD}\n",
        f'"{literal("API_TOKEN")}": "{literal(WORD)}"',
        f'"DB": "{literal(f"postgres://me:{WORD}@db")}"',
        f"// was {WORD}\n{' ' * 9}" + "\n" * 90 + f'"API_TOKEN": "{WORD}"',
    ],
)
def test_a_diff_hides_it_however_it_is_written(project, member):
    project.write(".mcp.json", f'{{"servers": {{"demo": {{"command": "demo", "env": {{{member}}}}}}}}}')
    diff = project.run("fix").out
    assert "********" in diff and WORD not in diff and literal(WORD) not in diff


@pytest.mark.parametrize(
    "value",
    [
        f"two words, {WORD}",
        f"'it''s {WORD}'",
        f"|\n{' ' * 10}two words\n{' ' * 10}and {WORD}",
        "|\n" + re.sub("(?m)^(?=.)", " " * 10, PEM),
    ],
)
def test_a_diff_of_yaml_hides_it(project, value):
    servers = f"mcpServers:\n  - demo:\n      command: demo\n      env:\n        A_SECRET: {value}\n      args: x"
    project.write(".claude/agents/a.md", f"---\nname: a\ndescription: b\n{servers}\n---\n")
    diff = project.run("fix", "--unsafe").out
    assert "********" in diff and WORD not in diff


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_a_finding_quotes_no_part_of_it(project, form):
    project.write(".mcp.json", {"mcpServers": {"a": args("--password", "k3$VEIL9!x"), "b": env(PASSWORD="1%VEIL%!")}})
    said = project.run("check", "--format", form).said
    assert "literal-secret" in said and "VEIL" not in said


@pytest.mark.parametrize("entry", HARMLESS, ids=range(len(HARMLESS)))
def test_what_is_not_a_secret(project, entry):
    project.write("cursor.json", {"mcpServers": {"demo": entry}})
    assert "${MCP_" not in project.run("convert", "cursor.json", "--format", "json").out
    project.write(".mcp.json", json.dumps({"servers": {"demo": entry}}))
    assert "********" not in project.run("fix", "--write", "--select", "wrapper").out + project.run("undo").out
    assert project.rules("--select", "literal-secret,possible-secret") == []


def test_pwd_in_the_environment_is_a_directory(project):
    project.write(".mcp.json", {"mcpServers": {"a": env(PWD="server2")}})
    assert project.rules("--select", "literal-secret") == []


def test_only_the_secret_is_replaced(project):
    entry = args(f"postgres://me:a@{WORD}@db/main", json.dumps({"key": HEX, "n": 1}), f"${{DB:-redis://:x{WORD}@db}}")
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    project.run("fix", "--unsafe", "--write")
    expected = ["postgres://me:${MCP_A_PASSWORD}@db/main", '{"key": "${MCP_A_KEY}", "n": 1}', "${DB}"]
    assert project.servers()["a"]["args"] == expected


def test_a_field_that_is_never_read_can_hold_one_too(project):
    project.write(".mcp.json", {"mcpServers": {"a": remote() | {"env": {"API_KEY": WORD}}}})
    (finding,) = project.findings("--select", "literal-secret")
    assert ("env.API_KEY" in finding["message"], finding["fix"]) == (True, None)


@needs_git
@pytest.mark.parametrize(
    ("name", "command"),
    [
        (".mcp.json", "check"),
        (".mcp.json", "fix --unsafe --write"),
        (".cursor/mcp.json", "convert --write"),
        (".cursor/mcp.json", "convert --scope local --secrets keep"),
    ],
)
def test_a_secret_that_git_tracks_must_be_rotated(project, name, command):
    project.git("init", "-q")
    project.write(name, {"mcpServers": {"a": env(API_TOKEN=WORD)}})
    assert "rotate" not in project.run(*command.removesuffix("--write").split()).said
    project.track()
    assert "must be rotated" in project.run(*command.split()).said


def test_a_variables_name_is_no_secret(project):
    looked_up = args("--key", "DEMO_API_KEY") | env(DEMO_API_KEY="${DEMO_API_KEY}")
    project.write(".mcp.json", {"mcpServers": {"a": args("--key", "DEMO_API_KEY"), "b": looked_up}})
    (finding,) = project.findings()
    assert (finding["rule"], finding["fix"], "${DEMO_API_KEY}" in finding["message"]) == ("placeholder", "unsafe", True)
    project.run("fix", "--unsafe", "--write")
    assert project.servers() == {"a": args("--key", "${DEMO_API_KEY}"), "b": looked_up}


@pytest.mark.parametrize(
    ("entry", "is_found"),
    [
        (remote("https://<team>.example.com/mcp"), True),
        (remote("https://example.com/{tenant}/mcp"), True),
        (remote("https://your-company.example.com/mcp"), True),
        (args("postgres://<user>:<password>@db/main"), True),
        (env(SITE="https://<site name>.example.com"), True),
        (remote("https://${TEAM}.example.com/mcp"), False),
        (args("--route", "https://example.com/users/{id}"), False),
        (args("--wrap", "<b>bold</b>", "--from", "Me <me@example.com>"), False),
    ],
)
def test_placeholders(project, entry, is_found):
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    assert project.rules() == ["placeholder"] * is_found


@pytest.mark.parametrize(
    ("entry", "fixed"),
    [
        (env(API_KEY="YOUR_API_KEY_HERE"), env(API_KEY="${MCP_A_API_KEY}")),
        (env(DB_PASSWORD="changeme"), env(DB_PASSWORD="${MCP_A_DB_PASSWORD}")),
        (args("<your token>"), args("${MCP_A_TOKEN}")),
        (remote(Authorization="Bearer <value>"), remote(Authorization="Bearer ${MCP_A_AUTHORIZATION}")),
        (args("postgres://me:<password>@db/main"), args("postgres://me:${MCP_A_PASSWORD}@db/main")),
        (env(SITE="<site name>"), env(SITE="<site name>")),
    ],
)
def test_a_placeholder_for_a_secret_becomes_a_variable_only_on_request(project, entry, fixed):
    project.write("cursor.json", {"mcpServers": {"a": entry}})
    project.run("convert", "cursor.json", "--write")
    assert project.servers()["a"] == entry
    project.run("fix", "--unsafe", "--write")
    assert project.servers()["a"] == fixed


@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":")])
@pytest.mark.parametrize("given", [{"password": True, "default": "2048"}, {"password": False, "default": "otter"}])
def test_a_diff_hides_the_default_of_an_input(project, given, separators):
    project.write(".mcp.json", {"mcpServers": {"a": args("x")}})
    own = {"servers": {"v": env(A="${input:i}")}, "inputs": [{"id": "i", "type": "promptString"} | given]}
    project.write(".vscode/mcp.json", json.dumps(own, separators=separators))
    diff = project.run("sync").out.partition("--- a/.vscode")[2]
    assert (
        f'"default"{separators[1]}"********"' in diff
        and f'"password"{separators[1]}{json.dumps(given["password"])}' in diff
    )


@pytest.mark.parametrize("quote", ["'''", '"""'])
@pytest.mark.parametrize("name", ["PASSPHRASE", "DOOR"])
def test_a_diff_hides_a_string_of_several_lines(project, quote, name):
    project.write(".mcp.json", {"mcpServers": {"a": args("x")}})
    table = f'[mcp_servers.c]\ncommand = "c"\n[mcp_servers.c.env]\n{name} = {quote}\ngravel otter\nplum tree{quote}\n'
    project.write(".codex/config.toml", table)
    diff = project.run("sync").out
    assert "********" in diff and "otter" not in diff and "plum" not in diff


@pytest.mark.parametrize(
    "entry",
    [
        args("-y", "mcp-remote", "https://a.example/mcp", "--header", "X-Api-Key:${K}", command="npx"),
        args("--header", "X-Api-Key:${K}"),
        args("--password", "${env:K}"),
        args("postgres://me:${K}@db/shop"),
        args("-c", "demo --password $K", command="sh"),
        args("/c", "demo --password %K%", command="cmd"),
    ],
)
def test_a_variable_in_a_secrets_place_holds_a_secret(project, entry):
    servers = {"demo": entry | {"env": {"K": "tigerlily"}}}
    project.write("cursor.json", {"mcpServers": servers})
    said = project.run("convert", "cursor.json").said + project.run("convert", "cursor.json", "--write").said
    assert "tigerlily" not in said + project.text(".mcp.json")

    project.write(".mcp.json", json.dumps({"mcpServers": servers}) + " // note")
    assert "literal-secret" in project.rules()
    assert "tigerlily" not in "".join(project.run(*words).said for words in (["check"], ["fix"], ["fix", "--unsafe"]))


@pytest.mark.parametrize(
    ("line", "value"),
    [("demo --region $K", "tigerlily"), ("demo --token $K", "./token.txt"), ("demo --auth $K", "sso")],
)
def test_a_variable_elsewhere_or_with_a_harmless_value_holds_none(project, line, value):
    project.write(".mcp.json", {"mcpServers": {"demo": args("-c", line, command="sh") | {"env": {"K": value}}}})
    assert project.rules("--select", "literal-secret,possible-secret") == []


PASTED = "ghp_" + RANDOM[:36]


@pytest.mark.parametrize("form", ["${T}", "${env:T}", "${input:T}"])
@pytest.mark.parametrize("token", [PASTED, "Z" + RANDOM[:31], "b" + HEX[:31]])
def test_a_token_that_was_pasted_over_a_variables_name_is_stored_as_the_value(project, form, token):
    project.write(".vscode/mcp.json", {"servers": {"demo": env(GITHUB=form.replace("T", token))}})
    said = project.run("convert").said + project.run("setup", "--yes").said
    assert token not in said
    assert project.servers()["demo"]["env"] == {"GITHUB": "${MCP_DEMO_GITHUB}"}
    [store] = project.home.rglob("secrets/*.json")
    assert f'"{token}"' in store.read_text()


@pytest.mark.parametrize("form", ["{{T}}", "{{ T }}", "%T%", "${env:KEY=T}"])
def test_a_token_in_any_other_kind_of_reference_is_neither_shared_nor_printed(project, form):
    token = "b" + HEX[:31]
    config = {"mcpServers": {"demo": env(API_TOKEN=form.replace("T", token)), "notes": args()}}
    project.write("cursor.json", config)
    assert token not in project.run("convert", "cursor.json", "--write").said
    assert token not in project.path(".mcp.json").read_text()
    project.write(".mcp.json", config)
    assert token not in project.run("check").said
    assert "literal-secret" in project.rules()


@pytest.mark.parametrize(
    "name",
    [
        "GITHUB_PERSONALACCESSTOKEN",
        "sk_live_key_of_the_shop",
        "ASIA_PACIFIC_ENDPOINT2",
        "Neo4jOAuth2ClientSecret",
        f"K_{HEX}",
    ],
)
def test_a_long_name_of_a_variable_is_no_token(project, name):
    project.write(".mcp.json", {"mcpServers": {"demo": env(**{name: f"${{{name}}}"})}})
    assert project.rules() == []


@pytest.mark.parametrize(
    "entry",
    [
        remote(**{f"Authorization: Bearer {RANDOM}": ""}),
        env(**{f"API_TOKEN={RANDOM}": ""}),
        env(**{PASTED: ""}),
        env(**{RANDOM: ""}),
    ],
)
def test_a_secret_in_a_name_stays_in_its_source(project, entry):
    project.write("cursor.json", {"mcpServers": {"demo": entry, "notes": args()}})
    result = project.run("convert", "cursor.json", "--write")
    assert (result.code, list(project.servers())) == (1, ["notes"])
    assert "holds a secret" in result.said and RANDOM[:36] not in result.said

    project.write(".mcp.json", {"mcpServers": {"demo": entry}})
    assert "literal-secret" in project.rules()
    assert RANDOM[:36] not in project.run("check").said


@pytest.mark.parametrize("value", [f"<{WORD}-x9Qz77>", f"YOUR_API_KEY_{WORD}-x9Qz77"])
def test_a_value_that_was_typed_into_an_examples_placeholder_is_a_secret(project, value):
    entry = env(API_TOKEN=value, OTHER_TOKEN="<your-oauth2-token>")
    project.write("cursor.json", {"mcpServers": {"demo": entry}})
    assert WORD not in project.run("convert", "cursor.json", "--write").said
    assert project.servers()["demo"]["env"] == {
        "API_TOKEN": "${MCP_DEMO_API_TOKEN}",
        "OTHER_TOKEN": "<your-oauth2-token>",
    }


def test_a_diff_hides_an_old_password_in_a_comment_but_not_its_words(project):
    project.write(".mcp.json", f'{{"mcpServers": {{\n// before 2026-03-01: {WORD}-x9Qz77\n}}}}')
    assert "-// before 2026-03-01: ********" in project.run("fix").out
