ARG BASE
FROM ${BASE}
COPY redis /opt/redis
ENV PATH=$PATH:/opt/redis/bin
VOLUME /data
WORKDIR /data
EXPOSE 6379
CMD ["redis-server"]
