# A workspace with Go and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ./workspace
      args:
        GO_IMAGE: ${SANDBOX_GO_IMAGE:-golang:1.26.1-bookworm}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # nocopy makes a volume the host user's.
      - {type: volume, source: go-cache, target: /cache, volume: {nocopy: true}}
    environment:
      GOMODCACHE: /cache/mod
      GOCACHE: /cache/build
      GOPATH: /home/sandbox/go
      # The image says `local`, which refuses a go.mod that asks for a later Go.
      GOTOOLCHAIN: auto

volumes:
  go-cache:
    x-sandbox:
      shared: true
