"""The commands, examples, links and picture in the docs are true."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest

from migrate.clients.registry import CLIENTS
from tests.support.project import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
OTHER_PAGES = [REPOSITORY / name for name in ("CHANGELOG.md", "conformance/README.md", "benchmarks/README.md")]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=f"{page.stem}-{n}")
        for page in PAGES
        for n, block in enumerate(blocks(page, "console"), 1)
    ],
)
def test_console_block(project, monkeypatch, block):
    project.copy(REPOSITORY / "examples" / "team")
    project.track()
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    for step in re.split(r"(?m)^\$ ", block)[1:]:
        command, *expected = step.splitlines()
        done = subprocess.run(
            command, shell=True, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode in (0, 1) and "Traceback" not in done.stdout, done.stdout
        said = done.stdout.replace(str(project.root), "/home/you/team").replace(str(project.home), "/home/you")
        lines = iter(said.splitlines())
        for line in (line for line in expected if line != "..."):
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, each) for each in lines), f"{line!r} is not in:\n{said}"


def test_the_readmes_before_and_after(project):
    before, after = (json.loads(f"{{{block}}}") for block in blocks(PAGES[0], "json"))
    project.write("cursor.json", (REPOSITORY / "examples" / "cursor.json").read_bytes())
    assert project.servers("cursor.json") == before
    project.run("convert", "cursor.json", "--write")
    assert project.servers() == json.loads(json.dumps(after).replace("/home/you/app", project.root.as_posix()))


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_every_client_has_a_row():
    rows = re.findall(r"(?m)^\| `(\w[\w-]*)` \|", (REPOSITORY / "docs" / "clients.md").read_text("utf-8"))
    assert set(rows) == set(CLIENTS) - {"claude-code", "generic"}


@pytest.mark.parametrize("command", ["setup", "convert", "check", "fix", "sync", "doctor", "timeouts", "undo"])
def test_the_manual_names_every_flag(project, command):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    flags = set(re.findall(r"--[a-z][a-z-]*", project.run(command, "--help").out))
    assert flags - set(re.findall(r"--[a-z][a-z-]*", manual)) <= {"--help"}


def test_the_picture_is_current():
    pytest.importorskip("termios", reason="needs a POSIX pseudo-terminal")
    drawing = runpy.run_path(REPOSITORY / "scripts" / "draw_run.py")
    assert drawing["TARGET"].read_text("utf-8") == drawing["picture"](), "run scripts/draw_run.py"
