ARG BASE
FROM ${BASE}
COPY moto /opt/moto
COPY server.py /opt/
VOLUME /var/lib/localstack
EXPOSE 4566
ENTRYPOINT ["/opt/moto/bin/python", "-u", "/opt/server.py"]
