"""Whether a script's Anthropic SDK calls fit the time that Claude Code gives it.

A hook's command is followed through shell scripts, interpreters, `uv run`, npm tasks, console scripts, `go run` and
`dotnet run`. It is not followed through a computed path, a background job, PowerShell, `make`, a container, a binary or
a subprocess. The script and the project's modules that it imports are each read by themselves. Installed packages, and
files of over 500,000 characters, are not read.

Nothing here works out which code runs, so any client may make any request. A script fits if all its requests do, each
made once. Its time is unknown for a stream, a deadline of its own, a request that may be repeated, and SDK code,
options or imports that cannot be read. The arithmetic is for an API that does not answer; `Retry-After` can add to it.
"""
