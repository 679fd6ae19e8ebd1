"""Times whole processes in turn, so that a change in the machine's load falls on all alike, and prints the medians."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

WORK, INPUTS = map(Path, sys.argv[1:3])
SCHEMA = Path(__file__).resolve().parent.parent / "schemas" / "mcp.schema.json"
ENVIRONMENT = {
    "PATH": os.pathsep.join(
        [*(str(WORK / part) for part in ("ours/bin", "peers/bin", "node_modules/.bin")), os.environ["PATH"]]
    ),
    "HOME": str(INPUTS / "home"),
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
    # What Claude Code tells a headers helper.
    "CLAUDE_CODE_MCP_SERVER_NAME": "docs0",
    "CLAUDE_CODE_MCP_SERVER_URL": "https://docs0.example/mcp",
}


class Cost(NamedTuple):
    ms: float
    mib: float
    least_ms: float = 0  # Of several runs. A shared machine has slow spells, which move a median.

    def __str__(self) -> str:
        return f"{self.ms:,.0f} ms, {self.mib:.0f} MiB"


def once(folder: str, command: str) -> Cost:
    target = INPUTS / folder / ".mcp.json"
    if folder == "convert":
        target.write_text('{"mcpServers": {}}')
    words = [word.replace("SCHEMA", str(SCHEMA)) for word in command.split()]
    start = time.perf_counter()
    process = subprocess.Popen(
        words, cwd=INPUTS / folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    cost = Cost((time.perf_counter() - start) * 1000, usage.ru_maxrss / 1024)
    has_work_left = "fix" in words or folder.startswith("findings")
    if os.waitstatus_to_exitcode(status) != has_work_left:
        sys.exit(f"`{command}` ended unexpectedly in {folder}.")
    if folder == "convert" and len(json.loads(target.read_text())["mcpServers"]) != 5:
        sys.exit(f"`{command}` did not convert the five servers.")
    return cost


def medians(runs: int, *jobs: tuple[str, str]) -> list[Cost]:
    rounds = [[once(*job) for job in jobs] for _ in range(runs + 1)][1:]
    summaries = []
    for costs in zip(*rounds, strict=True):
        times = [cost.ms for cost in costs]
        summaries.append(Cost(statistics.median(times), statistics.median(cost.mib for cost in costs), min(times)))
    return summaries


def compare(title: str, ours: Cost, other: Cost, target: str) -> None:
    ratios = f"{ours.ms / other.ms:.2f} | {ours.least_ms / other.least_ms:.2f}"
    print(f"| {title} | {ours} | {other} | {ratios} | {target} |", flush=True)


def peers() -> None:
    ours, converter = medians(30, ("convert", "migrate convert --write"), ("convert", "add-mcp sync -y"))
    compare("`convert` of five servers, against `add-mcp sync -y`", ours, converter, "1.0")
    commands = (
        "migrate check .mcp.json",
        "python -c pass",
        "check-jsonschema --schemafile SCHEMA .mcp.json",
        "agnix .mcp.json",
    )
    ours, bare, schema_checker, agnix = medians(30, *(("one", command) for command in commands))
    compare("`check` of one clean file, against bare Python", ours, bare, "6.5, 40 MiB")
    compare("The same, against `check-jsonschema`", ours, schema_checker, "none")
    compare("The same, against `agnix`", ours, agnix, "none")


def starts() -> None:
    """The server is `true`, so the time is all ours."""
    for command in ("secret set TOKEN_0", "setup --yes"):
        words = ["migrate", *command.split()]
        subprocess.run(words, input=b"value", cwd=INPUTS / "private", env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    commands = ("claude-mcp-migrate run git0", "claude-mcp-migrate headers", "python -c pass")
    run, headers, bare = medians(30, *(("private", command) for command in commands))
    compare("`run`, with a value in the file store, against bare Python", run, bare, "12")
    compare("`headers`, likewise", headers, bare, "12")


def files() -> None:
    checks = ((folder, "migrate check") for folder in ("one", "many-of-one", "many-of-five", "unrelated"))
    others = ("one", "python -c pass"), ("many-of-five", "agnix .")
    one, many_of_one, many_of_five, unrelated, bare, agnix = medians(7, *checks, *others)
    compare("`check` of 1,000 one-server files, against bare Python", many_of_one, bare, "65")
    compare("`check` of 1,000 five-server files, against bare Python", many_of_five, bare, "65")
    compare("The same, against `agnix`", many_of_five, agnix, "none")
    compare("`check` beside 50,000 unrelated files, against none", unrelated, one, "4")
    beside, alone = medians(7, ("large-server", "migrate check"), ("one", "migrate check"))
    compare("`check` beside a Python server of 90,000 lines, against none", beside, alone, "10")


def growth() -> None:
    for title, folder, command in (
        ("`check` of 7,500 servers", "servers", "migrate check"),
        ("`check` of 6,000 findings", "findings", "migrate check"),
        ("`fix` of 6,000 findings", "findings", "migrate fix"),
        ("`fix` of one entry with 40,000 faults", "bytes", "migrate fix"),
        ("`fix` of a 48 MB `.claude.json`", "state", "migrate fix .claude.json"),
        ("`convert` of 7,500 servers", "sources", "migrate convert"),
    ):
        compare(f"{title}, against a tenth", *medians(3, (f"{folder}10", command), (f"{folder}1", command)), "12")


print("| Run | migrate | Compared with | Ratio of medians | Of fastest runs | Target |\n|---|---|---|---|---|---|")
for part in (peers, starts, files, growth):
    if part.__name__ in (sys.argv[3:] or [part.__name__]):
        part()
