name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install the GNU tools that the scripted cases call
        if: runner.os == 'macOS'
        run: |
          brew install coreutils gnu-sed grep
          for formula in coreutils gnu-sed grep; do
            echo "$(brew --prefix "$formula")/libexec/gnubin"
          done >> "$GITHUB_PATH"
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: cargo test --locked

  action:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # This one is not strict, because the ERPAVal example commits its sessions, which gives a warning.
      - uses: ./
        with:
          path: fixtures/examples
      - uses: ./
        with:
          path: fixtures/examples/sound
          args: |
            --strict
            --quiet
