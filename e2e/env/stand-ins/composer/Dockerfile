# Composer as one file is in neither Debian nor conda-forge. This gives the php template's Dockerfile
# a file to copy, and tells whoever runs it.
ARG BASE
FROM ${BASE}
RUN printf '#!/bin/sh\necho "composer: the stand-in image has no Composer" >&2\nexit 127\n' >/usr/bin/composer && \
    chmod 755 /usr/bin/composer
