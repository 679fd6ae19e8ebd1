"""Servers in the places of a workflow that nothing reads."""

import pytest

JSON = """'{"mcpServers": {"a": {"command": "demo"}}}'"""
USES = "      - uses: anthropics/claude-code-action@v1\n"
UNREAD = {
    "settings": f"{USES}        with:\n          settings: {JSON}\n",
    "an invented input": f"{USES}        with:\n          mcp-config: {JSON}\n",
    "an input of that name": f"{USES}        with:\n          mcp_servers: |\n            a: {{command: demo}}\n",
    "a key of the step": f"{USES}        mcpServers:\n          a: {{command: demo}}\n",
    "a key of the job": f"{USES}    mcpServers:\n      - a: {{url: https://a.example}}\n",
    "another flag": f"{USES}        with:\n          claude_args: |\n            --settings {JSON}\n",
    "no flag": f"{USES}        with:\n          claude_args: |\n            {JSON}\n",
}
FINE = {
    "a script": f"      - run: |\n          echo {JSON} > .mcp.json\n{USES}",
    "a variable": f"{USES}        env:\n          SERVERS: {JSON}\n",
    "a prompt": f"{USES}        with:\n          prompt: {JSON}\n",
    "another action": f"{USES}      - uses: other/tool@v1\n        with:\n          mcpServers: {JSON}\n",
    "a job's name": f"{USES}  mcp-servers:\n    steps: [{{run: make}}]\n",
}


def found(project, steps):
    project.write(".github/workflows/a.yml", f"jobs:\n  review:\n    steps:\n{steps}")
    return project.rules()


@pytest.mark.parametrize("steps", UNREAD.values(), ids=UNREAD)
def test_reported(project, steps):
    assert found(project, steps) == ["action-unread-servers"]


@pytest.mark.parametrize("steps", FINE.values(), ids=FINE)
def test_left_alone(project, steps):
    assert found(project, steps) == []
