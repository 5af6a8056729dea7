# Moves the go template to the Dockerfile that can add Node.
services:
  workspace:
    build: !override
      context: ../toolchain
      args:
        IMAGE: ${SANDBOX_GO_IMAGE:-golang:1.26.1-bookworm}
        FIRST_ON_PATH: /home/sandbox/go/bin
