"""Our plugin in the real Claude Code: it installs, and what its hooks say reaches the model and the user."""

import json
import shutil
from pathlib import Path

import pytest

from conformance.stub_api import calls
from migrate import __version__
from tests.support.project import REPOSITORY, SCRIPTS

TOKEN = "ghp_" + "Zq7" * 12
AT_START = "migrate found faults"
AFTER_EDIT = "migrate checked"


@pytest.fixture
def market(world):
    """What Claude Code needs of our repository, in a folder with a space in its name."""
    folder = world.base / "our market"
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / name, folder / name)
    return folder


def install(world, source, with_program=True):
    for args in (("marketplace", "add", str(source)), ("install", "migrate@migrate")):
        outcome = world.claude("plugin", *args)
        assert outcome.process.returncode == 0, outcome.text
    if with_program:
        (world.bin / "claude-mcp-migrate").symlink_to(Path(SCRIPTS, "claude-mcp-migrate"))
    world.git_init()
    world.approve()
    # Claude Code asks before every edit of a .mcp.json. This hook stands for the user's yes.
    yes = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    hook = {"type": "command", "command": f"echo '{json.dumps(yes)}'"}
    world.merge(world.user_settings, {"hooks": {"PermissionRequest": [{"matcher": "Edit|Write", "hooks": [hook]}]}})


def turn(world, *tools, env=None):
    """Returns the last request's messages as text, and what the hooks had Claude Code show to the user."""
    api = {"ANTHROPIC_BASE_URL": world.api.url(), "ANTHROPIC_API_KEY": "placeholder"}
    options = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
    outcome = world.claude("-p", calls(*tools), *options, env=api | (env or {}))
    assert outcome.process.returncode == 0, outcome.text
    events = [json.loads(line) for line in outcome.process.stdout.splitlines()]
    responses = [event for event in events if event.get("subtype") == "hook_response"]
    assert responses and all(event["outcome"] == "success" for event in responses), responses
    transcript = max(world.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)
    attachments = [json.loads(line).get("attachment", {}) for line in transcript.read_text().splitlines()]
    shown = [one["content"] for one in attachments if one.get("type") == "hook_system_message"]
    return json.dumps(world.api.requests[-1].body["messages"]), shown


def write(world, name, servers):
    return "Write", {"file_path": str(world.root / name), "content": json.dumps({"mcpServers": servers})}


@pytest.mark.parametrize("folder", [".", "plugin"])
def test_it_is_valid(world, market, folder):
    outcome = world.claude("plugin", "validate", "--strict", str(market / folder))
    assert outcome.process.returncode == 0, outcome.text


def test_an_install_from_a_git_url_copies_only_the_plugin(world, market):
    world.write(market / "README.md", "Not a part of the plugin.")
    for args in (("init",), ("add", "."), ("-c", "user.name=a", "-c", "user.email=a@example.test", "commit", "-m.")):
        world.run("git", *args, cwd=market).process.check_returncode()
    url = world.remote.url("/migrate.git")
    world.run("git", "config", "--global", f"url.{market.as_uri()}.insteadOf", url)
    install(world, url)
    assert url in world.claude("plugin", "marketplace", "list").text
    copy = world.home / ".claude/plugins/cache/migrate/migrate" / __version__
    assert (copy / "hooks/run.sh").exists() and not (copy / "README.md").exists()
    world.servers({"docs": {"url": world.remote.url("/mcp")}})
    assert AT_START in turn(world)[0]


def test_session_start_names_a_skipped_server_and_a_missing_value(world, market):
    install(world, market)
    needy = world.stdio(env={"KEY": "${NEEDED_TOKEN}"})
    world.servers({"docs": {"url": world.remote.url("/mcp"), "headers": {"Authorization": TOKEN}}, "needy": needy})
    sent, (shown,) = turn(world)
    for text in (sent, shown):
        assert "docs: Claude Code skips" in text and "needy: NEEDED_TOKEN is not set" in text and TOKEN not in text
    assert sent.count(AT_START) == 1  # The user's copy, which is not quoted, does not reach the model.

    # A hook sees the exported credentials, which Claude Code hides from a headers helper.
    exported = dict.fromkeys(("NEEDED_TOKEN", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY"), TOKEN)
    world.servers({"needy": world.stdio(env={name: f"${{{name}}}" for name in exported})})
    sent, shown = turn(world, env=exported)
    assert AT_START not in sent and not shown
    assert "migrate:mcp-servers" in sent


def test_an_edit_of_a_config_brings_the_findings(world, market):
    install(world, market)
    broken = {"docs": {"url": "https://docs.example.test/mcp"}}
    sent, _ = turn(world, write(world, "notes.json", broken), write(world, "a/.mcp.json", {"a": world.http()}))
    assert world.read("notes.json") and world.read("a/.mcp.json")
    assert AFTER_EDIT not in sent

    edit = {"file_path": str(world.root / ".mcp.json"), "old_string": '"url"', "new_string": '"type": "wss", "url"'}
    sent, _ = turn(world, write(world, ".mcp.json", broken), ("Edit", edit))
    assert sent.count(AFTER_EDIT) == 2
    assert "[missing-type]" in sent and "[unknown-type]" in sent


def test_without_the_program_it_says_once_how_to_install_and_blocks_nothing(world, market):
    install(world, market, with_program=False)
    sent, (shown,) = turn(world, write(world, ".mcp.json", {"docs": {"url": "https://docs.example.test/mcp"}}))
    assert "pipx install git+URL" in shown
    assert world.read(".mcp.json") and "claude-mcp-migrate" not in sent
