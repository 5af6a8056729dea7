ARG PYTHON_IMAGE=python:3.13.11-slim-bookworm
FROM ${PYTHON_IMAGE}

RUN { command -v git && command -v curl; } >/dev/null || { \
      apt-get update && \
      apt-get install -y --no-install-recommends build-essential ca-certificates curl git less procps && \
      rm -rf /var/lib/apt/lists/*; }

# .venv needs no activating. Until it is made, pip installs in the home folder.
ENV PATH=/workspace/.venv/bin:/home/sandbox/.local/bin:$PATH LANG=C.UTF-8

# The workspace runs as the host's user, whom the image does not know. A login shell would lose the PATH.
RUN mkdir -p /home/sandbox /workspace /etc/profile.d && chmod 1777 /home/sandbox && \
    echo "export PATH='$PATH'" >/etc/profile.d/sandbox.sh

WORKDIR /workspace
