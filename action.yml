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
    description: More flags for `agentera check`, such as --strict or --only-new, split at spaces and line breaks
    default: ""

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/run" download
    - id: cache
      if: steps.download.outputs.source != ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/agentera
        key: agentera-${{ runner.os }}-${{ runner.arch }}-${{ steps.download.outputs.source }}
    - if: steps.download.outputs.source != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" compile
    - shell: bash
      env:
        CHECK_PATH: ${{ inputs.path }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/run" check
