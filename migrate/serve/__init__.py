"""`migrate run` and `migrate headers`. Claude Code waits for them at each start, so they load little."""
