"""`migrate headers`."""


def headers() -> None:
    """Give a server's private headers to Claude Code, which runs this.

    \b
    Examples:
      "headersHelper": "claude-mcp-migrate headers"  what `setup` adds to an entry
    """
    from migrate.serve.headers import print_headers

    print_headers()
