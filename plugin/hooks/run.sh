#!/bin/sh
# Runs one of the plugin's hooks, and always exits with 0. Installing a plugin installs no program, so ours may be
# missing, or too old to know the command. Only the start of a session says so.

if answer=$(claude-mcp-migrate plugin-hook "$1" 2>/dev/null); then
    printf '%s' "$answer"
    exit 0
fi
[ "$1" = session-start ] || exit 0

if command -v claude-mcp-migrate >/dev/null; then
    text='its program is too old or cannot start. Run `pipx reinstall claude-mcp-migrate` or'
    text="$text"' `uv tool upgrade --reinstall claude-mcp-migrate`.'
else
    text='its program, claude-mcp-migrate, is not on PATH. It is on no package index: run `pipx install git+URL` or'
    text="$text"' `uv tool install git+URL`, with the URL of the repository that this plugin came from.'
    text="$text"' `claude plugin marketplace list` shows it.'
fi
printf '{"systemMessage": "The migrate plugin checks nothing, as %s"}\n' "$text"
