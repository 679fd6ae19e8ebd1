"""`doctor` looks for an env file where the launcher does."""

import sys

from tests.support.entry_tables import put, run


def test_the_main_checkouts_env_file_is_not_missing_in_a_worktree(project, tmp_path):
    put(project, run(sys.executable, envFile=".env"))
    project.run("fix", "--write", "--paths", "portable")
    main = tmp_path / "main"
    (main / ".git/worktrees/other").mkdir(parents=True)
    project.write(".git", f"gitdir: {main.as_posix()}/.git/worktrees/other\n")
    assert "The env file" in project.run("doctor").said
    (main / ".env").write_text("A=1")
    assert "The env file" not in project.run("doctor").said
