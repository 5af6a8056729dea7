ARG BASE
FROM ${BASE}
COPY rust /opt/rust
RUN ln -s /opt/rust/bin/*-linux-gnu-cc /usr/local/bin/cc
ENV PATH=/opt/rust/bin:$PATH CARGO_HOME=/usr/local/cargo
CMD ["bash"]
