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
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 300
    env:
      # The weekly and manual runs cover every kernel, from Debian's current packages.
      ALL: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}
    steps:
      - name: Install what checking out takes
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make zstd
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          echo "WEEK=$(date +%G-%V)" >>"$GITHUB_ENV"
      - uses: actions/checkout@v4
      - if: env.ALL != 'true'
        uses: actions/cache@v4
        with:
          path: ~/.cache/bluefield-pmu
          key: kernels-${{ env.WEEK }}-${{ hashFiles('tests/emulator/configs/*') }}
      - if: env.ALL != 'true'
        run: make test
      - if: env.ALL == 'true'
        run: make test-all test-slow
