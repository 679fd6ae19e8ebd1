def test_braces_are_doubled_so_that_a_viewer_sees_no_placeholder(project):
    project.write(".mcp.json", {"mcpServers": {"{0}": {"command": "demo", "args": ["${env:HOST}"]}}})
    results = project.run("check", "--format", "sarif").json["runs"][0]["results"]
    shown = [result["message"]["text"].format().replace("\\", "") for result in results]
    assert shown == [f"{{0}}: {finding['message']}" for finding in project.findings()]
    assert any("${env:HOST}" in text for text in shown)


def test_annotations_and_sarif_give_paths_from_the_root_of_the_repository(project):
    project.write(".git/HEAD", "ref: refs/heads/main\n")
    for name in (".mcp.json", "pkg/.mcp.json"):
        project.write(name, {"mcpServers": {"a": {"url": "https://example.com/mcp"}}})
    args = ("check", "../.mcp.json", ".mcp.json", "--format")
    lines = project.run(*args, "github", cwd="pkg").out.splitlines()
    assert [line.partition(",")[0] for line in lines] == ["::error file=.mcp.json", "::error file=pkg/.mcp.json"]
    results = project.run(*args, "sarif", cwd="pkg").json["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"] for result in results]
    assert places == [{"uri": ".mcp.json"}, {"uri": "pkg/.mcp.json"}]
