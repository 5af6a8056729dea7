ARG BASE
FROM ${BASE}
COPY python /opt/python
RUN ln -s /opt/python/bin/python /opt/python/bin/python3 /opt/python/bin/pip /usr/local/bin/
CMD ["python3"]
