# The worker image of `run --swarm`. Its context is a folder that holds the plugin, built for Linux.
ARG DEBIAN_IMAGE=debian:12.12-slim
FROM ${DEBIAN_IMAGE}

RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates git git-lfs && \
    git lfs install --system --skip-repo && \
    rm -rf /var/lib/apt/lists/*

COPY docker-sandbox /usr/local/bin/
ENV LANG=C.UTF-8
ENTRYPOINT ["docker-sandbox"]
