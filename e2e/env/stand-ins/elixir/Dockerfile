ARG BASE
FROM ${BASE}
COPY elixir /opt/elixir
ENV PATH=/opt/elixir/bin:$PATH LANG=C.UTF-8
CMD ["iex"]
