# The image of workspace.service or of a dev container, with git added and its user handed to the host's.
ARG WORKSPACE_IMAGE
FROM ${WORKSPACE_IMAGE}
USER root
RUN command -v git || \
    if command -v apk; then apk add --no-cache git; \
    else apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*; fi
ARG IMAGE_USER
ARG HOST_USER
COPY *.sh /opt/sandbox-user/
RUN sh /opt/sandbox-user/hand-over.sh "$IMAGE_USER" "$HOST_USER"
