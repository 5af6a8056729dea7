# Moves the python template to the Dockerfile that can add Node.
services:
  workspace:
    build: !override
      context: ../toolchain
      args:
        IMAGE: ${SANDBOX_PYTHON_IMAGE:-python:3.13.11-slim-bookworm}
        FIRST_ON_PATH: /workspace/.venv/bin:/home/sandbox/.local/bin
