ARG IMAGE=scratch
FROM ${IMAGE}
COPY serve.js /
RUN node --check /serve.js
CMD ["node", "/serve.js"]
