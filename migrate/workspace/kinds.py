"""The kinds of file that hold servers, told by their path."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.model.run_cache import run_cache


class Kind(NamedTuple):
    name: Literal["config", "settings", "never loaded", "undotted", "subagent", "hooks", "workflow", "program"]
    pattern: str  # Matches the end of a path from a slash on; two slashes stand before the root.
    markers: tuple[str, ...] = ()  # A file that holds none of these is skipped before any parser sees it.
    found: bool = True  # Whether it is looked for, or only inspected when named.


_JAVASCRIPT = "[cm]?[jt]s|[jt]sx"
_SERVERS_KEY = ("mcpServers", "mcp_servers", "mcp-servers", "mcpservers", "McpServers", "MCPServers")

# The first kind that fits a path is its kind.
KINDS = (
    Kind("config", r"/\.claude\.json", found=False),
    Kind("settings", r"/\.claude/settings(?:\.local)?\.json"),
    Kind("never loaded", r"/\.claude/(?:\.?mcp(?:[-_.]?(?:[sS]ervers|[cC]onfig|[sS]ettings))?|claude)\.json"),
    Kind("config", r"/\.claude-plugin/plugin\.json"),
    Kind("config", r"/\.mcp\.json"),
    Kind("undotted", r"//mcp\.json"),
    Kind("subagent", r"/\.claude/agents/.+\.md", markers=(*_SERVERS_KEY, "\nhooks:")),
    # These hold no servers, but their hooks may lead to a script.
    Kind("hooks", r"/\.claude/(?:skills/[^/]+/SKILL|commands/.+)\.md", markers=("\nhooks:",)),
    Kind("hooks", r"/hooks/hooks\.json", markers=("CLAUDE_PLUGIN_ROOT",)),
    Kind(
        "workflow",
        r"/(?:\.github/workflows/[^/]+|action)\.ya?ml",
        markers=("mcp-config", "mcp_config", *_SERVERS_KEY, "mcp__"),  # A rename has to find the last.
    ),
    Kind("program", r"\.py", markers=("anthropic", "claude_agent_sdk", "claude_code_sdk")),
    Kind("program", rf"\.(?:{_JAVASCRIPT})", markers=("@anthropic-ai/claude-",)),
    Kind("config", r"\.jsonc?(?:\.\w+)?|^<stdin>", found=False),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})\Z")


def is_program(path: Path) -> bool:
    """Whether it is in a language that has an Agent SDK."""
    return bool(re.fullmatch(rf"\.(?:py|{_JAVASCRIPT})", path.suffix))


@run_cache()  # A run asks this of each file three times.
def kind_of(path: Path, root: Path) -> Kind | None:
    name = path.as_posix()
    if path.parent == root and not root.name.startswith(".claude"):
        name = f"//{path.name}"
    return next((kind for kind in KINDS if _compiled(kind.pattern).search(name)), None)
