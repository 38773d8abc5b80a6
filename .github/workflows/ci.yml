name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  action:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      # Not strict: the ERPAVal example commits its sessions, which rightly draws a warning.
      - uses: ./
        with:
          path: fixtures/examples
      - uses: ./
        with:
          path: fixtures/examples/sound
          args: --strict
