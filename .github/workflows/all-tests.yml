# Runs what .ci/run leaves out to stay within ten minutes. This workflow has not yet been run.
name: All tests

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    name: scripts/test ${{ matrix.option }}
    runs-on: ubuntu-24.04
    # Debian has every program that the tests need, and scripts/setup installs them as root.
    container: node:22-bookworm
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        option: [--all, --team]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Put micromamba on the PATH, for the tests of S3 and of docker-compose.yml
        uses: mamba-org/setup-micromamba@v2

      - run: scripts/test ${{ matrix.option }}
