services:
  localstack:
    x-sandbox:
      provides:
        AWS_ENDPOINT_URL: http://localstack:4566
        AWS_REGION: ${SANDBOX_AWS_REGION:-us-east-1}
        AWS_DEFAULT_REGION: ${SANDBOX_AWS_REGION:-us-east-1}
        AWS_ACCESS_KEY_ID: test
        AWS_SECRET_ACCESS_KEY: test
    # Later tags need an account token.
    image: ${SANDBOX_LOCALSTACK_IMAGE:-localstack/localstack:4.14.0}
    environment:
      # The URLs that LocalStack hands out must resolve in the other services.
      LOCALSTACK_HOST: localstack:4566
      SQS_ENDPOINT_STRATEGY: path
    ports:
      - "4566"
    volumes:
      - localstack-data:/var/lib/localstack
    healthcheck:
      test: [CMD, curl, --fail, --silent, --output, /dev/null, "http://127.0.0.1:4566/_localstack/health"]
      start_interval: 1s
      start_period: 3m
      timeout: 10s

volumes:
  localstack-data:
