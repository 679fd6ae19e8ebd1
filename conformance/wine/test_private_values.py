"""Private values in Claude Code for Windows. With no git here, it starts in the root, and there is no worktree."""

from conformance import month


def test_a_month_of_changes(world):
    month.install(world)
    world.env["MCP_TIMEOUT"] = "120000"  # The relay loads slowly under Wine.
    month.live_through(world, ".")
