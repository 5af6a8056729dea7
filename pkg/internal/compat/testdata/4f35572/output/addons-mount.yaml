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
  redis:
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --protected-mode
      - "no"
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
    healthcheck:
      test:
        - CMD-SHELL
        - redis-cli ping | grep -q PONG
      timeout: 10s
      start_period: 2m0s
      start_interval: 500ms
    image: redis:8.2.3-bookworm
    labels:
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
    networks:
      default: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 6379
        published: "27087"
        protocol: tcp
    volumes:
      - type: volume
        source: redis-data
        target: /data
        volume: {}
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
      DEBUG: "1"
      ENVIRON_NAME: sandbox
      FEATURE_NAME: mounted
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
      JDBC_DATABASE_URL: jdbc:postgresql://postgres:5432/sandbox?user=sandbox&password=sandbox
      PGDATABASE: sandbox
      PGHOST: postgres
      PGPASSWORD: sandbox
      PGPORT: "5432"
      PGUSER: sandbox
      REDIS_URL: redis://redis:6379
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
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 61000
        published: "23461"
        protocol: tcp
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
  workspace-localhost:
    cap_drop:
      - ALL
    depends_on:
      workspace:
        condition: service_started
        restart: true
        required: true
    entrypoint:
      - node
      - -e
      - |
        // Relays TCP. Each argument is LISTEN_HOST,LISTEN_PORT,HOST,PORT.
        const net = require('node:net');
        const listening = process.argv.slice(1).map((rule) => new Promise((settle) => {
          const [address, from, host, port] = rule.split(',');
          net.createServer({ allowHalfOpen: true }, (near) => {
            const far = net.connect({ host, port, allowHalfOpen: true, autoSelectFamily: true });
            near.on('error', () => far.destroy()).pipe(far).on('error', () => near.destroy()).pipe(near);
          }).on('error', (error) => settle(console.error(error.message))).listen(from, address, settle);
        }));
        Promise.all(listening).then(() => require('node:fs').writeFileSync('/tmp/ready', ''));
        setInterval(() => {}, 2 ** 30);
      - 0.0.0.0,61000,localhost,3000
    healthcheck:
      disable: true
    image: node:22.22.0-bookworm-slim
    labels:
      docker-sandbox.branch: mounted
      docker-sandbox.id: mounted-ae042fef
    network_mode: service:workspace
    security_opt:
      - no-new-privileges:true
    stop_signal: SIGKILL
    tmpfs:
      - /tmp
    user: 65534:65534
networks:
  default:
    name: app-sandbox-mounted-ae042fef_default
    ipam:
      config:
        - subnet: 10.200.184.192/26
    labels:
      docker-sandbox.id: mounted-ae042fef
volumes:
  localstack-data:
    name: app-sandbox-mounted-ae042fef_localstack-data
    labels:
      docker-sandbox.id: mounted-ae042fef
  postgres-data:
    name: app-sandbox-mounted-ae042fef_postgres-data
    labels:
      docker-sandbox.id: mounted-ae042fef
  redis-data:
    name: app-sandbox-mounted-ae042fef_redis-data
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
