"""Writes the benchmark's inputs into a folder. No two servers are alike, so nothing can be reused between them."""

import json
import subprocess
import sys
from pathlib import Path


def five_servers(tag: object, *, converted: bool) -> dict[str, object]:
    variable = f"${{{'' if converted else 'env:'}TOKEN_{tag}}}"
    http, sse = ({"type": kind} if converted else {} for kind in ("http", "sse"))
    return {
        f"files{tag}": {"command": "npx", "args": ["-y", "@example/server-files", f"/srv/data{tag}"]},
        f"git{tag}": {
            "command": "docker",
            "args": ["run", "-i", "--rm", "-e", "T", f"example/git:{tag}"],
            "env": {"T": variable},
        },
        f"time{tag}": {"command": "uvx", "args": ["example-time", f"--zone=UTC+{tag}"]},
        f"docs{tag}": http
        | {"url": f"https://docs{tag}.example/mcp", "headers": {"Authorization": f"Bearer {variable}"}},
        f"events{tag}": sse | {"url": f"https://events{tag}.example/sse"},
    }


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def config(groups: range, *, converted: bool) -> dict[str, object]:
    return {
        "mcpServers": {name: entry for tag in groups for name, entry in five_servers(tag, converted=converted).items()}
    }


def large_server(folder: Path) -> None:
    """An MCP server on HTTP that no entry starts: 300 modules of 300 lines, of which 10 call the Anthropic SDK."""
    functions = "".join(f'def step{n}(text):\n    """Step {n}."""\n    return text[{n}:]\n\n\n' for n in range(60))
    call = "import anthropic\n\nclient = anthropic.Anthropic()\nclient.messages.create(max_tokens=9)\n"
    for number in range(300):
        imports = "".join(f"from app import part{(number * 7 + step) % 300}\n" for step in range(1, 9))
        own_call = "" if number % 30 else call
        write(folder / f"app/part{number}.py", f"import json, os, re\n{imports}{own_call}{functions}")
    server = 'from mcp.server.fastmcp import FastMCP\nfrom app import part0\n\nFastMCP("app").run("streamable-http")\n'
    write(folder / "app/server.py", call + server)


def main(folder: Path) -> None:
    valid = config(range(1), converted=True)
    write(folder / "convert/.cursor/mcp.json", config(range(1), converted=False))
    write(folder / "convert/.mcp.json", {"mcpServers": {}})
    for name in ("one", "unrelated", "large-server"):
        write(folder / name / ".mcp.json", valid)
    private = five_servers(0, converted=True) | {"git0": {"command": "true", "env": {"T": "${TOKEN_0}"}}}
    write(folder / "private/.mcp.json", {"mcpServers": private})
    large_server(folder / "large-server")
    for number in range(1000):
        write(folder / f"many-of-five/p{number}/.mcp.json", config(range(number, number + 1), converted=True))
        name, entry = list(five_servers(number, converted=True).items())[number % 5]
        write(folder / f"many-of-one/p{number}/.mcp.json", {"mcpServers": {name: entry}})
    suffixes = [".py", ".ts", ".js", ".md", ".json", ".yml", ".go", ".css", ".png", ".txt"]
    for number in range(50_000):
        write(folder / f"unrelated/d{number // 50}/f{number}{suffixes[number % 10]}", f"# file {number}\n" * 200)
    for size in (1, 10):
        write(folder / f"servers{size}/.mcp.json", config(range(150 * size), converted=True))
        write(folder / f"findings{size}/.mcp.json", config(range(150 * size), converted=False))
        write(folder / f"sources{size}/.cursor/mcp.json", config(range(150 * size), converted=False))
        long_entry = {"command": "x", "args": [f"--item=${{env:X{number}}}" for number in range(4000 * size)]}
        write(folder / f"bytes{size}/.mcp.json", {"mcpServers": {"long": long_entry}})
        history = {f"/p{number}": {"history": [{"display": "x" * 900}] * 10} for number in range(500 * size)}
        write(folder / f"state{size}/.claude.json", config(range(1), converted=False) | {"projects": history})
    for name in ("convert", "one", "private", "many-of-one", "many-of-five", "unrelated", "large-server"):
        subprocess.run(["sh", "-c", "git init -q && git add -A"], cwd=folder / name, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
