name: app-sandbox-copied-c31714f0
services:
  workspace:
    build:
      context: /home/ada/state/cache/templates/000000000000/python/workspace
      dockerfile: Dockerfile
      args:
        PYTHON_IMAGE: python:3.13.11-slim-bookworm
      labels:
        docker-sandbox.shared: "true"
    cap_drop:
      - ALL
    command: []
    entrypoint:
      - tail
      - -f
      - /dev/null
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
      PIP_CACHE_DIR: /cache/pip
      POETRY_CACHE_DIR: /cache/poetry
      POETRY_VIRTUALENVS_IN_PROJECT: "true"
      PYTHONPYCACHEPREFIX: /home/sandbox/.cache/pycache
      UV_CACHE_DIR: /cache/uv
      UV_LINK_MODE: copy
    healthcheck:
      disable: true
    image: docker-sandbox/workspace:e87faa02c41d
    init: true
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
    networks:
      default: null
    pids_limit: 4096
    security_opt:
      - no-new-privileges:true
    user: "0:0"
    volumes:
      - type: volume
        source: python-venv
        target: /workspace/.venv
        volume:
          nocopy: true
      - type: volume
        source: python-cache
        target: /cache
        volume:
          nocopy: true
      - type: volume
        source: sandbox-code
        target: /workspace
        volume:
          nocopy: true
      - type: volume
        source: sandbox-home
        target: /home/sandbox
        volume:
          nocopy: true
    working_dir: /workspace
networks:
  default:
    name: app-sandbox-copied-c31714f0_default
    ipam:
      config:
        - subnet: 10.200.23.64/26
    labels:
      docker-sandbox.id: copied-c31714f0
volumes:
  python-cache:
    name: docker-sandbox-python-cache-0
    external: true
  python-venv:
    name: app-sandbox-copied-c31714f0_python-venv
    labels:
      docker-sandbox.id: copied-c31714f0
  sandbox-code:
    name: app-sandbox-copied-c31714f0_sandbox-code
    labels:
      docker-sandbox.id: copied-c31714f0
  sandbox-home:
    name: app-sandbox-copied-c31714f0_sandbox-home
    labels:
      docker-sandbox.id: copied-c31714f0
