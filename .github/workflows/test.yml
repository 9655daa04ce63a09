# SPDX-License-Identifier: GPL-2.0-only
name: test

on:
  push:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The weekly and manual runs cover every kernel, from Debian's current packages.
        target: >-
          ${{ fromJSON((github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
              && '["test-all", "test-slow"]' || '["test", "test-debug"]') }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 300
    steps:
      - name: Install what checking out takes
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make zstd
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          echo "WEEK=$(date +%G-%V)" >>"$GITHUB_ENV"
      - uses: actions/checkout@v4
      - if: matrix.target == 'test' || matrix.target == 'test-debug'
        uses: actions/cache@v4
        with:
          path: ~/.cache/bluefield-pmu
          key: ${{ matrix.target }}-${{ env.WEEK }}-${{ hashFiles('tests/emulator/configs/*') }}
      - run: make ${{ matrix.target }}
