"""A finding names and points at what the user wrote, whatever earlier fixes would do to the command."""

from tests.support.entry_tables import cases, put, run

ODD = "/path/to/a"


@cases(
    {
        "behind a wrapper": (run("demo", "-v", ODD, cwd="."), "args[1]"),
        "after an added flag": (run("docker", "run", "demo", ODD), "args[2]"),
        "after a split command": (run("npx -y demo", ODD), "args[0]"),
        "inside a split command": (run(f"demo {ODD}"), "command"),
    }
)
def test_the_written_place(project, case):
    put(project, case[0])
    [finding] = [each for each in project.findings() if each["rule"] == "placeholder"]
    assert f"`{case[1]}`" in finding["message"]
    assert ODD in project.text(".mcp.json").splitlines()[finding["line"] - 1]


def test_what_a_fix_would_write_draws_no_second_finding(project):
    put(project, run("node", "${workspaceFolder}/s.js"))
    project.track()
    assert project.rules() == ["workspace-variable"]
