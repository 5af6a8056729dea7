# A service's own image with git added, for workspace.service.
ARG WORKSPACE_IMAGE
FROM ${WORKSPACE_IMAGE}
USER root
RUN command -v git || \
    if command -v apk; then apk add --no-cache git; \
    else apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*; fi
