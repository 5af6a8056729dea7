# A workspace with Elixir, Erlang and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../toolchain
      target: plain
      args:
        IMAGE: ${SANDBOX_ELIXIR_IMAGE:-elixir:1.19.5}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # nocopy makes a volume the host user's.
      - {type: volume, source: elixir-build, target: /workspace/_build, volume: {nocopy: true}}
      - {type: volume, source: elixir-deps, target: /workspace/deps, volume: {nocopy: true}}
      - {type: volume, source: elixir-cache, target: /cache, volume: {nocopy: true}}
    environment:
      HEX_HOME: /cache/hex

volumes:
  elixir-build:
  elixir-deps:
  elixir-cache:
    x-sandbox:
      shared: true
