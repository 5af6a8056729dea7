# Neither Debian nor conda-forge has Babashka. This gives the repl's Dockerfile a file to
# copy, and tells whoever runs it.
ARG BASE
FROM ${BASE}
RUN printf '#!/bin/sh\necho "bb: the stand-in image has no Babashka" >&2\nexit 127\n' >/usr/local/bin/bb && \
    chmod 755 /usr/local/bin/bb
