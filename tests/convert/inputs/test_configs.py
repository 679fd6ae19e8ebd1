"""Where a page may hold a config, and what only looks like one."""

import json
from textwrap import indent

import pytest

from tests.convert.inputs.test_text import CONFIG, NPX, URL, fence
from tests.support.entry_tables import cases, http, run

GIT = run("npx", "-y", "git-mcp")
MEMBER = f'"git": {json.dumps(GIT)}'
JSON = json.dumps({"mcpServers": {"git": GIT}})
YAML = "mcpServers:\n  git:\n    command: npx\n\n    args: [-y, git-mcp]\n"
TOML = '[mcp_servers.git]\ncommand = "npx"\nargs = ["-y", "git-mcp"]\n'
PLACES = {
    "a fragment": fence(MEMBER),
    "a here-document": fence(f"cat > .mcp.json <<'EOF'\n{JSON}\nEOF", "sh"),
    "one of TOML": fence(f"cat >> config.toml <<EOF\n{TOML}EOF", "sh"),
    "an echo": fence(f"echo '{JSON}' > .mcp.json", "sh"),
    "an indented block": f"    {JSON}",
    "indented YAML": indent(YAML, "    "),
    "inline code": f"Use `{JSON}` there.",
    "an inline fragment": f"Use `{MEMBER}` there.",
    "a quotation": indent(json.dumps({"servers": {"git": GIT}}, indent=2), "> "),
    "a chat without fences": f"json\nCopy code\n{JSON}\nRestart.",
    "a fence in a fence": f"````markdown\nAdd:\n{fence(JSON)}````",
}


def convert(project, text, name="README.md"):
    project.write("README.md" if name == "-" else name, text)
    return project.run("convert", name, "--write", stdin=text)


@cases(PLACES)
def test_a_config_is_found_alone_and_beside_another(project, case):
    assert "2 ways" in convert(project, f"{CONFIG}\nAnd this:\n\n{case}\n").said
    assert convert(project, f"Add this:\n\n{case}\n").code == 0
    assert project.servers() == {"git": GIT}


@pytest.mark.parametrize("name", ["README.md", "page.mdx", "-"])
@pytest.mark.parametrize("body", [CONFIG, "`claude mcp add notes -- npx -y notes-mcp`"])
def test_the_url_in_front_matter_is_no_server(project, name, body):
    assert convert(project, f"---\ntitle: Notes\nurl: {URL}\n---\n# Notes\n\n{body}", name).code == 0
    assert project.servers() == {"notes": NPX}


def test_servers_in_front_matter_are_one_way(project):
    agent = f"---\ndescription: Use: often\n{YAML}---\nHelp.\n"
    assert "2 ways" in convert(project, agent + CONFIG).said
    assert (convert(project, agent).code, project.servers()) == (0, {"git": GIT})


NO_SERVERS = {
    "a tool's URL": {"url": "https://news.example.org"},
    "a tool's command": {"command": "git", "args": ["status"]},
    "a call": {"arguments": {"command": "ls"}},
    "a status line": {"statusLine": {"type": "command", "command": "status.sh"}},
    "a repository": {"repository": {"type": "git", "url": "https://git.example.org/a/mcp"}},
    "an API's servers": {"servers": [{"url": "https://api.example.org/v1"}]},
    "OpenAPI": {"openapi": "3.0.0", "servers": [{"url": URL}]},
    "a sketch": {"mcpServers": {"<name>": run("<command>", "...")}},
    "dots": {"mcpServers": {"other": run("...")}},
}


@cases(NO_SERVERS)
def test_what_is_no_server_is_not_written(project, case):
    assert (convert(project, f"See:\n{fence(case)}").code, list(project.snapshot())) == (2, ["README.md"])
    assert (convert(project, fence(case) + CONFIG).code, project.servers()) == (0, {"notes": NPX})


def test_what_may_be_a_server_is_named(project):
    result = convert(project, CONFIG + fence({"docs": {"url": "https://docs.example.org"}}))
    assert (result.code, "README.md:16:11: warning" in result.said) == (0, True)


@pytest.mark.parametrize("form", ["{}", "Add:\n\n```\n{}\n```"])
def test_a_stand_in_and_a_setting_are_left_out_of_a_config(project, form):
    config = {"mcpServers": {"old": run("...", "..."), "notes": NPX}} | NO_SERVERS["a status line"]
    result = convert(project, form.format(json.dumps(config)), "-")
    assert (result.code, "only a sketch" in result.said, project.servers()) == (0, True, {"notes": NPX})


BARE = {
    "all of the input": ('{"url": "https://news.example.org"}', {"news": http("https://news.example.org")}),
    "an endpoint in a page": (f"Add:\n{fence({'url': URL})}", {"notes": http(URL)}),
    "a package in a page": (f"Add:\n{fence(run('uvx', 'notes'))}", {"notes": run("uvx", "notes")}),
    "two fragments": (f'Add:\n\n{MEMBER},\n"notes": {json.dumps(NPX)}', {"git": GIT, "notes": NPX}),
}


@cases(BARE)
def test_a_bare_entry_is_converted(project, case):
    assert convert(project, case[0], "-").code == 0
    assert list(project.servers().values()) == list(case[1].values())


DAMAGED = {
    "a brace too many": 'Add:\n\n{"mcpServers": {"a": {"command": "a"}}}, "env": {"A": "1"}}}',
    "TOML with a stray line": f"{TOML}oops\ncwd = 'x'",
    "what a shell computes": fence('cat <<EOF\n{"mcpServers": {"a": {"command": "$(pwd)/a"}}}\nEOF', "sh"),
}


@cases(DAMAGED)
def test_no_part_of_a_damaged_config_is_written(project, case):
    assert (convert(project, case, "-").code, list(project.snapshot())) == (2, ["README.md"])


STOPS = {
    "after a URL": (f"Run: claude mcp add -t http a {URL}.", http(URL)),
    "after its quotes": (f'claude mcp add -t http a "{URL}".', http(URL)),
    "after a package": ("Run: claude mcp add a -- npx -y notes-mcp.", NPX),
    "inside quotes": (f"claude mcp add -t http a '{URL}.'", http(f"{URL}.")),
    "a folder": ("Run: claude mcp add a -- demo --sep .", run("demo", "--sep", ".")),
}


@cases(STOPS)
def test_a_sentence_keeps_its_full_stop(project, case):
    assert (convert(project, case[0]).code, project.servers()) == (0, {"a": case[1]})
