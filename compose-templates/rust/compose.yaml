# A workspace with Rust, Cargo and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../toolchain
      target: plain
      args:
        IMAGE: ${SANDBOX_RUST_IMAGE:-rust:1.98.0-bookworm}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # nocopy makes a volume the host user's.
      - {type: volume, source: rust-target, target: /workspace/target, volume: {nocopy: true}}
      - {type: volume, source: rust-cache, target: /cache, volume: {nocopy: true}}
    environment:
      CARGO_HOME: /cache/cargo
      CARGO_INSTALL_ROOT: /home/sandbox/.local

volumes:
  rust-target:
  rust-cache:
    x-sandbox:
      shared: true
