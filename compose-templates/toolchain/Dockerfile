# A workspace on a language's official image. FLAVOR names the stage with that language's additions.
ARG IMAGE
ARG FLAVOR=base
ARG NODE_IMAGE=node:22.22.0-bookworm-slim
ARG COMPOSER_IMAGE=composer:2

FROM ${IMAGE} AS base
USER root
RUN { command -v git && command -v curl; } >/dev/null || { \
      apt-get update && \
      apt-get install -y --no-install-recommends build-essential ca-certificates curl git less procps unzip && \
      rm -rf /var/lib/apt/lists/*; }
ENV LANG=C.UTF-8

FROM base AS gradle
# The image's own Gradle home is for one user. The link shares the wrapper's downloads.
COPY clean-in-place.gradle /gradle/init.d/
RUN ln -s /cache /gradle/wrapper && chmod -R a+rX /gradle && chmod 1777 /gradle

FROM ${COMPOSER_IMAGE} AS composer

FROM base AS php
COPY --from=composer /usr/bin/composer /usr/local/bin/
# The official image has none of the extensions that Laravel and Symfony apps usually need.
RUN ! command -v docker-php-ext-install >/dev/null || { \
      apt-get update && \
      apt-get install -y --no-install-recommends libgmp-dev libicu-dev libjpeg-dev libpng-dev libpq-dev libzip-dev && \
      docker-php-ext-configure gd --with-jpeg && \
      docker-php-ext-install -j"$(nproc)" bcmath exif gd gmp intl mysqli pcntl pdo_mysql pdo_pgsql zip && \
      rm -rf /var/lib/apt/lists/*; }

FROM ${FLAVOR} AS plain
ARG FIRST_ON_PATH=/home/sandbox/.local/bin
ENV PATH=${FIRST_ON_PATH}:$PATH
# The workspace runs as the host's user, whom the image does not know. A login shell would lose the PATH.
RUN mkdir -p /home/sandbox /workspace /etc/profile.d && chmod 1777 /home/sandbox && \
    echo "export PATH='$PATH'" >/etc/profile.d/sandbox.sh
WORKDIR /workspace

FROM ${NODE_IMAGE} AS node
RUN mkdir -p /layer && cp -a "$(dirname "$(dirname "$(node -p process.execPath)")")" /layer/node && \
    for yarn in /opt/yarn-*; do [ ! -d "$yarn" ] || cp -a "$yarn" /layer/; done

FROM plain AS with-node
COPY --from=node /layer /opt
# Node 25 and later need libatomic.
RUN for tool in node npm npx corepack yarn; do [ ! -e "/opt/node/bin/$tool" ] || ln -sf "/opt/node/bin/$tool" /usr/local/bin/; done && \
    node --version || { apt-get update && apt-get install -y --no-install-recommends libatomic1 && rm -rf /var/lib/apt/lists/*; }
