"""Where Claude Code keeps its state, and from where its settings hold."""

import pytest


@pytest.mark.parametrize(
    ("settings", "git", "cwd", "holds"),
    [
        (".claude/settings.json", True, ".", True),
        (".claude/settings.json", True, "sub", False),
        (".claude/settings.local.json", True, "sub", True),
        (".claude/settings.local.json", False, ".", True),
        (".claude/settings.local.json", False, "sub", False),
        ("../home/.claude/settings.json", False, "sub", True),
    ],
)
def test_where_disabling_and_denying_hold(world, settings, git, cwd, holds):
    if git:
        world.git_init()
    world.servers({"off": world.stdio(), "on": world.stdio()})
    world.approve()
    world.merge(settings, {"disabledMcpjsonServers": ["off"], "permissions": {"deny": ["mcp__on__echo"]}})
    session = world.session(cwd=cwd)
    assert session.statuses["on"] == "connected"
    assert ("off" not in session.statuses, "mcp__on__echo" not in session.tools) == (holds, holds)


@pytest.mark.parametrize(
    ("rule", "denied"),
    [
        ("mcp__My_Server__del*", {"delete_all"}),
        ("mcp__My_Server__dotted_name", {"dotted_name"}),
        ("mcp__My_Server__dotted.name", set()),
        ("mcp__My Server__echo", set()),
        ("mcp__My_Server", {"echo", "delete_all", "dotted_name", "spaced_name"}),
    ],
)
def test_deny_rules_match_normalised_names(world, rule, denied):
    world.servers({"My Server": world.stdio()})
    world.write(".claude/settings.json", {"permissions": {"deny": [rule]}})
    kept = {"echo", "delete_all", "dotted_name", "spaced_name"} - denied
    assert world.session().tools == {f"mcp__My_Server__{tool}" for tool in kept}


def test_what_turns_off_a_user_server(world):
    servers = {name: world.stdio(name) for name in ("mcpjson", "here", "everywhere")}
    project = {"disabledMcpServers": ["here"]}
    world.write(world.state_file, {"mcpServers": servers, "projects": {str(world.root): project}})
    settings = {"disabledMcpjsonServers": ["mcpjson"], "deniedMcpServers": [{"serverName": "everywhere"}]}
    world.write(world.user_settings, settings)
    assert world.session().statuses == {"mcpjson": "connected", "here": "disabled"}


@pytest.mark.parametrize(("prefix", "applies"), [("\ufeff", True), ("// note\n", False)])
def test_settings_take_a_bom_but_no_comment(world, prefix, applies):
    world.servers({"s": world.stdio()})
    world.write(".claude/settings.json", prefix + '{"disabledMcpjsonServers": ["s"]}')
    assert world.session().statuses == ({} if applies else {"s": "connected"})


@pytest.mark.parametrize(
    ("content", "starts"),
    [
        (b'{"a": 1,}', False),
        (b"// note\n{}", False),
        (b"{", False),
        ("{}".encode("utf-16"), False),
        (b"\xef\xbb\xbf{}", True),
    ],
)
def test_claude_code_starts_only_with_a_state_file_of_plain_json(world, content, starts):
    world.write(world.state_file, content)
    assert ("does not start" not in world.migrate("check", str(world.state_file)).text) == starts
    assert (world.claude("mcp", "list").process.returncode == 0) == starts


@pytest.mark.parametrize("cwd", ["sub", "../link", "../worktree"])
def test_local_scope_is_keyed_by_the_main_git_root(world, cwd):
    world.git_init()
    world.git_commit()
    world.run("git", "worktree", "add", "../worktree")
    (world.base / "link").symlink_to(world.root)
    world.add_json("s", world.stdio(), cwd=cwd)
    assert list(world.read(world.state_file)["projects"]) == [str(world.root)]


def test_local_scope_outside_git_is_keyed_by_the_launch_directory(world):
    world.add_json("s", world.stdio(), cwd="sub")
    assert list(world.read(world.state_file)["projects"]) == [str(world.root / "sub")]


def test_the_config_directory_holds_state_and_settings(world):
    folder = world.base / "config"
    world.servers({"off": world.stdio()})
    world.write(folder / ".claude.json", {"mcpServers": {"mine": world.stdio()}})
    world.write(folder / "settings.json", {"disabledMcpjsonServers": ["off"]})
    assert world.session(env={"CLAUDE_CONFIG_DIR": str(folder)}).statuses == {"mine": "connected"}
