services:
  redis:
    x-sandbox:
      provides:
        REDIS_URL: redis://redis:6379
    image: ${SANDBOX_REDIS_IMAGE:-redis:8.2.3-bookworm}
    # Protected mode would refuse the other services, as there is no password.
    command: [redis-server, --appendonly, "yes", --protected-mode, "no"]
    ports:
      - "6379"
    volumes:
      - redis-data:/data
    healthcheck:
      # redis-cli exits with 0 even when the answer is that the data is still loading.
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 500ms
      timeout: 10s
      retries: 240

volumes:
  redis-data:
