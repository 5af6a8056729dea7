# A workspace with Ruby, Bundler and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../toolchain
      target: plain
      args:
        IMAGE: ${SANDBOX_RUBY_IMAGE:-ruby:3.4.10-bookworm}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # The image's GEM_HOME. nocopy makes a volume the host user's.
      - {type: volume, source: ruby-gems, target: /usr/local/bundle, volume: {nocopy: true}}
      - {type: volume, source: ruby-cache, target: /cache, volume: {nocopy: true}}
    environment:
      BUNDLE_GLOBAL_GEM_CACHE: "true"
      BUNDLE_USER_CACHE: /cache/bundle

volumes:
  ruby-gems:
  ruby-cache:
    x-sandbox:
      shared: true
