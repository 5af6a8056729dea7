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
      start_interval: 500ms
      start_period: 2m
      timeout: 10s

volumes:
  redis-data:
