name: app-sandbox-mounted-ae042fef
services:
  localstack:
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
      LOCALSTACK_HOST: localstack:4566
      SQS_ENDPOINT_STRATEGY: path
    healthcheck:
      test:
        - CMD
        - curl
        - --fail
        - --silent
        - --output
        - /dev/null
        - http://127.0.0.1:4566/_localstack/health
      timeout: 10s
      start_period: 3m0s
      start_interval: 1s
    image: localstack/localstack:4.14.0
    labels:
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
    networks:
      default: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 4566
        published: "29455"
        protocol: tcp
    volumes:
      - type: volume
        source: localstack-data
        target: /var/lib/localstack
        volume: {}
  postgres:
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
      PGUSER: sandbox
      POSTGRES_DB: sandbox
      POSTGRES_PASSWORD: sandbox
      POSTGRES_USER: sandbox
    healthcheck:
      test:
        - CMD
        - pg_isready
        - --quiet
        - --host
        - 127.0.0.1
      timeout: 10s
      start_period: 2m0s
      start_interval: 500ms
    image: postgres:17.7-bookworm
    labels:
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
    networks:
      default: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 5432
        published: "23034"
        protocol: tcp
    stop_signal: SIGINT
    volumes:
      - type: volume
        source: postgres-data
        target: /var/lib/postgresql/data
        volume: {}
  repl:
    build:
      context: /home/ada/state/cache/templates/000000000000/clojure/repl
      dockerfile: Dockerfile
      args:
        BABASHKA_IMAGE: babashka/babashka:1.12.213
        CLOJURE_IMAGE: clojure:temurin-21-tools-deps-1.12.5.1664-bookworm
      labels:
        docker-sandbox.shared: "true"
    depends_on:
      localstack:
        condition: service_healthy
        required: true
      postgres:
        condition: service_healthy
        required: true
    environment:
      AWS_ACCESS_KEY_ID: test
      AWS_DEFAULT_REGION: us-east-1
      AWS_ENDPOINT_URL: http://localstack:4566
      AWS_REGION: us-east-1
      AWS_SECRET_ACCESS_KEY: test
      DATABASE_URL: postgresql://sandbox:sandbox@postgres:5432/sandbox
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
      JDBC_DATABASE_URL: jdbc:postgresql://postgres:5432/sandbox?user=sandbox&password=sandbox
      PGDATABASE: sandbox
      PGHOST: postgres
      PGPASSWORD: sandbox
      PGPORT: "5432"
      PGUSER: sandbox
      REPL_ALIASES: ""
      REPL_AWS_BUCKETS: ""
      REPL_AWS_QUEUES: ""
      REPL_AWS_SETUP: ""
      REPL_CIDER_VERSION: 0.58.0
      REPL_COMMAND: ""
      REPL_NREPL_VERSION: 1.5.1
    healthcheck:
      test:
        - CMD
        - bash
        - -c
        - ': </dev/tcp/127.0.0.1/7888'
      timeout: 10s
      start_period: 15m0s
      start_interval: 1s
    image: docker-sandbox/repl:e2e303004299
    init: true
    labels:
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
    networks:
      default: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 7888
        published: "17163"
        protocol: tcp
    user: "0:0"
    volumes:
      - type: bind
        source: /home/ada/app/.worktrees/mounted
        target: /workspace
      - type: bind
        source: /home/ada/app/.git/sandbox/mounted-ae042fef/gitlink
        target: /workspace/.git
        read_only: true
      - type: bind
        source: /home/ada/state/cache/decoys/mounted-ae042fef
        target: /workspace/.nrepl-port
      - type: volume
        source: clojure-cache
        target: /cache
        volume: {}
      - type: volume
        source: sandbox-git
        target: /sandbox/git
        read_only: true
        volume:
          nocopy: true
      - type: bind
        source: /home/ada/app/.git/objects
        target: /sandbox/objects/0
        read_only: true
  workspace:
    build:
      context: /home/ada/state/cache/templates/000000000000/workspace
      dockerfile: Dockerfile
      args:
        NODE_IMAGE: node:22.22.0-bookworm-slim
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
      AWS_ACCESS_KEY_ID: test
      AWS_DEFAULT_REGION: us-east-1
      AWS_ENDPOINT_URL: http://localstack:4566
      AWS_REGION: us-east-1
      AWS_SECRET_ACCESS_KEY: test
      DATABASE_URL: postgresql://sandbox:sandbox@postgres:5432/sandbox
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
      JDBC_DATABASE_URL: jdbc:postgresql://postgres:5432/sandbox?user=sandbox&password=sandbox
      NREPL_HOST: repl
      NREPL_PORT: "7888"
      PGDATABASE: sandbox
      PGHOST: postgres
      PGPASSWORD: sandbox
      PGPORT: "5432"
      PGUSER: sandbox
    healthcheck:
      disable: true
    image: docker-sandbox/workspace:50b22283e29a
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
  clojure-cache:
    name: docker-sandbox-clojure-cache-0
    external: true
  localstack-data:
    name: app-sandbox-mounted-ae042fef_localstack-data
    labels:
      docker-sandbox.id: mounted-ae042fef
  postgres-data:
    name: app-sandbox-mounted-ae042fef_postgres-data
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
