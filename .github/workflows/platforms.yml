# What .ci/run cannot reach: the upstream images, macOS and Windows. A release does not wait for these jobs.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  upstream-images:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      # As root, the tests can act as another user and make namespaces.
      - name: Run the end-to-end tests on the runner's engine
        run: sudo env "PATH=$PATH:$RUNNER_TEMP/micromamba" make e2e-upstream

  unit:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # One package needs a Gitea server, so it is left to .ci/run.
      - name: Run the unit tests
        run: |
          E2E_GITHUB_API=$(e2e/env/github-api.sh)
          E2E_GITHUB_SCHEMA=$(e2e/env/github-api.sh graphql)
          export E2E_GITHUB_API E2E_GITHUB_SCHEMA
          go list ./pkg/... | grep -v '/forge/gitea$' | xargs go test -timeout 30m
