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
      | \.migrate\.toml
      | \.migrate\.lock
      | \.claude/settings\.json
      | \.github/copilot/settings\.json
      | \.vscode/mcp\.json
      | \.vscode/settings\.json
      | [^/]+\.code\-workspace
      | \.devcontainer/devcontainer\.json
      | \.devcontainer/[^/]+/devcontainer\.json
      | \.devcontainer\.json
      | \.cursor/mcp\.json
      | \.gemini/settings\.json
      | \.roo/mcp\.json
      | \.kilocode/mcp\.json
      | \.kiro/settings/mcp\.json
      | \.kiro/agents/[^/]+\.json
      | \.kiro/agents/[^/]+\.md
      | \.codex/config\.toml
      | \.zed/settings\.json
      | opencode\.json
      | opencode\.jsonc
      | \.opencode/opencode\.json
      | \.opencode/opencode\.jsonc
      | \.continue/mcpServers/[^/]+\.yaml
      | \.continue/mcpServers/[^/]+\.yml
      | \.continue/mcpServers/[^/]+\.json
      | librechat\.yaml
      | \.amazonq/mcp\.json
      | \.amazonq/cli\-agents/[^/]+\.json
      | \.github/mcp\.json
      | \.junie/mcp/mcp\.json
      | \.vs/mcp\.json
      | kilo\.json
      | kilo\.jsonc
      | \.kilocode/kilo\.json
      | \.kilocode/kilo\.jsonc
      | \.kilo/kilo\.json
      | \.kilo/kilo\.jsonc
      | \.devin/config\.json
      | \.devin/mcp_config\.json
      | \.devin/config\.local\.json
      | \.devin/mcp_config\.local\.json
    )$
