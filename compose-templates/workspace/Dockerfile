ARG NODE_IMAGE=node:22.22.0-bookworm-slim
FROM ${NODE_IMAGE}

RUN { command -v git && command -v bash && command -v curl; } >/dev/null || { \
      apt-get update && \
      apt-get install -y --no-install-recommends bash ca-certificates curl git less procps && \
      rm -rf /var/lib/apt/lists/*; }

# The workspace runs as the host's user, whom the image does not know.
RUN mkdir -p /home/sandbox /workspace && chmod 1777 /home/sandbox

ENV LANG=C.UTF-8
WORKDIR /workspace
