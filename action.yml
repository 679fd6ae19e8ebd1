name: Check MCP configs
description: Finds the MCP servers that Claude Code would skip or misread, and annotates their lines.

inputs:
  paths:
    description: The files or folders to check, one a line. By default, the whole project.
    default: ""
  strict:
    description: "`true` fails on warnings too."
    default: "false"
  sync:
    description: "`true` also fails while `migrate sync` has a change pending."
    default: "false"
  sarif:
    description: A file to write the findings to as SARIF, also when the check fails.
    default: ""
  working-directory:
    description: The project's folder. `paths` and `sarif` start there.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        # The job's own Python stays the one on PATH.
        update-environment: false

    - name: Install migrate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        # The job's own PYTHONPATH could put the project's modules in place of ours.
        PYTHONPATH: ""
      run: |
        # In a container, this Python finds its library only by way of the variable.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        # -I keeps the project's own modules from standing in for venv or pip.
        "$PYTHON" -I -m venv "$RUNNER_TEMP/migrate"
        # On Windows, pwd gives a path without the colon that would split PATH.
        venv=$(cd "$RUNNER_TEMP/migrate" && pwd)
        PATH="$venv/bin:$venv/Scripts:$PATH"
        python -I -m pip install --quiet --disable-pip-version-check --no-compile \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Check the MCP configs
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables. Written into the script, they would run as code.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ""
        MIGRATE_PATHS: ${{ inputs.paths }}
        MIGRATE_STRICT: ${{ inputs.strict }}
        MIGRATE_SYNC: ${{ inputs.sync }}
        MIGRATE_SARIF: ${{ inputs.sarif }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        venv=$(cd "$RUNNER_TEMP/migrate" && pwd)
        PATH="$venv/bin:$venv/Scripts:$PATH"

        for switch in "$MIGRATE_STRICT" "$MIGRATE_SYNC"; do
          if [[ $switch != true && $switch != false ]]; then
            echo "::error::The inputs strict and sync take true or false."
            exit 2
          fi
        done

        arguments=(--)
        if [[ $MIGRATE_STRICT == true ]]; then
          arguments=(--strict --)
        fi
        while read -r path; do
          if [[ -n $path ]]; then
            arguments+=("$path")
          fi
        done <<< "${MIGRATE_PATHS//$'\r'/}"

        # A refusal or a diff quotes the project's files, and the runner must not obey a line of them.
        exec 2>&1
        token=$(python -I -c "import secrets; print(secrets.token_hex(), end='')")
        echo "::stop-commands::$token"
        trap 'echo "::$token::"; echo "$annotations"' EXIT

        status=0
        annotations=$(claude-mcp-migrate check --format github "${arguments[@]}") || status=$?

        if [[ -n $MIGRATE_SARIF && $status != 2 ]]; then
          mkdir -p -- "$(dirname -- "$MIGRATE_SARIF")"
          claude-mcp-migrate check --format sarif "${arguments[@]}" > "$MIGRATE_SARIF" || status=$?
        fi

        if [[ $MIGRATE_SYNC == true ]]; then
          claude-mcp-migrate sync || status=$?
        fi
        exit "$status"
