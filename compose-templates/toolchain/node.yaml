# Goes on top of a back end's template when the repository has a package.json.
services:
  workspace:
    build:
      target: with-node
      args:
        NODE_IMAGE: ${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}
    volumes:
      - {type: volume, source: node-cache, target: /cache-node, volume: {nocopy: true}}
    environment:
      npm_config_cache: /cache-node/npm
      npm_config_store_dir: /cache-node/pnpm
      pnpm_config_store_dir: /cache-node/pnpm
      YARN_GLOBAL_FOLDER: /cache-node/yarn
      COREPACK_HOME: /cache-node/corepack

volumes:
  node-cache:
    x-sandbox:
      shared: true
