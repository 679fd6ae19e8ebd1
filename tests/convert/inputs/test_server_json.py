"""The MCP registry's `server.json` as a source."""

from tests.support.entry_tables import cases, http, run

URL = "https://notes.example/mcp"
KEY = {"name": "API_KEY", "description": "From your profile", "isRequired": True, "isSecret": True}
KEY_ENV = {"API_KEY": "${MCP_NOTES_API_KEY}"}
MOUNT = {"type": "named", "name": "-v", "value": "{dir}:/d", "variables": {"dir": {"default": "/srv"}}}
WAYS = {
    "npm": (
        {
            "registryType": "npm",
            "identifier": "@x/notes",
            "version": "1.2.0",
            "environmentVariables": [KEY, {"name": "L"}],
        },
        run("npx", "-y", "@x/notes@1.2.0", env=KEY_ENV),
    ),
    "PyPI, in an earlier spelling": (
        {
            "registry_type": "pypi",
            "identifier": "notes",
            "version": "1.0",
            "package_arguments": [
                {"type": "positional", "value": "serve"},
                {"type": "named", "name": "--db", "is_required": True},
                {"type": "named", "name": "--port", "description": "Optional"},
            ],
        },
        run("uvx", "notes@1.0", "serve", "--db", "${MCP_NOTES_DB}"),
    ),
    "OCI": (
        {"registryType": "oci", "identifier": "x/notes:1", "runtimeArguments": [MOUNT], "environmentVariables": [KEY]},
        run(
            "docker", "run", "-i", "--rm", "-e", "API_KEY", "-v", "${MCP_NOTES_DIR:-/srv}:/d", "x/notes:1", env=KEY_ENV
        ),
    ),
    "a whole command line as the runtime's arguments": (
        {
            "registryType": "oci",
            "identifier": "x/notes:1",
            "runtimeArguments": [
                {"type": "positional", "value": "run"},
                {"type": "named", "name": "-i", "value": "true", "format": "boolean"},
                {"type": "named", "name": "--init", "value": "false", "format": "boolean"},
                {"type": "positional", "value": "x/notes"},
            ],
        },
        run("docker", "run", "-i", "--rm", "x/notes:1"),
    ),
    "a value that is also one of the runner's words": (
        {
            "registryType": "oci",
            "identifier": "notes",
            "runtimeArguments": [
                {"type": "named", "name": "--entrypoint", "value": "run"},
                {"type": "named", "name": "--name", "value": "notes"},
                {"type": "positional", "value": "notes"},
            ],
        },
        run("docker", "run", "-i", "--rm", "--entrypoint", "run", "--name", "notes", "notes"),
    ),
    "another runner's -i, and optional flags with no value": (
        {
            "registryType": "pypi",
            "identifier": "notes",
            "runtimeArguments": [{"type": "named", "name": "-i", "value": URL}],
            "packageArguments": [
                {"type": "named", "name": "--port", "format": "number"},
                {"type": "named", "name": "--mode", "choices": ["a", "b"]},
                {"type": "named", "name": "--level=", "default": "2"},
                {"type": "named", "name": "--stdio"},
            ],
        },
        run("uvx", "-i", URL, "notes", "--level=2", "--stdio"),
    ),
    "a URL that names the package's settings": (
        {
            "registryType": "npm",
            "identifier": "notes",
            "transport": {"type": "streamable-http", "url": "http://{--host}:{PORT}/{path}"},
            "environmentVariables": [{"name": "PORT", "default": "3000"}],
            "packageArguments": [
                {"type": "named", "name": "--host", "value": "localhost"},
                {"type": "positional", "valueHint": "path", "default": "mcp"},
            ],
        },
        http("http://localhost:3000/mcp"),
    ),
    "NuGet": (
        {"registryType": "nuget", "identifier": "X.Notes", "version": "2.0", "packageArguments": [{"value": "mcp"}]},
        run("dnx", "X.Notes@2.0", "--yes", "--", "mcp"),
    ),
    "a remote": (
        {
            "type": "streamable-http",
            "url": "https://{team}.example/mcp",
            "variables": {"team": {"isRequired": True}},
            "headers": [KEY | {"name": "Authorization", "value": "Bearer {token}"}],
        },
        http("https://${MCP_NOTES_TEAM}.example/mcp", headers={"Authorization": "Bearer ${MCP_NOTES_TOKEN}"}),
    ),
}


@cases(WAYS)
def test_the_registrys_format(project, case):
    way, entry = case
    project.write("server.json", {"name": "io.example/notes", "remotes" if "url" in way else "packages": [way]})
    result = project.run("convert", "server.json", "--write")
    assert (result.code, project.servers()) == (0, {"notes": entry})
    assert ("From your profile" in result.said) == ("isSecret" in str(way))


def test_a_package_that_nothing_runs_is_named(project):
    ways = {"packages": [{"registryType": "mcpb", "identifier": "https://a.example/n.mcpb"}], "remotes": [http(URL)]}
    project.write("server.json", {"server": {"name": "io.example/notes"} | ways})
    assert "1. line 5, mcpb package" in project.run("convert", "server.json").said
    result = project.run("convert", "server.json", "--pick", "1")
    assert (result.code, "Download the bundle" in result.said) == (1, True)


def test_findings_name_the_settings_as_the_file_does(project):
    package = {
        "registryType": "npm",
        "identifier": "w",
        "environmentVariables": [{"name": "W_KEY", "isRequired": True, "isSecret": True}],
        "packageArguments": [
            {"type": "positional", "isRequired": True},
            {"type": "named", "name": "--token", "value": "hq7Zk29vTb41"},
        ],
    }
    remote = {"type": "sse", "url": "https://{tenant}.example.com/mcp"}
    project.write("server.json", {"name": "io.x/w", "packages": [package], "remotes": [remote]})
    said = "".join(project.run("convert", "server.json", "--pick", pick).said for pick in "12")
    assert all(words in said for words in ("`W_KEY` takes", "An argument takes", "`tenant` takes", "of `--token`"))
    assert not any(ours in said for ours in ("input:", "args["))
