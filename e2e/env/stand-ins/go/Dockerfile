ARG BASE
FROM ${BASE}
COPY go /usr/local/go
ENV PATH=/go/bin:/usr/local/go/bin:$PATH GOPATH=/go GOTOOLCHAIN=local
CMD ["bash"]
