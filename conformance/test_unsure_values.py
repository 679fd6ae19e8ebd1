"""A value that `convert` keeps out of the shared file still reaches its server, and a shared one needs no variable."""

import re
import sys

import pexpect

from conformance.receipts import assert_received, entries, http, stdio

DIGITS = "5f0c7d21b9e84a36" * 4
VALUES = {
    "MCP_COOKIE_SHOP_VISIT": "k2v9x7q4m1z8w3r6",
    "MCP_CODE_PORTAL_ACCESS": "481516",
    "MCP_LOGIN_VALUE": "me:marmalade:db.example.com",
    "MCP_HEX_TOKEN": DIGITS,
    "MCP_PATH_VALUE": "q7Zp2mKd",
    "MCP_HEADER_X_DOOR": "tangerine",
    "MCP_HELPER": "h3Lp9rTk",
}
REFERENCES = {"AWS_SECRET": "prod/shop/db", "DB_PASSWORD": "vault:secret/data/shop#password"}
SERVERS = {
    "cookie": stdio(env={"SHOP_VISIT": "k2v9x7q4m1z8w3r6"}),
    "code": stdio(env={"PORTAL_ACCESS": "481516"}),
    "login": stdio("me:marmalade:db.example.com"),
    "hex": stdio(DIGITS),
    "path": http("/<id>/q7Zp2mKd"),
    "header": http(headers={"X-Door": "tangerine"}),
    # Claude Code would keep a variable from the helper if it were named after this server.
    "auth": http(headersHelper="""echo '{"Authorization": "Bearer h3Lp9rTk"}'"""),
    "vault": stdio(env=REFERENCES),
}


def test_each_server_receives_what_was_moved(world):
    world.git_init()
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, SERVERS)})
    said = world.migrate("convert", "--write").text
    shared = (world.root / ".mcp.json").read_text()
    assert not [value for value in VALUES.values() if value in said + shared]
    assert set(re.findall(r"^- (MCP_\w+): ", said, re.MULTILINE)) == set(VALUES)
    assert world.findings("--select", "literal-secret,possible-secret") == []

    world.approve()
    listing = world.mcp_list(cwd="sub", env=VALUES)
    assert_received(world, listing, "cookie", {"$SHOP_VISIT": "k2v9x7q4m1z8w3r6"})
    assert_received(world, listing, "code", {"$PORTAL_ACCESS": "481516"})
    assert_received(world, listing, "login", {"args": ["me:marmalade:db.example.com"]})
    assert_received(world, listing, "hex", {"args": [DIGITS]})
    assert_received(world, listing, "path", {"path": "/path/q7Zp2mKd"})
    assert_received(world, listing, "header", {"x-door:": "tangerine"})
    assert_received(world, listing, "auth", {"authorization:": "Bearer h3Lp9rTk"})
    assert_received(world, listing, "vault", {f"${name}": value for name, value in REFERENCES.items()})


def test_a_shared_value_arrives_with_nothing_exported(world):
    world.git_init()
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, {"hex": stdio(DIGITS)})})
    world.migrate("convert", "--write")
    world.approve()
    assert_received(world, world.mcp_list(), "hex", {"args": ["${MCP_HEX_TOKEN}"]})

    world.migrate("convert", "--write", "--share", "MCP_HEX_TOKEN")
    world.migrate("convert", "--write", "--on-conflict", "replace")
    assert_received(world, world.mcp_list(), "hex", {"args": [DIGITS]})
    assert "possible-secret" not in [finding["rule"] for finding in world.findings()]


def test_setup_shares_one_value_and_stores_the_other(world):
    world.git_init()
    servers = {"hex": stdio(DIGITS), "word": stdio(env={"DOOR": "marmalade"})}
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, servers)})
    place = {"cwd": world.root, "env": world.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}}
    turns = [("Which servers", ""), ("hex has a", "y"), ("word has a", "n"), ("Go on", ""), ("pre-commit", "n")]
    with pexpect.spawn(sys.executable, ["-m", "migrate", "setup"], 60, encoding="utf-8", **place) as child:
        for question, answer in [*turns, ("that it connects", "n")]:
            child.expect(question)
            child.send(f"{answer}\r")
        child.expect(pexpect.EOF)
    shared = (world.root / ".mcp.json").read_text()
    assert DIGITS in shared and "marmalade" not in shared

    world.trust()
    listing = world.mcp_list(cwd="sub")
    assert_received(world, listing, "hex", {"args": [DIGITS]})
    assert_received(world, listing, "word", {"$DOOR": "marmalade"})
