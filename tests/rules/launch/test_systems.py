"""Windows entries that are converted on Linux, on macOS or under WSL."""

import os

import pytest

from tests.support.entry_tables import cases, converted, put, run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these entries are foreign only on a POSIX system")

UNDER_WSL = {
    "cmd": (run("cmd", "/c", "C:\\tools\\demo.bat"), run("cmd.exe", "/c", "C:\\tools\\demo.bat")),
    "batch file": (run("C:\\tools\\demo.bat", "-v"), run("cmd.exe", "/c", "C:\\tools\\demo.bat", "-v")),
    "program": (
        run("D:\\My Tools\\demo.exe", "C:\\data", env={"A": "1", "B": "2"}),
        run("/mnt/d/My Tools/demo.exe", "C:\\data", env={"A": "1", "B": "2", "WSLENV": "A:B"}),
    ),
    "script": (run("node", "C:\\tools\\demo.js"), run("node", "/mnt/c/tools/demo.js")),
}


def plain(entry):
    return {key: value for key, value in entry.items() if key != "type"}


@cases(UNDER_WSL)
def test_it_is_written_and_said_not_to_start(project, case):
    entry, result = converted(project, case[0])
    assert (plain(entry), result.code) == (case[0], 0)
    assert "cannot start here" in result.said
    assert "WSL" not in result.said
    assert converted(project, case[0], "--scope", "user")[1].code == 1


@cases(UNDER_WSL)
def test_under_wsl_the_working_form_is_offered(project, case, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    entry, result = converted(project, case[0])
    assert plain(entry) == case[0]
    assert "Under WSL use" in result.said
    assert plain(converted(project, case[0], "--unsafe")[0]) == case[1]


def test_under_wsl_a_windows_directory_is_carried_over(project, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    entry, _ = converted(project, run("C:\\tools\\demo.exe", cwd="C:\\work"), "--unsafe")
    assert (entry["command"], entry["args"][-2:]) == ("sh", ["/mnt/c/work", "/mnt/c/tools/demo.exe"])


@cases(
    {
        "wine": run("wine", "demo.exe"),
        "a remote path": run("ssh", "host", "C:\\tools\\demo.exe"),
        "a mounted program": run("/mnt/c/tools/demo.exe", "C:\\data"),
    }
)
def test_what_can_start_is_not_reported(project, case):
    assert "windows-entry" not in converted(project, case)[1].said


def test_check_does_not_judge_a_file_by_this_system(project):
    put(project, UNDER_WSL["cmd"][0])
    assert project.findings() == []


def test_backslashes_after_the_root_become_slashes(project):
    entry, _ = converted(project, run("node", "${workspaceFolder}\\tools\\s.js"))
    assert entry["args"] == [f"{project.root}/tools/s.js"]
