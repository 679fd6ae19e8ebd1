"""Move MCP server configs into Claude Code, and repair the ones that silently fail."""

__version__ = "0.2.0"
