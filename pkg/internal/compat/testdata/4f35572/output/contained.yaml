name: contained-sandbox-topic-cc607a27
services:
  sandbox-gateway:
    build:
      context: /home/ada/state/cache/templates/000000000000/gateway
      dockerfile: Dockerfile
      args:
        DEBIAN_IMAGE: docker-sandbox-stand-in/debian:292b9ce930b2
      labels:
        docker-sandbox.shared: "true"
    cap_drop:
      - ALL
    environment:
      GATEWAY_PORTS: |
        load_module /usr/lib/nginx/modules/ngx_stream_module.so;
        pid /tmp/ports.pid;
        error_log stderr crit;
        events { worker_connections 4096; }
        stream {
          # A service's address changes with its container, so names are looked up as they are used.
          resolver 127.0.0.11 valid=1s ipv6=off;
          proxy_half_close on;
          proxy_timeout 30d;
        }
      GATEWAY_SQUID: |
        http_port 3128
        visible_hostname sandbox-gateway
        pid_filename none
        cache_log /dev/stderr
        debug_options ALL,0
        cache deny all
        cache_mem 0
        max_filedescriptors 4096
        pinger_enable off
        digest_generation off
        netdb_filename none
        shutdown_lifetime 0 seconds
        via off
        forwarded_for delete
        negative_dns_ttl 5 seconds
        positive_dns_ttl 1 minute
        read_timeout 1 hour

        acl inside src 198.19.5.0/26
        acl allowed annotate_transaction verdict=allowed
        acl private annotate_transaction verdict=private
        acl unlisted annotate_transaction verdict=unlisted
        logformat verdicts request %>a %>rd %>rP %note{verdict}
        access_log stdio:/dev/stdout logformat=verdicts inside

        http_access deny !inside
        http_access deny manager

        # The APIs of the agents that are running.
        external_acl_type agents cache=0 children-startup=1 children-max=4 queue-size=4096 ipv4 %>rd %>rP /gateway/is-open.sh
        acl agents external agents
        http_access allow agents allowed

        # These two look names up, so they must follow a match of the name: a look-up alone can carry data out.
        acl within dst 198.19.5.0/26
        acl forbidden dst 224.0.0.0/3
        acl forbidden dst fc00::/7
        acl forbidden dst 0.0.0.0/8
        acl forbidden dst 10.0.0.0/8
        acl forbidden dst 127.0.0.0/8
        acl forbidden dst ff00::/8
        acl forbidden dst fe80::/9
        acl forbidden dst 100.64.0.0/10
        acl forbidden dst 172.16.0.0/12
        acl forbidden dst 198.18.0.0/16
        acl forbidden dst 198.19.0.0/17
        acl forbidden dst 198.19.128.0/18
        acl forbidden dst 198.19.192.0/21
        acl forbidden dst 198.19.201.0/24
        acl forbidden dst 198.19.202.0/23
        acl forbidden dst 198.19.204.0/22
        acl forbidden dst 198.19.208.0/20
        acl forbidden dst 198.19.224.0/19
        acl forbidden dst 169.254.0.0/16
        acl forbidden dst 192.168.0.0/16
        acl forbidden dst 192.0.0.0/24
        acl forbidden dst 64:ff9b:1::/48
        acl forbidden dst ::1/128

        acl services dstdom_regex -n -i ^workspace$$
        http_access allow services within

        acl ports0 port 80 443
        acl addresses0 dst -n 198.19.200.0/24
        acl names0 dstdom_regex -n -i ^allowed\.test$$
        http_access allow ports0 addresses0 allowed
        http_access deny ports0 names0 forbidden private
        http_access allow ports0 names0 allowed

        acl ports8443 port 8443
        acl names8443 dstdom_regex -n -i \.wild\.test$$
        http_access deny ports8443 names8443 forbidden private
        http_access allow ports8443 names8443 allowed

        http_access deny unlisted
    image: docker-sandbox/gateway:17efe63ac5cf
    init: true
    labels:
      docker-sandbox.branch: topic
      docker-sandbox.id: topic-cc607a27
    logging:
      driver: json-file
      options:
        max-file: "2"
        max-size: 5m
    networks:
      default: null
      sandbox-egress:
        priority: 1
    pids_limit: 512
    read_only: true
    security_opt:
      - no-new-privileges:true
    stop_signal: SIGKILL
    sysctls:
      net.ipv4.ip_forward: "0"
    tmpfs:
      - /tmp:mode=1777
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
    cpus: 0.5
    command: []
    dns:
      - 127.0.0.1
    entrypoint:
      - tail
      - -f
      - /dev/null
    environment:
      ENVIRON_NAME: sandbox
      FEATURE_NAME: topic
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: safe.directory
      GIT_CONFIG_VALUE_0: '*'
      HOME: /home/sandbox
      HTTP_PROXY: http://sandbox-gateway:3128
      HTTPS_PROXY: http://sandbox-gateway:3128
      NO_PROXY: 0.0.0.0,127.0.0.1,198.19.5.0/26,::1,localhost,sandbox-gateway,workspace
      http_proxy: http://sandbox-gateway:3128
      https_proxy: http://sandbox-gateway:3128
      no_proxy: 0.0.0.0,127.0.0.1,198.19.5.0/26,::1,localhost,sandbox-gateway,workspace
    healthcheck:
      disable: true
    image: docker-sandbox/workspace:f5ddbb99c0dd
    init: true
    labels:
      docker-sandbox.branch: topic
      docker-sandbox.id: topic-cc607a27
    mem_limit: "536870912"
    memswap_limit: "536870912"
    networks:
      default: null
    pids_limit: 1000
    security_opt:
      - no-new-privileges:true
    user: "0:0"
    volumes:
      - type: bind
        source: /home/ada/contained/.worktrees/topic
        target: /workspace
      - type: bind
        source: /home/ada/contained/.git/sandbox/topic-cc607a27/gitlink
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
        source: /home/ada/contained/.git/objects
        target: /sandbox/objects/0
        read_only: true
    working_dir: /workspace
networks:
  default:
    name: contained-sandbox-topic-cc607a27_default
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true"
    ipam:
      config:
        - subnet: 198.19.5.0/26
    internal: true
    labels:
      docker-sandbox.id: topic-cc607a27
    enable_ipv6: false
  sandbox-egress:
    name: contained-sandbox-topic-cc607a27_sandbox-egress
    ipam:
      config:
        - subnet: 198.19.5.64/26
    labels:
      docker-sandbox.id: topic-cc607a27
volumes:
  sandbox-git:
    name: contained-sandbox-topic-cc607a27_sandbox-git
    labels:
      docker-sandbox.id: topic-cc607a27
  sandbox-home:
    name: contained-sandbox-topic-cc607a27_sandbox-home
    labels:
      docker-sandbox.id: topic-cc607a27
