"""What `check` and `fix` do across the files of a project."""

import json
import os

import pytest

DOCS = {"type": "http", "url": "https://docs.example.com/mcp"}
UNTYPED = {"mcpServers": {"docs": {"url": DOCS["url"]}}}
TOKEN = "ghp_" + "Zq7" * 12


def paths(project, *args, **options):
    return [finding["path"] for finding in project.run("check", "--format", "json", *args, **options).json["findings"]]


def test_nested_files_are_found_and_ignored_ones_are_not(project):
    for name in (".mcp.json", "app/.mcp.json", "build/.mcp.json", ".cursor/mcp.json", "app/mcp.json"):
        project.write(name, UNTYPED)
    project.write(".gitignore", "build/\n/.mcp.json\n")
    project.git("init", "-q")
    assert paths(project) == [".mcp.json", "app/.mcp.json"]
    assert paths(project, "app") == ["app/.mcp.json"]
    assert paths(project, cwd="app") == [f"{project.root}/.mcp.json", ".mcp.json"]


def test_outside_git_dependencies_are_skipped(project):
    for name in ("app/.mcp.json", "node_modules/x/.mcp.json"):
        project.write(name, UNTYPED)
    assert paths(project) == ["app/.mcp.json"]


def test_exit_codes(project):
    assert project.run("check").code == 0
    project.write(".mcp.json", {"mcpServers": {"my docs": DOCS}})
    assert [project.run(*args.split()).code for args in ("check", "check --strict", "fix", "fix --write", "fix")] == [
        0,
        1,
        1,
        0,
        0,
    ]
    assert project.run("check", "missing.json").code == 2


def test_a_syntax_error_does_not_stop_other_files(project):
    project.write(".mcp.json", '{"mcpServers": {\n  "a": {"command": "a"},\n  b: {}}}')
    project.write("app/.mcp.json", UNTYPED)
    result = project.run("fix", "--write")
    assert result.code == 1
    assert ".mcp.json:3:3: error [syntax-error]" in result.err
    assert project.servers("app/.mcp.json") == {"docs": DOCS}


def test_select_and_ignore(project):
    project.write(".mcp.json", {"mcpServers": {"my docs": {"url": DOCS["url"]}}})
    assert project.rules("--ignore", "missing-type") == ["invalid-name"]
    project.run("fix", "--write", "--select", "missing-type")
    assert project.servers() == {"my docs": DOCS}


def test_an_editors_own_config_is_refused(project):
    project.write(".cursor/mcp.json", UNTYPED)
    result = project.run("fix", "--write", ".cursor/mcp.json")
    assert (result.code, project.read(".cursor/mcp.json")) == (2, UNTYPED)
    assert "migrate convert .cursor/mcp.json" in result.said


def test_a_removed_comment_is_reported_and_survives_in_the_backup(project):
    original = '{\n  // ask the docs team\n  "mcpServers": {}\n}\n'
    project.write(".mcp.json", original)
    result = project.run("fix", "--write")
    assert "[comment]" in result.said
    assert project.text(".mcp.json") == '{\n  "mcpServers": {}\n}\n'
    (backup,) = project.home.glob(".local/state/migrate/journal/*/run.json")
    assert "// ask the docs team" in backup.read_text()
    assert os.name == "nt" or backup.stat().st_mode & 0o777 == 0o600
    assert str(backup) in result.err


def test_a_preview_points_at_the_lines_on_disk(project):
    project.write(".mcp.json", '// one\n// two\n{"mcpServers": {"a": {}}}')
    assert ".mcp.json:3:17: error [invalid-entry]" in project.run("fix").err
    assert ".mcp.json:1:17: error [invalid-entry]" in project.run("fix", "--write").err


@pytest.mark.parametrize("kind", ["fifo", "device", "directory", "dangling", "large"])
def test_files_that_claude_code_cannot_open(project, kind):
    path = project.path(".mcp.json")
    {
        "fifo": lambda: os.mkfifo(path),
        "device": lambda: path.symlink_to("/dev/zero"),
        "directory": path.mkdir,
        "dangling": lambda: path.symlink_to("gone"),
        "large": lambda: path.write_text('{"mcpServers": {}}'.ljust(2_097_153)),
    }[kind]()
    assert project.rules() == ["file-too-large" if kind == "large" else "unreadable-file"]
    assert project.run("fix", "--write").code == 1


def test_a_file_at_the_limit_loads(project):
    project.write(".mcp.json", '{"mcpServers": {}}'.ljust(2_097_152))
    assert project.rules() == []


def test_misplaced_servers_move_and_are_repaired(project):
    project.write(".mcp.json", {"servers": {"a": {"command": "a"}}})
    project.write(".claude/.mcp.json", UNTYPED)
    project.write(
        ".claude/settings.json", '{\n  "model":"x",\n  "mcpServers": {"off": {"command": "b", "disabled": true}}\n}\n'
    )
    result = project.run("fix", "--write")
    assert project.read(".mcp.json") == {"mcpServers": {"a": {"command": "a"}, "docs": DOCS, "off": {"command": "b"}}}
    assert project.text(".claude/settings.json") == '{\n  "model":"x",\n  "disabledMcpjsonServers": ["off"]\n}\n'
    assert not project.path(".claude/.mcp.json").exists()
    assert (
        "docs: Claude Code never loads servers from .claude/.mcp.json. Move it to .mcp.json, where it becomes live"
        in result.said
    )
    assert (result.code, project.rules()) == (0, [])


def test_naming_only_the_settings_file_still_repairs_the_destination(project):
    project.write(".mcp.json", {"servers": {"a": {"command": "a"}}})
    project.write(".claude/settings.json", UNTYPED)
    project.run("fix", "--write", ".claude/settings.json")
    assert project.read(".mcp.json") == {"mcpServers": {"a": {"command": "a"}, "docs": DOCS}}


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        (".claude/settings.local.json", DOCS),
        (".claude/mcp.json", DOCS),
        (".claude/settings.json", {"command": "a", "env": {"API_KEY": TOKEN}}),
    ],
)
def test_private_servers_never_move_into_a_shared_file(project, name, entry):
    project.write(name, {"mcpServers": {"mine": entry}})
    project.write(".gitignore", ".claude/mcp.json\n")
    project.track()
    before = project.snapshot()
    result = project.run("fix", "--write", "--unsafe")
    assert (result.code, project.snapshot()) == (1, before)
    assert f"migrate convert {name} --scope local --write" in result.said
    assert project.run("convert", name, "--scope", "local", "--write").code == 0
    assert project.read("~/.claude.json")["projects"][project.root.as_posix()]["mcpServers"] == {"mine": entry}


def test_a_misplaced_server_never_overwrites_one(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "one"}, "docs": DOCS}})
    project.write(".claude/mcp.json", {"mcpServers": {"a": {"command": "two"}, "docs": DOCS}})
    assert project.run("fix", "--write").code == 1
    assert project.servers()["a"] == {"command": "one"}
    assert project.servers(".claude/mcp.json") == {"a": {"command": "two"}}


def test_servers_in_user_settings_never_go_to_a_file_in_home(project):
    project.write("~/.claude/settings.json", UNTYPED)
    result = project.run("fix", "--write", project.path("~/.claude/settings.json"))
    assert "--scope user" in result.said
    assert not project.path("~/.mcp.json").exists()


def test_a_rename_carries_its_references(project):
    project.write(".mcp.json", {"mcpServers": {"workspace": DOCS}})
    hook = {"matcher": "Bash|mcp__workspace__.*", "hooks": []}
    permissions = {
        "allow": ["mcp__workspace__read", "mcp__workspace2__read"],
        "ask": ["mcp__workspace"],
        "deny": ["mcp__workspace__drop", "mcp__*space__wipe", "mcp__work*"],
    }
    project.write(".claude/settings.json", {"permissions": permissions, "hooks": {"PreToolUse": [hook]}})
    project.write(
        ".claude/settings.local.json", {"enabledMcpjsonServers": ["workspace"], "disabledMcpjsonServers": ["workspace"]}
    )
    project.run("fix", "--write")
    shared = project.read(".claude/settings.json")
    assert shared["permissions"] == {
        "allow": ["mcp__workspace-mcp__read", "mcp__workspace2__read"],
        "ask": ["mcp__workspace", "mcp__workspace-mcp"],
        "deny": [*permissions["deny"], "mcp__workspace-mcp__drop", "mcp__workspace-mcp__wipe"],
    }
    assert shared["hooks"]["PreToolUse"][0]["matcher"] == "Bash|mcp__workspace__.*|mcp__workspace-mcp__.*"
    assert project.read(".claude/settings.local.json") == {
        "enabledMcpjsonServers": ["workspace-mcp"],
        "disabledMcpjsonServers": ["workspace", "workspace-mcp"],
    }


def test_a_clash_copies_deny_rules_and_only_reports_allow_rules(project):
    project.write(".mcp.json", {"mcpServers": {"a.b": DOCS, "a_b": {"command": "x"}}})
    project.write(".claude/settings.json", {"permissions": {"allow": ["mcp__a_b__read"], "deny": ["mcp__a_b__drop"]}})
    result = project.run("fix", "--write")
    assert list(project.servers()) == ["a_b-2", "a_b"]
    assert project.read(".claude/settings.json")["permissions"] == {
        "allow": ["mcp__a_b__read"],
        "deny": ["mcp__a_b__drop", "mcp__a_b-2__drop"],
    }
    assert "`mcp__a_b__read` in .claude/settings.json fitted two servers" in result.said


def test_a_deny_rule_follows_a_name_of_only_underscores(project):
    project.write(".mcp.json", {"mcpServers": {"\u691c\u7d22\u5668": {"command": "finder"}}})
    project.write(".claude/settings.json", {"permissions": {"deny": ["mcp_______drop", "mcp_____"]}})
    project.run("fix", "--write")
    assert project.read(".claude/settings.json")["permissions"]["deny"][2:] == ["mcp__finder__drop", "mcp__finder"]


def test_a_rename_that_keeps_tool_names_leaves_rules_alone(project):
    project.write(".mcp.json", {"mcpServers": {"My Docs": DOCS}})
    settings = '{"permissions":{"deny":["mcp__My_Docs__drop"],"allow":["mcp__My_Docs"]}}'
    project.write(".claude/settings.json", settings)
    project.run("fix", "--write")
    assert (list(project.servers()), project.text(".claude/settings.json")) == (["My_Docs"], settings)


def test_mending_a_settings_file_is_unsafe(project):
    project.write(".claude/settings.json", '{"disabledMcpjsonServers": ["a"],}')
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("trailing-comma", "unsafe")]
    project.write(".claude/settings.json", '{"model": "x",}')
    assert project.findings() == []


def test_plugins_have_their_own_rules(project):
    entry = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/s.js"]}
    project.write("a/.claude-plugin/plugin.json", {"name": "a", "mcpServers": ["./more.json"]})
    project.write("a/.mcp.json", {"workspace": entry})
    project.write("a/more.json", {"mcpServers": {"s": entry, "docs": {"url": DOCS["url"]}}})
    project.write("b/.claude-plugin/plugin.json", {"name": "b"} | UNTYPED)
    project.write(".claude-plugin/marketplace.json", {"plugins": [{"name": "c", "source": "./c"}]})
    project.write("c/.mcp.json", {"s": entry})
    assert sorted(paths(project)) == ["a/more.json", "b/.claude-plugin/plugin.json"]
    assert project.run("fix", "--write").code == 0
    assert project.read("b/.claude-plugin/plugin.json") == {"name": "b", "mcpServers": {"docs": DOCS}}


def test_the_state_file(project):
    def state(kind, script, user_args):
        local = {"s": {"command": "node", "args": [script], "env": {"API_KEY": TOKEN}}}
        return {
            "tips": [1.50, "\u00e9"],
            "mcpServers": {"docs": {"type": kind, "url": DOCS["url"]}, "files": {"command": "f", "args": user_args}},
            "projects": {"/gone": {"history": []}, project.root.as_posix(): {"mcpServers": local}},
        }

    path = project.write("~/.claude.json", state("streamableHttp", "./s.js", ["."]))
    assert project.rules(path) == ["unknown-type", "relative-path"]
    assert TOKEN not in project.run("fix", path).said
    assert project.run("fix", path, "--write").code == 0
    assert path.read_text() == json.dumps(state("http", str(project.path("s.js")), ["."]), indent=2) + "\n"


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (b'{"mcpServers": {},}', "trailing-comma"),
        (b'{"tips": [1,]}', "trailing-comma"),
        (b'{"tips": [/* one */ 1]}', "comment"),
        (b'{"a": 1 "b": 2}', "syntax-error"),
        ("{}".encode("utf-16"), "encoding"),
    ],
)
def test_a_state_file_that_stops_claude_code_is_reported_and_never_mended(project, content, rule):
    path = project.write("~/.claude.json", content)
    assert f"[{rule}]" in project.run("check", path).out
    for command in (("check", path), ("fix", path, "--write", "--unsafe"), ("doctor",)):
        result = project.run(*command)
        assert result.code == 1
        assert "Claude Code does not start" in result.said
    assert path.read_bytes() == content


def test_convert_names_the_fault_of_the_state_file_that_it_writes_to(project):
    project.write("~/.claude.json", '{"mcpServers": {},}')
    project.write("~/.cursor/mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    result = project.run("convert", "--scope", "user", "--write")
    assert (result.code, "Claude Code does not start" in result.said) == (1, True)


def test_a_disabled_local_server_is_switched_off_in_the_state_file(project):
    entry = {"command": "a", "disabled": True}
    path = project.write(
        "~/.claude.json", {"mcpServers": {"u": entry}, "projects": {"/p": {"mcpServers": {"a": entry}}}}
    )
    assert project.run("fix", path, "--write").code == 1
    assert project.read("~/.claude.json") == {
        "mcpServers": {"u": entry},
        "projects": {"/p": {"mcpServers": {"a": {"command": "a"}}, "disabledMcpServers": ["a"]}},
    }


def test_standard_input(project):
    text = json.dumps(UNTYPED)
    assert project.run("check", "-", stdin=text).out.startswith("<stdin>:1:26: error [missing-type]")
    assert '"type": "http"' in project.run("fix", "-", stdin=text).out
    assert (project.run("fix", "-", "--write", stdin=text).code, project.snapshot()) == (2, {})


def test_backups_are_never_repaired(project):
    project.write("~/app/.mcp.json", {"servers": {"a": {"command": "a"}}})
    assert "Wrote" in project.run("fix", "--write", cwd="~/").err
    assert "Nothing to fix" in project.run("fix", "--write", cwd="~/").err


@pytest.mark.parametrize(("value", "said"), [("NaN", "no NaN"), ("True", "true, false and null"), ("'a'", "double")])
def test_a_syntax_error_names_its_cause(project, value, said):
    project.write(".mcp.json", f'{{"mcpServers": {{"a": {{"command": "a",\n"alwaysLoad": {value}}}}}}}')
    (finding,) = project.findings()
    assert (finding["line"], said in finding["message"]) == (2, True)


def test_a_folder_that_is_named_like_a_program_is_searched(project):
    project.write("next.js/.mcp.json", UNTYPED)
    assert project.rules("next.js") == ["missing-type"]


def test_a_launcher_that_a_fix_brings_is_not_reported_as_missing(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "node", "args": ["a.js"], "cwd": "tools"}}})
    result = project.run("fix", "--launcher", "file")
    assert ".mcp-launcher.cjs" in result.out
    assert "[launcher-file]" not in result.said


@pytest.mark.parametrize(
    "text",
    [
        '{\n  // why\n  "compilerOptions": {"strict": true},\n}\n',
        '{"name": "a", "repository": {"url": "https://a.test"}}',
    ],
)
def test_a_named_file_that_shows_no_server_gets_no_safe_fix(project, text):
    project.write("other.json", text)
    assert project.run("fix", "other.json", "--write").code == 1
    assert project.text("other.json") == text


def test_a_named_file_of_servers_is_fixed(project):
    project.write("other.json", '{\n  // mine\n  "notes": {"command": "notes"}\n}\n')
    assert project.run("fix", "other.json", "--write").code == 0
    assert project.servers("other.json") == {"notes": {"command": "notes"}}


@pytest.mark.parametrize(
    ("hidden", "rules"),
    [('{"deny": ["mcp__db__drop"]}', ["duplicate-key"]), ('{"deny": ["Bash(rm)"]}', [])],
)
def test_a_second_permissions_key_that_hides_a_servers_rule_is_reported(project, hidden, rules):
    text = f'{{"permissions": {hidden}, "permissions": {{"allow": ["mcp__db__query"]}}}}'
    project.write(".claude/settings.json", text)
    assert project.rules() == rules
    project.run("fix", "--unsafe", "--write")
    assert project.text(".claude/settings.json") == text
