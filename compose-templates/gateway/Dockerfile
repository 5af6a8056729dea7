# The one way in and out of a sandbox that has network.allow: Squid decides what
# gets out, and nginx relays published ports and adds API keys.
ARG DEBIAN_IMAGE=debian:12.12-slim
FROM ${DEBIAN_IMAGE}

RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates libnginx-mod-stream nginx squid && \
    rm -rf /var/lib/apt/lists/*

COPY *.sh /gateway/
RUN chmod 755 /gateway /gateway/*
USER proxy
CMD ["/gateway/start.sh"]
