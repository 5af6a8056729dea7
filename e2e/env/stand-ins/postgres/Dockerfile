ARG BASE
FROM ${BASE}
COPY postgres /opt/postgres
COPY entrypoint.sh /usr/local/bin/
ENV PATH=$PATH:/opt/postgres/bin PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
RUN echo 'postgres:x:999:999::/var/lib/postgresql:/bin/bash' >>/etc/passwd && echo 'postgres:x:999:' >>/etc/group && \
    install -d -o postgres -g postgres "$PGDATA"
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["bash", "/usr/local/bin/entrypoint.sh"]
CMD ["postgres"]
