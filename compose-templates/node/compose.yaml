# A workspace with Node, npm and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../workspace
      args:
        NODE_IMAGE: ${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # Packages built for Linux stay apart from the host's. nocopy makes a volume the host user's.
      - {type: volume, source: node-modules, target: /workspace/node_modules, volume: {nocopy: true}}
      - {type: volume, source: node-cache, target: /cache, volume: {nocopy: true}}
    environment:
      npm_config_cache: /cache/npm
      # pnpm would otherwise put its store in the worktree. Its versions differ in the name they read.
      npm_config_store_dir: /cache/pnpm
      pnpm_config_store_dir: /cache/pnpm
      YARN_GLOBAL_FOLDER: /cache/yarn
      COREPACK_HOME: /cache/corepack

volumes:
  node-modules:
  node-cache:
    x-sandbox:
      shared: true
