"""Whatever goes wrong during a write, every file stays whole and every server is somewhere."""

import errno
import itertools
import json
import os
import subprocess
import sys
import threading
import time

import pytest

from tests.support.project import posix_only

UNTYPED = {"mcpServers": {"docs": {"url": "https://docs.example.com/mcp"}}}
# Kills the process at its Nth request to the operating system, counted from the start of the write.
KILLER = """
import os, sys
from migrate.cli.main import main
from migrate.changes import commit
left, our_turn = [int(sys.argv.pop(1))], commit.our_turn
def count(event, args):
    if event == "open" or event.startswith("os.") and event != "os.kill":
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), 9)
commit.our_turn = lambda *args: (sys.addaudithook(count), our_turn(*args))[1]
for attempt in range(1, 500):
    if not (child := os.fork()):
        left[0] = attempt
        os.chdir(f"copy{attempt}")
        os.environ["XDG_STATE_HOME"] = f"{os.environ['HOME']}/{attempt}"
        main()
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        sys.exit(print(attempt))
"""


@pytest.fixture
def three_files(project):
    """A fix that writes a restriction, a destination and a removal."""

    def put(folder="."):
        project.write(f"{folder}/.claude/settings.json", {"model": "x"})
        project.write(f"{folder}/.mcp.json", {"mcpServers": {"off": {"command": "a", "disabled": True}}})
        project.write(f"{folder}/.claude/mcp.json", UNTYPED)

    return put


def failing(monkeypatch, name, at, error):
    real, calls = getattr(os, name), itertools.count(1)

    def replacement(*args, **options):
        if next(calls) == at:
            raise error
        return real(*args, **options)

    monkeypatch.setattr(os, name, replacement)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@posix_only
def test_a_kill_at_any_point(project, three_files, monkeypatch):
    for attempt in range(80):
        three_files(f"copy{attempt}")
    command = [sys.executable, "-c", KILLER, "0", "fix", "--write"]
    attempts = int(subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True).stdout)
    states = set()
    for attempt in range(1, attempts + 1):
        folder = project.path(f"copy{attempt}")
        settings, main, stray = (
            json.loads(path.read_text()) if path.exists() else {"mcpServers": {}}
            for path in (folder / ".claude/settings.json", folder / ".mcp.json", folder / ".claude/mcp.json")
        )
        state = "disabledMcpjsonServers" in settings, "docs" in main["mcpServers"], "docs" in stray["mcpServers"]
        assert state[0] or main["mcpServers"]["off"]["disabled"]
        assert state[1] or state[2]
        monkeypatch.setenv("XDG_STATE_HOME", str(project.home / str(attempt)))
        assert project.run("undo", "--write", cwd=folder).code == 0
        assert contents(folder) == contents(project.path("copy0"))
        assert "backup only" not in project.run("undo", "--list").out
        assert project.run("fix", "--write", cwd=folder).code == 0
        states.add(state)
    assert len(states) == 4


@pytest.mark.parametrize("at", range(1, 4))
def test_a_full_disk(project, three_files, monkeypatch, at):
    three_files()
    before = project.snapshot()
    failing(monkeypatch, "fsync", at, OSError(errno.ENOSPC, "No space left on device"))
    result = project.run("fix", "--write")
    assert (result.code, project.snapshot()) == (2, before)
    assert "No space left on device. Nothing was changed." in result.said
    assert "No run is on record" in project.run("undo", "--list").err


@posix_only
def test_a_write_that_the_system_cuts_short(project):
    import resource

    project.write(".mcp.json", UNTYPED | {"padding": "x" * 5000})
    before = project.snapshot()
    result = project.spawn(
        "fix",
        "--write",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (result.code, project.snapshot()) == (2, before)
    assert "File too large" in result.err


@pytest.mark.parametrize(("call", "at"), [("replace", 1), ("replace", 2), ("unlink", 1)])
@pytest.mark.parametrize(("error", "code"), [(OSError(errno.EIO, "Input/output error"), 2), (KeyboardInterrupt(), 130)])
def test_a_failure_in_a_later_file_rolls_back(project, three_files, monkeypatch, call, at, error, code):
    three_files()
    before = project.snapshot()
    failing(monkeypatch, call, at, error)
    result = project.run("fix", "--write")
    assert (result.code, project.snapshot()) == (code, before)


def test_a_rollback_removes_what_it_created(project, monkeypatch):
    project.write(".mcp.json", {"mcpServers": {"off": {"command": "a", "disabled": True}}})
    failing(monkeypatch, "replace", 2, OSError(errno.EIO, "Input/output error"))
    assert project.run("fix", "--write").code == 2
    assert os.listdir(project.root) == [".mcp.json"]


@posix_only
def test_a_read_only_directory(project, three_files):
    three_files()
    before = project.snapshot()
    project.root.chmod(0o555)
    # Root is bound by permissions only once it gives up this capability.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*bound, sys.executable, "-m", "migrate", "fix", "--write"], cwd=project.root, capture_output=True, text=True
    )
    project.root.chmod(0o755)
    if done.stderr.startswith("setpriv"):
        pytest.skip(done.stderr)
    assert (done.returncode, project.snapshot()) == (2, before)
    assert ".mcp.json cannot be written: Permission denied" in done.stderr


def test_a_read_only_file(project):
    project.write(".mcp.json", UNTYPED).chmod(0o444)
    assert (project.run("fix", "--write").code, project.read(".mcp.json")) == (2, UNTYPED)


def editing_during_the_write(monkeypatch, edit):
    real, edits = os.fsync, [edit]
    monkeypatch.setattr(os, "fsync", lambda descriptor: (edits and edits.pop()(), real(descriptor)))


def test_a_concurrent_edit_is_never_overwritten(project, three_files, monkeypatch):
    three_files()
    before = project.snapshot()
    editing_during_the_write(monkeypatch, lambda: project.write(".mcp.json", "theirs"))
    result = project.run("fix", "--write")
    assert (result.code, project.snapshot()) == (2, before | {".mcp.json": b"theirs"})
    assert "changed while this ran" in result.said


def test_the_state_file_is_read_again_when_claude_code_rewrites_it(project, monkeypatch):
    project.write("~/.claude.json", {"starts": 1})
    editing_during_the_write(monkeypatch, lambda: project.write("~/.claude.json", {"starts": 2}))
    assert project.run("convert", "-", "--scope", "user", "--write", stdin=json.dumps(UNTYPED)).code == 0
    assert project.read("~/.claude.json")["starts"] == 2
    assert list(project.servers("~/.claude.json")) == ["docs"]


@pytest.mark.parametrize("abandoned", [False, True])
def test_claude_codes_lock_is_honoured(project, abandoned):
    project.write("~/.claude.json", {"starts": 1})
    lock = project.path("~/.claude.json.lock")
    lock.mkdir()
    holder = threading.Timer(0.3, lambda: abandoned or (project.write("~/.claude.json", {"starts": 2}), lock.rmdir()))
    if abandoned:
        os.utime(lock, (time.time() - 60,) * 2)
    holder.start()
    assert project.run("convert", "-", "--scope", "user", "--write", stdin=json.dumps(UNTYPED)).code == 0
    holder.join()
    assert (project.read("~/.claude.json")["starts"], lock.exists()) == (1 if abandoned else 2, False)
    assert list(project.servers("~/.claude.json")) == ["docs"]


def test_mode_and_link_are_kept(project):
    project.write("config/real.json", UNTYPED).chmod(0o640)
    project.path(".mcp.json").symlink_to("config/real.json")
    assert project.run("fix", "--write").code == 0
    assert project.path(".mcp.json").is_symlink()
    assert project.path("config/real.json").stat().st_mode & 0o777 == 0o640
    assert project.servers()["docs"]["type"] == "http"


@pytest.mark.parametrize("command", [("fix",), ("convert", "c.json")])
def test_a_link_out_of_the_project_is_written_only_when_named(project, command):
    outside = project.write("~/outside.json", UNTYPED)
    project.write("c.json", {"mcpServers": {"a": {"command": "a"}}})
    project.path(".mcp.json").symlink_to(outside)
    assert (project.run(*command, "--write").code, project.read(outside)) == (2, UNTYPED)
    assert project.run(*command, "--write", *["-o"] * (command[0] == "convert"), ".mcp.json").code == 0
    assert project.read(outside) != UNTYPED


def test_a_linked_settings_folder_is_not_written_through(project):
    project.write("~/elsewhere/settings.json", {})
    project.path(".claude").symlink_to(project.path("~/elsewhere"))
    project.write(".mcp.json", {"mcpServers": {"off": {"command": "a", "disabled": True}}})
    assert (project.run("fix", "--write", ".mcp.json").code, project.read("~/elsewhere/settings.json")) == (2, {})


def test_a_dangling_link_is_not_written_through(project):
    project.write("c.json", UNTYPED)
    project.path(".mcp.json").symlink_to(project.path("~/new.json"))
    assert (project.run("convert", "c.json", "--write").code, project.path("~/new.json").exists()) == (2, False)
