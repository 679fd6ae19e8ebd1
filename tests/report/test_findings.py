def test_braces_are_doubled_so_that_a_viewer_sees_no_placeholder(project):
    project.write(".mcp.json", {"mcpServers": {"{0}": {"command": "demo", "args": ["${env:HOST}"]}}})
    results = project.run("check", "--format", "sarif").json["runs"][0]["results"]
    shown = [result["message"]["text"].format().replace("\\", "") for result in results]
    assert shown == [f"{{0}}: {finding['message']}" for finding in project.findings()]
    assert any("${env:HOST}" in text for text in shown)
