# A workspace with Python, pip and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ./workspace
      args:
        PYTHON_IMAGE: ${SANDBOX_PYTHON_IMAGE:-python:3.13.11-slim-bookworm}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # Packages built for Linux stay apart from the host's. nocopy makes a volume the host user's.
      - {type: volume, source: python-venv, target: /workspace/.venv, volume: {nocopy: true}}
      - {type: volume, source: python-cache, target: /cache, volume: {nocopy: true}}
    environment:
      PIP_CACHE_DIR: /cache/pip
      POETRY_CACHE_DIR: /cache/poetry
      # Poetry's own place for environments is its cache, where branches would share one.
      POETRY_VIRTUALENVS_IN_PROJECT: "true"
      UV_CACHE_DIR: /cache/uv
      # Hard links cannot cross volumes.
      UV_LINK_MODE: copy
      # Keeps __pycache__ out of the worktree.
      PYTHONPYCACHEPREFIX: /home/sandbox/.cache/pycache

volumes:
  python-venv:
  python-cache:
    x-sandbox:
      shared: true
