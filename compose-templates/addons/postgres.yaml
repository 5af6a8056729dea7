services:
  postgres:
    x-sandbox:
      provides:
        DATABASE_URL: postgresql://sandbox:sandbox@postgres:5432/sandbox
        JDBC_DATABASE_URL: jdbc:postgresql://postgres:5432/sandbox?user=sandbox&password=sandbox
        PGHOST: postgres
        PGPORT: "5432"
        PGUSER: sandbox
        PGPASSWORD: sandbox
        PGDATABASE: sandbox
    image: ${SANDBOX_POSTGRES_IMAGE:-postgres:17.7-bookworm}
    environment:
      POSTGRES_USER: sandbox
      POSTGRES_PASSWORD: sandbox
      POSTGRES_DB: sandbox
      # Lets a bare `psql` work in this service.
      PGUSER: sandbox
    ports:
      - "5432"
    volumes:
      - postgres-data:/var/lib/postgresql/data
    # On SIGTERM, PostgreSQL would wait for its clients to leave.
    stop_signal: SIGINT
    healthcheck:
      # Over TCP: the temporary server that creates the database answers on the socket.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1]
      start_interval: 500ms
      start_period: 2m
      timeout: 10s

volumes:
  postgres-data:
