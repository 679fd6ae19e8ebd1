"""Live connections to servers.

A server and its `headersHelper` run only if Claude Code would run them here, or if the user names the server. One that
policy blocks never runs. Variables are expanded and blanked as Claude Code does it, and no request follows a redirect
to another origin. `MCP_TIMEOUT` is the deadline for the handshake, and again for the tool list.

Of Claude Code's stored sign-ins, we only check that a token exists and is current or renewable. Its text is neither
decoded nor sent. A server that has OAuth endpoints but no metadata for them is reported as having no OAuth.
"""
