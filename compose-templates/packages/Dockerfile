# An image with workspace.packages, which the plugin adds to this folder as packages.txt.
ARG IMAGE
FROM ${IMAGE}
USER root
COPY install.sh packages.txt /opt/sandbox-packages/
RUN sh /opt/sandbox-packages/install.sh
