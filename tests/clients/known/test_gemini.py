"""Gemini CLI's extensions."""

import pytest

KIT = {"name": "kit", "version": "1", "mcpServers": {"kit": {"command": "node", "args": ["${extensionPath}/s.js"]}}}


def test_a_linked_extension_in_a_moved_home(project, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(project.home / "moved"))
    path = project.write("~/work/kit/gemini-extension.json", KIT)
    link = {"type": "link", "source": str(path.parent)}
    project.write("~/moved/.gemini/extensions/kit/.gemini-extension-install.json", link)
    project.write("~/moved/.gemini/settings.json", {"mcpServers": {"git": {"command": "git-server"}}})
    project.write("~/.gemini/settings.json", {"mcpServers": {"unused": {"command": "old"}}})
    project.run("convert", "--from", "gemini", "--write")
    servers = project.servers("~/.claude.json")
    assert (list(servers), servers["kit"]["args"]) == (["git", "kit"], [f"{path.parent}/s.js"])


@pytest.mark.parametrize(
    ("overrides", "is_converted", "said"),
    [
        (["!<home>/*"], False, "switched off in Gemini CLI"),
        (["!<home>/*", "<home>/*"], True, ""),
        (["!<root>/*"], False, "This project restricts the server"),
    ],
)
def test_where_a_gemini_extension_is_off(project, overrides, is_converted, said):
    home, root = ("/" + folder.as_posix().lstrip("/") for folder in (project.home, project.root))
    overrides = [rule.replace("<home>", home).replace("<root>", root) for rule in overrides]
    project.write("~/.gemini/extensions/kit/gemini-extension.json", KIT)
    project.write("~/.gemini/extensions/extension-enablement.json", {"kit": {"overrides": overrides}})
    result = project.run("convert", "--format", "json", "--from", "gemini")
    assert bool(result.out and result.json["mcpServers"]) is is_converted
    assert said in result.said
