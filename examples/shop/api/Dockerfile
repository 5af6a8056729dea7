ARG NODE_IMAGE=node:22.22.0-bookworm-slim
FROM ${NODE_IMAGE}
WORKDIR /app/api
RUN mkdir node_modules
CMD ["sh", "-c", "node migrate.js && exec node server.js"]
