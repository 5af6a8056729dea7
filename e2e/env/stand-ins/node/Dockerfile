ARG BASE
FROM ${BASE}
COPY node /opt/node
# Like the upstream image, it gives uid 1000 a name.
RUN ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin/ && \
    echo 'node:x:1000:1000::/home/node:/bin/bash' >>/etc/passwd && echo 'node:x:1000:' >>/etc/group
COPY npm-cache /root/.npm
COPY npmrc /root/.npmrc
CMD ["node"]
