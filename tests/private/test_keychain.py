"""Values in a real Secret Service, which runs on a D-Bus of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing

import pytest

from tests.setup.team import ROTATED, TOKEN, ask_helper, everything, helped, holders, program, servers, started

pytestmark = pytest.mark.skipif(
    not (shutil.which("dbus-daemon") and shutil.which("gnome-keyring-daemon")), reason="needs dbus and gnome-keyring"
)

HEADER = "ghp_" + "Hd2" * 12
# It names no service folder, so the bus starts no program by itself.
BUS = """<busconfig><type>session</type><listen>unix:path={}/bus</listen>
<policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Keychain:
    def __init__(self, daemon):
        self.daemon = daemon

    def with_collection(self, action):
        import secretstorage

        with closing(secretstorage.dbus_init()) as connection:
            return action(secretstorage.Collection(connection))

    def values(self):
        return self.with_collection(lambda one: [item.get_secret().decode() for item in one.get_all_items()])


@pytest.fixture
def keychain(project, installed, monkeypatch):
    from secretstorage.exceptions import SecretStorageException

    # The path of a socket has to be short.
    with tempfile.TemporaryDirectory() as folder:
        config = project.write("~/bus.conf", BUS.format(folder))
        bus = subprocess.Popen(["dbus-daemon", f"--config-file={config}", "--print-address"], stdout=subprocess.PIPE)
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().decode().strip())
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        daemon = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        daemon.stdin.write(b"scratch password")
        daemon.stdin.close()
        try:
            for _ in range(600):
                try:
                    Keychain(daemon).values()
                    break
                except SecretStorageException:
                    time.sleep(0.05)
            yield Keychain(daemon)
        finally:
            for process in (daemon, bus):
                process.kill()
                process.wait()


def set_up_in_keychain(project):
    """`keyring` chooses its backend once in a process, so each command here is a process of its own."""
    tracker = {"url": "https://tracker.test/mcp", "headers": {"Authorization": f"Bearer {HEADER}"}}
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN), tracker=tracker))
    result = project.spawn("setup", "--yes")
    project.path(".cursor/mcp.json").unlink()
    return result


def test_values_are_kept_in_the_keychain_and_in_no_file(project, keychain):
    assert "go into the system's keychain" in set_up_in_keychain(project).said
    assert (sorted(keychain.values()), holders(project, TOKEN)) == ([HEADER, TOKEN], set())
    assert (started(project), helped(project)) == (TOKEN, {"Authorization": f"Bearer {HEADER}"})
    assert "in the keychain" in project.spawn("secret", "set", "MCP_GH_API_KEY", input=ROTATED).said
    assert started(project) == ROTATED
    project.spawn("secret", "remove", "MCP_GH_API_KEY")
    assert keychain.values() == [HEADER]

    keychain.with_collection(lambda one: [item.delete() for item in one.get_all_items()])
    assert "no longer in the keychain" in ask_helper(project).said


def test_a_locked_keychain_is_an_error_and_no_reason_to_use_a_file(project, keychain):
    set_up_in_keychain(project)
    keychain.with_collection(lambda one: one.lock())
    before = everything(project)
    for result in (project.spawn("run", "gh"), project.spawn("secret", "set", "OTHER", input=ROTATED)):
        assert (result.code, result.out, "keychain is locked" in result.said) == (2, "", True)
    assert everything(project) == before
    assert "MCP_GH_API_KEY" in project.spawn("secret", "list").out


def test_a_keychain_that_hangs_is_given_up_on(project, keychain):
    set_up_in_keychain(project)
    keychain.daemon.send_signal(signal.SIGSTOP)
    result = project.spawn("run", "gh", env=os.environ | {"MCP_TIMEOUT": "2000"})
    assert (result.code, "did not answer in time" in result.said) == (2, True)


def test_remove_clears_the_keychain_of_a_value_that_a_file_has_replaced(project, keychain):
    set_up_in_keychain(project)
    with_no_keychain = os.environ | {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    project.spawn("secret", "set", "MCP_GH_API_KEY", input=ROTATED, env=with_no_keychain)
    project.spawn("secret", "remove", "MCP_GH_API_KEY")
    assert (keychain.values(), holders(project, ROTATED)) == ([HEADER], set())
