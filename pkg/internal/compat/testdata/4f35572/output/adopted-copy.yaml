name: shop-sandbox-proposal-10a62e39
services:
  db:
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: proposal
      POSTGRES_PASSWORD: secret
    healthcheck:
      test:
        - CMD
        - pg_isready
        - -h
        - 127.0.0.1
      interval: 1s
      retries: 200
    image: docker-sandbox-stand-in/postgres:d3ab770dd8a8
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    mem_limit: "1073741824"
    memswap_limit: "1073741824"
    networks:
      back: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 5432
        published: "23721"
        protocol: tcp
    volumes:
      - type: volume
        source: db-var-lib-postgresql-data-74821c
        target: /var/lib/postgresql/data
  migrate:
    command:
      - "true"
    depends_on:
      db:
        condition: service_healthy
        required: true
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: proposal
    image: docker-sandbox-stand-in/node:54d767e3905e
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    mem_limit: "1073741824"
    memswap_limit: "1073741824"
    networks:
      default: null
    stop_signal: SIGKILL
  web:
    command:
      - tail
      - -f
      - /dev/null
    depends_on:
      migrate:
        condition: service_completed_successfully
        required: true
    environment:
      DATABASE_URL: postgres://db/shop
      ENVIRON_NAME: sandbox
      FEATURE_NAME: proposal
      PUBLIC_URL: http://localhost:29587
      STAGE: proposed
    image: docker-sandbox-stand-in/node:54d767e3905e
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    mem_limit: "1073741824"
    memswap_limit: "1073741824"
    networks:
      back:
        aliases:
          - shop-web
      default:
        aliases:
          - shop-web
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 80
        published: "29587"
        protocol: tcp
      - mode: ingress
        host_ip: 127.0.0.1
        target: 53
        published: "24199"
        protocol: udp
    stop_signal: SIGKILL
    volumes:
      - type: volume
        source: sandbox-code
        target: /app
        volume:
          nocopy: true
      - type: volume
        source: modules
        target: /app/node_modules
        volume: {}
  worker:
    command:
      - tail
      - -f
      - /dev/null
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: proposal
    image: docker-sandbox-stand-in/node:54d767e3905e
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    mem_limit: "1073741824"
    memswap_limit: "1073741824"
    networks:
      default: null
    stop_signal: SIGKILL
    volumes:
      - type: bind
        source: /home/ada/outside
        target: /outside
        read_only: true
        bind:
          create_host_path: true
  workspace:
    build:
      context: /home/ada/state/cache/templates/000000000000/workspace
      dockerfile: Dockerfile
      args:
        NODE_IMAGE: docker-sandbox-stand-in/node:54d767e3905e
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
      FEATURE_NAME: proposal
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
    healthcheck:
      disable: true
    image: docker-sandbox/workspace:f5ddbb99c0dd
    init: true
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    mem_limit: "1073741824"
    memswap_limit: "1073741824"
    networks:
      back: null
      default: null
    pids_limit: 4096
    security_opt:
      - no-new-privileges:true
    user: "0:0"
    volumes:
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
      - 127.0.0.1,5432,db,5432
      - 127.0.0.1,23721,db,5432
      - 127.0.0.1,8000,web,80
      - 127.0.0.1,29587,web,80
    healthcheck:
      disable: true
    image: docker-sandbox-stand-in/node:54d767e3905e
    labels:
      docker-sandbox.branch: proposal
      docker-sandbox.id: proposal-10a62e39
    network_mode: service:workspace
    security_opt:
      - no-new-privileges:true
    stop_signal: SIGKILL
    tmpfs:
      - /tmp
    user: 65534:65534
networks:
  back:
    name: shop-sandbox-proposal-10a62e39_back
    ipam:
      config:
        - subnet: 198.19.4.64/26
    labels:
      docker-sandbox.id: proposal-10a62e39
  default:
    name: shop-sandbox-proposal-10a62e39_default
    ipam:
      config:
        - subnet: 198.19.4.128/26
    labels:
      docker-sandbox.id: proposal-10a62e39
volumes:
  db-var-lib-postgresql-data-74821c:
    name: shop-sandbox-proposal-10a62e39_db-var-lib-postgresql-data-74821c
    labels:
      docker-sandbox.id: proposal-10a62e39
  modules:
    name: shop-sandbox-proposal-10a62e39_modules
    labels:
      docker-sandbox.id: proposal-10a62e39
  sandbox-code:
    name: shop-sandbox-proposal-10a62e39_sandbox-code
    labels:
      docker-sandbox.id: proposal-10a62e39
  sandbox-home:
    name: shop-sandbox-proposal-10a62e39_sandbox-home
    labels:
      docker-sandbox.id: proposal-10a62e39
