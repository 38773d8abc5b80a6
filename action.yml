name: agentera
description: Check the plan and progress files that coding agents write

inputs:
  path:
    description: The file to check, or the folder to search for projects
    default: .
  base:
    description: >-
      A revision to compare with. What changed since then is also written to the job's summary.
      It needs the history, so check out with fetch-depth 0
    default: ""
  args:
    description: More flags for `agentera check`, such as --strict or --only-new, split at spaces and line breaks
    default: ""
  version:
    description: The tag of the release to download. The default is the ref that this action is used at
    default: ""

# No other action is used here, because some organisations allow only actions that are pinned to a commit.
runs:
  using: composite
  steps:
    - name: Install agentera
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        ACTION_REF: ${{ github.action_ref }}
        VERSION: ${{ inputs.version }}
      run: bash "$GITHUB_ACTION_PATH/action/run" install
    - name: Check the plans
      shell: bash
      env:
        CHECK_PATH: ${{ inputs.path }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/run" check
