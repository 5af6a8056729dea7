# A workspace with Node and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../workspace
      args:
        NODE_IMAGE: ${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}
    volumes:
      - ${WORKTREE_PATH}:/workspace
