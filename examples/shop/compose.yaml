name: shop

services:
  db:
    image: ${POSTGRES_IMAGE:-postgres:17.7-bookworm}
    container_name: shop-db
    environment:
      POSTGRES_PASSWORD: postgres
      POSTGRES_HOST_AUTH_METHOD: trust
    ports: ["5432:5432"]
    volumes: ["db-data:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1]
      interval: 1s
      retries: 120

  api:
    build:
      context: api
      args: [NODE_IMAGE]
    init: true
    environment:
      DB_HOST: db
    ports: ["8000:8000"]
    volumes: ["./:/app", /app/api/node_modules]
    depends_on:
      db: {condition: service_healthy}
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8000"]
      interval: 1s
      retries: 120

  web:
    build:
      context: web
      args: [NODE_IMAGE]
    init: true
    environment:
      API_URL: http://localhost:8000
    ports: ["3000:3000"]
    develop:
      watch:
        - {path: web/index.html, action: sync, target: /web/index.html}

volumes:
  db-data:
