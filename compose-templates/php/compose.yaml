# A workspace with PHP, Composer and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../toolchain
      target: plain
      args:
        IMAGE: ${SANDBOX_PHP_IMAGE:-php:8.4.24-cli-bookworm}
        COMPOSER_IMAGE: ${SANDBOX_COMPOSER_IMAGE:-composer:2.10.2}
        FLAVOR: php
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # nocopy makes a volume the host user's.
      - {type: volume, source: php-vendor, target: /workspace/vendor, volume: {nocopy: true}}
      - {type: volume, source: php-cache, target: /cache, volume: {nocopy: true}}
    environment:
      COMPOSER_CACHE_DIR: /cache/composer
      # The workspace is root on a rootless engine.
      COMPOSER_ALLOW_SUPERUSER: "1"

volumes:
  php-vendor:
  php-cache:
    x-sandbox:
      shared: true
