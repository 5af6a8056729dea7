ARG NODE_IMAGE=node:22.22.0-bookworm-slim
FROM ${NODE_IMAGE}
COPY . /web
CMD ["node", "/web/server.js"]
