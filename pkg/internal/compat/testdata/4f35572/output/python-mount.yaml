name: app-sandbox-mounted-ae042fef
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
      FEATURE_NAME: mounted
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
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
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
      - type: bind
        source: /home/ada/app/.worktrees/mounted
        target: /workspace
      - type: bind
        source: /home/ada/app/.git/sandbox/mounted-ae042fef/gitlink
        target: /workspace/.git
        read_only: true
      - type: volume
        source: sandbox-home
        target: /home/sandbox
        volume:
          nocopy: true
      - type: volume
        source: sandbox-git
        target: /sandbox/git
        volume:
          nocopy: true
      - type: bind
        source: /home/ada/app/.git/objects
        target: /sandbox/objects/0
        read_only: true
    working_dir: /workspace
networks:
  default:
    name: app-sandbox-mounted-ae042fef_default
    ipam:
      config:
        - subnet: 10.200.184.192/26
    labels:
      docker-sandbox.id: mounted-ae042fef
volumes:
  python-cache:
    name: docker-sandbox-python-cache-0
    external: true
  python-venv:
    name: app-sandbox-mounted-ae042fef_python-venv
    labels:
      docker-sandbox.id: mounted-ae042fef
  sandbox-git:
    name: app-sandbox-mounted-ae042fef_sandbox-git
    labels:
      docker-sandbox.id: mounted-ae042fef
  sandbox-home:
    name: app-sandbox-mounted-ae042fef_sandbox-home
    labels:
      docker-sandbox.id: mounted-ae042fef
