"""Merging, scopes and output formats of `migrate convert`."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.project import REPOSITORY, posix_only

DOCS = {"type": "http", "url": "https://docs.example.com/mcp"}
TOKEN = "ghp_" + "Zq7" * 12


def servers(**entries):
    return {"mcpServers": entries}


def test_a_first_conversion_loads_no_code_for_records_or_settings(project):
    project.write(".cursor/mcp.json", servers(docs=DOCS, notes={"command": "notes"}))
    result = project.spawn("convert", "--write", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in result.err.splitlines()}
    assert (result.code, "migrate.convert.plan" in loaded) == (0, True)
    assert not loaded & {"migrate.convert.agreements", "migrate.convert.copies", "migrate.lint.settings"}


def test_the_example_converts(project):
    shutil.copy(REPOSITORY / "examples" / "cursor.json", project.root)
    source = project.text("cursor.json")
    assert project.run("convert", "cursor.json").code == 0
    assert not project.path(".mcp.json").exists()
    assert project.run("convert", "cursor.json", "--write").code == 0
    assert project.servers() == {
        "docs": DOCS | {"headers": {"Authorization": "Bearer ${MCP_DOCS_NPM_TOKEN}"}},
        "team_notes": {"command": "node", "args": [f"{project.root}/tools/notes.js"]},
    }
    assert project.text("cursor.json") == source
    assert project.rules() == []


@pytest.mark.parametrize(
    "target",
    [
        None,
        b"",
        b"{}",
        b'{"mcpServers":{"a":{"command":"a"}}}',
        b'\xef\xbb\xbf{\r\n\t"mcpServers": {\r\n\t\t"a": {"command": "caf\xc3\xa9"}\r\n\t}\r\n}\r\n',
    ],
)
def test_the_diff_applies_with_git_and_equals_write(project, target):
    project.write(".cursor/mcp.json", servers(docs=DOCS, b={"command": "b", "disabledTools": ["x"]}))
    if target is not None:
        project.write(".mcp.json", target)
    project.track()
    subprocess.run(["git", "apply"], input=project.run("convert").out.encode(), cwd=project.root, check=True)
    patched = project.snapshot()
    project.git("checkout", "-q", ".")
    project.git("clean", "-qfd")
    project.run("convert", "--write")
    assert project.snapshot() == patched


def test_other_servers_and_keys_keep_their_bytes(project):
    before = '{ "$schema":"x",\n    "mcpServers" : {\n        "old":{"command":  "caf\\u00e9","args":[ 1 ]}\n    }\n}'
    project.write(".mcp.json", before)
    project.write("c.json", servers(b={"command": "b"}))
    result = project.run("convert", "c.json", "--write")
    added = ',\n        "b": {\n            "command": "b"\n        }'
    assert project.text(".mcp.json") == before.replace("[ 1 ]}", "[ 1 ]}" + added)
    assert result.code == 0
    assert "Claude Code skips old" in result.said


@pytest.mark.parametrize("first", ["absolute", "portable", "relative"])
@pytest.mark.parametrize("second", ["absolute", "portable", "relative"])
def test_a_second_run_changes_nothing_in_any_path_mode(project, first, second):
    entries = servers(
        a={"command": "node", "args": ["./s.js", "--data=${workspaceFolder}/d", "~/x"], "env": {"API_KEY": TOKEN}},
        b={"command": "python", "args": ["s.py"], "cwd": "sub", "envFile": ".env"},
        c={"command": "uv", "args": ["run", "s.py"], "cwd": "${workspaceFolder}/c"},
        d={"command": "npm", "args": ["run", "mcp"], "env": {"ROOT": "${workspaceFolder}"}},
        e={"command": "../tools/e", "cwd": "${workspaceFolder}"},
    )
    project.write(".cursor/mcp.json", entries)
    assert project.run("convert", "--write", "--paths", first).code == 0
    written = project.snapshot()
    again = project.run("convert", "--write", "--paths", second)
    assert (again.code, again.said.count("already there")) == (0, 5)
    assert project.snapshot() == written


@pytest.mark.parametrize(
    ("flags", "code", "command"),
    [((), 1, "old"), (("--on-conflict", "keep"), 0, "old"), (("--on-conflict", "replace"), 0, "new")],
)
def test_conflict_with_the_target(project, flags, code, command):
    project.write(".mcp.json", servers(a={"command": "old", "env": {"API_KEY": TOKEN}}))
    project.write("c.json", servers(a={"command": "new"}, docs=DOCS))
    result = project.run("convert", "c.json", "--write", *flags)
    assert (result.code, project.servers()["a"]["command"], project.servers()["docs"]) == (code, command, DOCS)
    assert TOKEN not in result.said
    if code:
        assert 'command .mcp.json "old" c.json "new" env.API_KEY .mcp.json "********" c.json not set' in result.said


def test_between_sources_the_first_wins(project):
    project.write("1.json", servers(a={"command": "one"}, docs={"url": DOCS["url"]}))
    project.write("2.json", {"servers": {"a": {"command": "two"}, "docs": DOCS | {"headers": {}}}})
    result = project.run("convert", "1.json", "2.json", "--write", "--on-conflict", "replace")
    assert project.servers() == {"a": {"command": "one"}, "docs": DOCS}
    assert result.code == 1
    assert "duplicate (same as in 1.json)" in result.said
    assert "[conflict]" in result.said


def test_one_bad_entry_does_not_stop_the_others(project):
    project.write("c.json", servers(bad={"command": "x", "args": [{"a": 1}]}, text="words", docs=DOCS))
    result = project.run("convert", "c.json", "--write")
    assert (result.code, project.servers()) == (1, {"docs": DOCS})
    assert (
        "c.json:6:9: error [invalid-entry] bad: Claude Code skips this server: `args[0]` must be a string" in result.err
    )
    assert "text: Claude Code skips this server: the entry must be an object" in result.err


def test_an_ignored_rule_never_lets_an_invalid_entry_through(project):
    project.write("c.json", servers(docs={"url": DOCS["url"]}))
    result = project.run("convert", "c.json", "--write", "--ignore", "missing-type")
    assert (result.code, project.path(".mcp.json").exists()) == (1, False)


def test_disabled_servers(project):
    project.write("c.json", servers(off={"command": "x", "disabled": True}, docs=DOCS))
    result = project.run("convert", "c.json", "--write")
    assert (result.code, list(project.servers())) == (0, ["docs"])
    assert "off c.json:3 disabled" in result.said
    printed = project.run("convert", "c.json", "--include-disabled", "--format", "json")
    assert (printed.code, list(printed.json["mcpServers"])) == (1, ["docs"])
    result = project.run("convert", "c.json", "--write", "--include-disabled")
    assert project.servers()["off"] == {"command": "x"}
    assert project.read(".claude/settings.json") == {"disabledMcpjsonServers": ["off"]}
    assert "not in a subdirectory" in result.said


def test_a_tool_blocked_in_any_source_stays_blocked(project):
    project.write("1.json", servers(a={"command": "a"}))
    project.write("2.json", servers(a={"command": "a", "disabledTools": ["drop"], "autoApprove": ["read"]}))
    project.write(".claude/settings.json", {"permissions": {"deny": ["Bash"]}})
    project.run("convert", "1.json", "2.json", "--write")
    assert project.read(".claude/settings.json") == {"permissions": {"deny": ["Bash", "mcp__a__drop"]}}


def test_a_server_stays_out_when_its_deny_rules_would_not_hold(project):
    project.write("c.json", servers(a={"command": "a", "disabledTools": ["drop"]}))
    project.write(".claude/settings.json", "// Claude Code ignores this file\n{}")
    before = project.snapshot()
    assert project.run("convert", "c.json", "--write").code == 1
    assert project.snapshot() == before


def test_server_filter(project):
    project.write("c.json", servers(docs=DOCS, other={"command": "x"}))
    assert project.run("convert", "c.json", "--server", "docs", "--format", "json").json == servers(docs=DOCS)
    mistyped = project.run("convert", "c.json", "--server", "dcos")
    assert mistyped.code == 2
    assert "Did you mean `docs`?" in mistyped.said


def test_a_snippet_from_standard_input(project):
    result = project.run("convert", "-", "--format", "json", stdin='"docs": {"url": "https://docs.example.com/mcp"},')
    assert (result.code, result.json) == (0, servers(docs=DOCS))


def test_secrets_by_scope(project):
    project.write("c.json", servers(a={"command": "a", "env": {"API_KEY": TOKEN}}))
    shared = project.run("convert", "c.json", "--format", "json")
    assert shared.json["mcpServers"]["a"]["env"] == {"API_KEY": "${MCP_A_API_KEY}"}
    assert TOKEN not in shared.said
    assert "line 6 of c.json" in shared.said
    for flags in (("--secrets", "keep"), ("--scope", "user")):
        assert TOKEN not in project.run("convert", "c.json", *flags).said
        printed = project.run("convert", "c.json", *flags, "--format", "add-json")
        assert TOKEN in printed.out
        assert TOKEN not in printed.err
        assert "holds a secret" in printed.err


def test_a_made_up_variable_never_reuses_another_servers(project):
    project.write(".mcp.json", servers(old={"command": "old", "args": ["${MCP_TOKEN}"]}))
    project.write(".vscode/mcp.json", {"servers": {"new": {"command": "new", "args": ["${input:token}"]}}})
    project.run("convert", "--write")
    assert project.servers()["new"]["args"] == ["${MCP_TOKEN_2}"]
    assert project.run("convert", "--check").code == 0


def test_private_scopes_edit_only_their_own_part(project):
    state = '{\n  "n": 1.50,\n  "projects": {\n    "/other": {"history": ["\\u00e9", {"a": 1e3}]}\n  },\n  "z": [ ]\n}'
    project.write("~/.claude.json", state).chmod(0o600)
    project.write("c.json", servers(docs=DOCS))
    for scope in ("user", "local"):
        assert project.run("convert", "c.json", "--scope", scope, "--write").code == 0
    expected = json.loads(state) | servers(docs=DOCS)
    expected["projects"][project.root.as_posix()] = servers(docs=DOCS)
    assert project.read("~/.claude.json") == expected
    assert all(piece in project.text("~/.claude.json") for piece in ("1.50", '["\\u00e9", {"a": 1e3}]', '"z": [ ]'))
    assert os.name == "nt" or project.path("~/.claude.json").stat().st_mode & 0o777 == 0o600
    assert not project.path(".mcp.json").exists()


def test_claude_config_dir_moves_the_state_file(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.home / "work"))
    project.write("c.json", servers(docs=DOCS))
    project.run("convert", "c.json", "--scope", "user", "--write")
    assert project.servers("~/work/.claude.json") == {"docs": DOCS}


def test_desktop_is_found_and_goes_to_user_scope(project):
    project.write("~/.config/Claude/claude_desktop_config.json", servers(a={"command": "a"}))
    assert project.run("convert", "--from", "desktop", "--write").code == 0
    assert project.servers("~/.claude.json") == {"a": {"command": "a"}}


def test_a_user_level_workspace_folder_is_never_frozen(project):
    project.write("~/.cursor/mcp.json", servers(a={"command": "a", "args": ["${workspaceFolder}"]}))
    assert project.run("convert", "--scope", "user", "--write").code == 0
    assert str(project.root) not in project.text("~/.claude.json")
    assert project.run("convert", "--scope", "user", "--check", cwd="~/").code == 0


def test_home_never_gets_a_project_file_by_default(project):
    project.write("~/loose.json", servers(docs=DOCS))
    project.run("convert", "loose.json", "--write", cwd="~/")
    assert not project.path("~/.mcp.json").exists()
    assert project.servers("~/.claude.json") == {"docs": DOCS}


def test_finding_nothing_says_where_it_looked(project):
    result = project.run("convert")
    assert result.code == 2
    assert ".cursor/mcp.json" in result.err


def test_the_root_comes_from_the_sources_place(project):
    project.write("app/.cursor/mcp.json", servers(a={"command": "./a"}))
    project.run("convert", "app/.cursor/mcp.json", "--write")
    assert project.servers("app/.mcp.json") == {"a": {"command": f"{project.root}/app/a"}}
    project.run("convert", "app/.cursor/mcp.json", "--root", ".", "-o", "out/mcp.json", "--write")
    assert project.servers("out/mcp.json") == {"a": {"command": f"{project.root}/a"}}


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ('{"mcpServers": {\n"a": }}', ".mcp.json:2:6: Expected a value"),
        ('{"mcpServers": []}', ".mcp.json:1:16: This has to be an object"),
        ('{"servers": {"a": {"command": "a"}}}', "migrate fix .mcp.json --write"),
    ],
)
def test_a_broken_target_is_refused(project, target, said):
    project.write(".mcp.json", target)
    project.write("c.json", servers(docs=DOCS))
    result = project.run("convert", "c.json", "--write")
    assert (result.code, project.text(".mcp.json")) == (2, target)
    assert said in result.said


def test_a_target_that_claude_code_cannot_load_is_reported(project):
    project.write(".mcp.json", '// ours\n{"mcpServers": {}}')
    project.write("c.json", servers(docs=DOCS))
    result = project.run("convert", "c.json", "--write")
    assert result.code == 1
    assert "[comment]" in result.said
    assert project.text(".mcp.json").startswith("// ours\n")


def test_a_source_is_never_changed_through_a_link(project):
    project.write(".cursor/mcp.json", servers(docs={"url": DOCS["url"]}))
    project.path(".mcp.json").symlink_to(".cursor/mcp.json")
    before = project.snapshot()
    assert project.run("convert", "--write").code == 2
    assert project.run("fix", "--write").code == 2
    assert project.snapshot() == before


def test_visual_studio_keeps_its_servers(project):
    project.write("app.sln", "")
    project.write(".mcp.json", {"servers": {"docs": {"url": DOCS["url"]}}})
    assert project.run("convert", "--write").code == 0
    assert project.read(".mcp.json") == {"servers": {"docs": {"url": DOCS["url"]}}} | servers(docs=DOCS)
    assert project.run("convert", "--check").code == 0


@pytest.mark.parametrize("paths", ["absolute", "portable", "relative"])
def test_check_passes_in_a_teammates_clone_until_something_changes(project, paths):
    entries = {
        "a": {"command": "node", "args": ["./tools/s.js", "--name=${workspaceFolderBasename}"], "env": {"KEY": TOKEN}},
        "b": {"command": "b", "cwd": "${workspaceFolder}", "disabledTools": ["x"]},
        "c": {"command": "c", "args": ["${workspaceFolderBasename}"]},
        "d": {"command": "d", "args": ["../shared/d.js"]},
    }
    project.write(".cursor/mcp.json", servers(**entries))
    assert project.run("convert", "--check").code == 1
    project.run("convert", "--write", "--paths", paths)
    shutil.copytree(project.root, project.path("~/src/clone"))
    assert project.run("convert", "--check", cwd="~/src/clone").code == 0
    entries["a"]["args"][0] = "./tools/t.js"
    project.write("~/src/clone/.cursor/mcp.json", servers(**entries))
    assert project.run("convert", "--check", cwd="~/src/clone").code == 1


@pytest.mark.parametrize(("old", "new"), [("./a/s.js", "./s.js"), ("./s.js", "./a/s.js")])
def test_check_sees_a_moved_script(project, old, new):
    project.write(".cursor/mcp.json", servers(a={"command": "node", "args": [old]}))
    project.run("convert", "--write")
    project.write(".cursor/mcp.json", servers(a={"command": "node", "args": [new]}))
    assert project.run("convert", "--check").code == 1


def test_check_accepts_what_the_user_added_for_claude_code(project):
    project.write(".cursor/mcp.json", servers(docs=DOCS, asks={"command": "a", "args": ["${command:pick}"]}))
    assert project.run("convert", "--write").code == 1
    assert project.run("convert", "--check").code == 1
    extra = {"timeout": 90000, "headers": {"Authorization": "Bearer ${PAT}"}}
    project.write(".mcp.json", servers(docs=DOCS | extra, asks={"command": "a", "args": ["b"]}, own={"command": "c"}))
    assert project.run("convert", "--check").code == 0


@posix_only
def test_add_json_reaches_claude_unchanged(project):
    entry = {"command": "a", "args": ['it\'s "${X}" $(touch ran) `b` !x \\ \u00e9\nnext']}
    project.write("c.json", {"mcpServers": {"-a": entry}})
    script = project.run("convert", "c.json", "--format", "add-json", "--scope", "local").out
    done = subprocess.run(
        ["sh", "-c", 'claude() { printf "%s\\0" "$@"; }\n' + script], cwd=project.root, capture_output=True, text=True
    )
    *words, text, _ = done.stdout.split("\0")
    assert (words, json.loads(text)) == (["mcp", "add-json", "--scope", "local", "--", "-a"], entry)
    assert not project.path("ran").exists()


def test_check_passes_where_no_other_client_is_used(project):
    assert project.run("convert", "--check").code == 0


def test_user_scope_does_not_take_the_projects_files_but_names_them(project):
    project.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    result = project.run("convert", "--scope", "user")
    assert (result.code, "this project's .cursor/mcp.json" in result.said) == (2, True)


@pytest.mark.parametrize("paths", ["portable", "relative"])
def test_full_paths_from_an_earlier_run_are_pointed_out(project, paths):
    project.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "node", "args": ["./a.js"]}}})
    project.run("convert", "--write")
    advice = "migrate fix .mcp.json --write --paths portable"
    assert advice in project.run("convert", "--write", "--paths", paths).said
    project.run(*advice.split()[1:])
    assert str(project.root) not in project.text(".mcp.json")
    assert advice not in project.run("convert", "--write", "--paths", paths).said


@pytest.mark.parametrize(
    ("folder", "names"), [("app", {"a", "b"}), ("app/.cursor", {"a"}), ("~/.cursor", {"mine"}), ("app/src", None)]
)
def test_a_folder_stands_for_the_configs_in_it(project, folder, names):
    project.write("app/.cursor/mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    project.write("app/.vscode/mcp.json", {"servers": {"b": {"command": "b"}}})
    project.write("~/.cursor/mcp.json", {"mcpServers": {"mine": {"command": "mine"}}})
    project.write("app/src/main.py", "")
    result = project.run("convert", project.path(folder), "--format", "json")
    assert set(result.json["mcpServers"]) == names if names else result.code == 2
