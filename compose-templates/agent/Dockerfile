# A coding agent as one layer on the workspace's image. It brings its own Node,
# which stays off the PATH so that the project's own is the one that runs.
ARG NODE_IMAGE
ARG WORKSPACE_IMAGE

FROM ${NODE_IMAGE} AS install
ARG PACKAGE
ARG PROGRAM
COPY . /layer/opt/agent/
RUN sh /layer/opt/agent/install.sh "$PACKAGE" "$PROGRAM"

FROM ${WORKSPACE_IMAGE}
ARG PROGRAM
USER root
COPY --from=install /layer/opt/agent /opt/agent
RUN sh /opt/agent/check.sh "$PROGRAM"
