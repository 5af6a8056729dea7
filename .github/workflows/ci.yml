name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      # .ci/run wants root on Debian, and starts an engine of its own.
      - name: Run every check
        run: >-
          docker run --rm --init --privileged --cgroupns host --volume "$PWD:/source:ro" --volume /root/.cache --volume /tmp
          --volume "$RUNNER_TEMP/micromamba:/opt/micromamba:ro" golang:1.26-bookworm
          sh -ec 'git config --global safe.directory "*"; git clone /source /tmp/work; PATH=$PATH:/opt/micromamba /tmp/work/.ci/run'

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: docker/setup-qemu-action@v3
        if: vars.WORKER_REPOSITORY
      - uses: docker/login-action@v3
        if: vars.WORKER_REPOSITORY
        with:
          registry: ${{ vars.WORKER_REGISTRY }}
          username: ${{ vars.WORKER_REGISTRY_USER }}
          password: ${{ secrets.WORKER_REGISTRY_TOKEN }}
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean ${{ !vars.WORKER_REPOSITORY && '--skip=docker' || '' }}
        env:
          WORKER_REPOSITORY: ${{ vars.WORKER_REPOSITORY }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
