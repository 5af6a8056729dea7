# The project's own nREPL, and a workspace with no JDK that reaches it at repl:7888.
x-sandbox:
  addons: [postgres, localstack]

services:
  workspace:
    build:
      context: ../workspace
      args:
        NODE_IMAGE: ${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}
    volumes:
      - ${WORKTREE_PATH}:/workspace
    environment:
      NREPL_HOST: repl
      NREPL_PORT: "7888"

  repl:
    x-sandbox:
      after_addons: true
      host_user: true
    build:
      context: ./repl
      args:
        CLOJURE_IMAGE: ${SANDBOX_CLOJURE_IMAGE:-clojure:temurin-21-tools-deps-1.12.5.1664-bookworm}
        BABASHKA_IMAGE: ${SANDBOX_BABASHKA_IMAGE:-babashka/babashka:1.12.213}
    init: true
    ports:
      - ${NREPL_HOST_PORT}:7888
    volumes:
      - ${WORKTREE_PATH}:/workspace
      - clojure-cache:/cache
    environment:
      REPL_ALIASES: ${REPL_ALIASES:-}
      REPL_COMMAND: ${REPL_COMMAND:-}
      REPL_NREPL_VERSION: ${REPL_NREPL_VERSION:-1.5.1}
      REPL_CIDER_VERSION: ${REPL_CIDER_VERSION:-0.58.0}
      REPL_AWS_BUCKETS: ${REPL_AWS_BUCKETS:-}
      REPL_AWS_QUEUES: ${REPL_AWS_QUEUES:-}
      REPL_AWS_SETUP: ${REPL_AWS_SETUP:-}
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7888"]
      start_interval: 1s
      # The first start downloads the project's dependencies.
      start_period: 15m
      timeout: 10s

volumes:
  clojure-cache:
    x-sandbox:
      shared: true
