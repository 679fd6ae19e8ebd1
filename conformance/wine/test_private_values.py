"""Private values in Claude Code for Windows. With no git here, it starts in the root, and there is no worktree."""

from conformance import month


def test_a_month_of_changes(world):
    month.install(world)
    month.live_through(world, ".", {name: value for name, value in month.SECRETS.items() if name != "url"})


def test_the_relay(world):
    """By itself, as it loads so slowly under Wine that a helper beside it can miss its 10 s."""
    secrets = {"url": month.SECRETS["url"]}
    month.set_up(world, secrets)
    month.assert_each_has_its_own(world, world.mcp_list(env={"MCP_TIMEOUT": "120000"}), secrets)
