- id: migrate-check
  name: check Claude Code's MCP configs
  description: Finds what Claude Code would skip or misread.
  entry: migrate check
  language: python
  require_serial: true
  files: &claude_code_files |
    (?x)
    (^|/)\.mcp\.json$
    | (^|/)\.claude/((settings(\.local)?|claude|\.?mcp([-_.]?([sS]ervers|[cC]onfig|[sS]ettings))?)\.json)$
    | (^|/)\.claude/(hooks/.+(?<!\.json)|(agents|commands|skills)/.+\.md)$
    | (^|/)\.claude-plugin/plugin\.json$
    | ^\.github/workflows/[^/]+\.ya?ml$
    | (^|/)action\.ya?ml$
    | (^|/)(hooks/hooks\.json|SKILL\.md)$
    | \.(py|[cm]?[jt]s|[jt]sx|go|java|cs|rb|php|sh|bash)$
- id: migrate-fix
  name: repair Claude Code's MCP configs
  description: Makes the safe fixes, and never writes a path of this machine.
  entry: migrate fix --write --default-paths relative
  language: python
  require_serial: true
  files: *claude_code_files
- id: migrate-sync
  name: keep .mcp.json in step with the editors' configs
  description: Fails when .mcp.json and the editors' configs have drifted apart.
  entry: migrate convert --check --hook
  language: python
  require_serial: true
  pass_filenames: false
  files: |
    (?x)^(
      \.mcp\.json
      | \.migrate\.(toml|lock)
      | \.claude/settings\.json
      | \.(vscode|cursor|roo|kilocode|amazonq|github|vs|kiro/settings|junie/mcp)/mcp\.json
      | \.(vscode|gemini|zed)/settings\.json
      | [^/]+\.code-workspace
      | \.devcontainer(/([^/]+/)?devcontainer)?\.json
      | \.(kiro/agents|amazonq/cli-agents)/[^/]+\.json
      | \.codex/config\.toml
      | (\.opencode/)?opencode\.jsonc?
      | \.continue/mcpServers/[^/]+\.(ya?ml|json)
      | \.kiro/agents/[^/]+\.md
      | (\.kilo(code)?/)?kilo\.jsonc?
      | \.devin/(mcp_)?config(\.local)?\.json
      | \.github/copilot/settings\.json
      | librechat\.yaml
    )$
