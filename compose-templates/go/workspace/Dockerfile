# The image has git, curl and a C compiler already.
ARG GO_IMAGE=golang:1.26.1-bookworm
FROM ${GO_IMAGE}

ENV PATH=/home/sandbox/go/bin:$PATH LANG=C.UTF-8

# The workspace runs as the host's user, whom the image does not know. A login shell would lose the PATH.
RUN mkdir -p /home/sandbox /workspace /etc/profile.d && chmod 1777 /home/sandbox && \
    echo "export PATH='$PATH'" >/etc/profile.d/sandbox.sh

WORKDIR /workspace
