name: app-sandbox-copied-c31714f0
services:
  db:
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
      POSTGRES_PASSWORD: secret
    healthcheck:
      test:
        - CMD
        - pg_isready
        - -h
        - 127.0.0.1
      interval: 1s
      retries: 200
    image: postgres
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
    networks:
      back: null
    ports:
      - mode: ingress
        host_ip: 127.0.0.1
        target: 5432
        published: "27187"
        protocol: tcp
  migrate:
    command:
      - "true"
    depends_on:
      db:
        condition: service_healthy
        required: true
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
    image: node
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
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
      workspace:
        condition: service_started
        required: true
    environment:
      DATABASE_URL: postgres://db/shop
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
      PUBLIC_URL: http://localhost:20781
    env_file:
      - /home/ada/app/web.env
    image: node
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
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
        published: "20781"
        protocol: tcp
      - mode: ingress
        host_ip: 127.0.0.1
        target: 53
        published: "22497"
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
      - type: volume
        source: sandbox-code
        target: /static
        read_only: true
        volume:
          nocopy: true
          subpath: static
  worker:
    command:
      - tail
      - -f
      - /dev/null
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
    image: node
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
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
    cap_drop:
      - ALL
    command: []
    entrypoint:
      - tail
      - -f
      - /dev/null
    environment:
      DATABASE_URL: postgres://db/shop
      ENVIRON_NAME: sandbox
      FEATURE_NAME: copied
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
      PUBLIC_URL: http://localhost:20781
    env_file:
      - /home/ada/app/web.env
    healthcheck:
      disable: true
    image: node
    init: true
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
    networks:
      back: null
      default: null
    pids_limit: 4096
    pull_policy: never
    security_opt:
      - no-new-privileges:true
    user: "0:0"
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
      - type: volume
        source: sandbox-code
        target: /static
        read_only: true
        volume:
          nocopy: true
          subpath: static
      - type: volume
        source: modules
        target: /workspace/node_modules
        volume: {}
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
      - 127.0.0.1,27187,db,5432
      - 127.0.0.1,8000,web,80
      - 127.0.0.1,20781,web,80
    healthcheck:
      disable: true
    image: node:22.22.0-bookworm-slim
    labels:
      docker-sandbox.branch: copied
      docker-sandbox.id: copied-c31714f0
    network_mode: service:workspace
    security_opt:
      - no-new-privileges:true
    stop_signal: SIGKILL
    tmpfs:
      - /tmp
    user: 65534:65534
networks:
  back:
    name: app-sandbox-copied-c31714f0_back
    ipam:
      config:
        - subnet: 10.200.23.64/26
    labels:
      docker-sandbox.id: copied-c31714f0
  default:
    name: app-sandbox-copied-c31714f0_default
    ipam:
      config:
        - subnet: 10.200.23.128/26
    labels:
      docker-sandbox.id: copied-c31714f0
volumes:
  modules:
    name: app-sandbox-copied-c31714f0_modules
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
