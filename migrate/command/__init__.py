"""What a command line runs, where, and with what.

A safe fix needs proof that the server then gets what its author meant. So what a fix may rewrite depends on the runners
in the command line:

- Behind a known prefix or runner (`env`, `npx`, `uv run`), it may rewrite the script and the runner's own paths.
- At a change of directory (`env -C`, `uv --directory`), it may rewrite that directory, but no later path.
- Behind a task or a workspace's member (`npm run`, `pnpm --filter`), it rewrites no path.
- For a container or another machine (`docker`, `ssh`), it rewrites only this machine's side, such as `-v`.
- In a script (`sh -c`, `node -e`), it replaces only an editor's variable, such as `${workspaceFolder}`.
- Behind an unknown runner or option, any fix is a guess, and needs `--unsafe`.

An unknown program counts as a runner if its arguments hold a known runner, a source file, `--` or a word like `exec`.
"""
