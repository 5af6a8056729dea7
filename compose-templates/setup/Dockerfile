# An image after workspace.setup, which the plugin adds to this folder as command.txt, with its variables.txt.
ARG IMAGE
FROM ${IMAGE}
USER root
COPY run.sh command.txt variables.txt /opt/sandbox-setup/
RUN sh /opt/sandbox-setup/run.sh
