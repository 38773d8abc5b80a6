name: agentera
description: Check the plan and progress files that coding agents write

inputs:
  path:
    description: The file to check, or the folder to search for projects
    default: .
  base:
    description: A revision to compare with. It needs the history, so check out with fetch-depth 0
    default: ""
  args:
    description: More flags for `agentera check`, such as --strict or --only-new
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock build.rs src schemas docs/rules.md -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/agentera
        key: agentera-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/agentera"
    - shell: bash
      env:
        CHECK_PATH: ${{ inputs.path }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_ARGS: ${{ inputs.args }}
      run: |
        read -ra flags <<< "$CHECK_ARGS"
        "$RUNNER_TEMP/agentera/bin/agentera" check --format github ${CHECK_BASE:+"--base=$CHECK_BASE"} "${flags[@]}" -- "$CHECK_PATH"
