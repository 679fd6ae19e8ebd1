"""`migrate run` and `migrate headers`. Claude Code waits for them at each start, so they load little.

`run` starts only what Claude Code would. For a server that is gone, switched off, not approved or blocked by policy, it
says why on standard error and exits 2. A variable with no value stays as `${NAME}`, as it does in Claude Code.

`run` relays a remote server whose URL holds a stored value. It also relays one whose header does, where
`claude-mcp-migrate` is not on PATH or the entry has a helper of its own. A relay cannot sign in by OAuth, so an entry
with `oauth` gets no pointer.
"""
