ARG CLOJURE_IMAGE=clojure:temurin-21-tools-deps-1.12.5.1664-bookworm
ARG BABASHKA_IMAGE=babashka/babashka:1.12.213

FROM ${BABASHKA_IMAGE} AS babashka

FROM ${CLOJURE_IMAGE}

RUN { command -v curl && command -v git && command -v lein; } >/dev/null || { \
      apt-get update && \
      apt-get install -y --no-install-recommends ca-certificates curl git leiningen && \
      rm -rf /var/lib/apt/lists/*; }

COPY --from=babashka /usr/local/bin/bb /usr/local/bin/bb
COPY start.sh aws-setup.sh nrepl.clj /opt/sandbox/

# The repl runs as the host's user, whom the image does not know. Docker Desktop may show the code as root's.
RUN chmod 755 /opt/sandbox /opt/sandbox/*.sh && chmod 644 /opt/sandbox/*.clj && \
    mkdir -p /home/repl /cache && chmod 1777 /home/repl /cache && \
    git config --system --add safe.directory '*'

# The JVM takes its home from /etc/passwd, not from HOME.
ENV HOME=/home/repl JAVA_TOOL_OPTIONS=-Duser.home=/home/repl LANG=C.UTF-8
WORKDIR /workspace
ENTRYPOINT []
CMD ["/opt/sandbox/start.sh"]
