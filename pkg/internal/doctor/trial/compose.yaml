# What `docker sandbox doctor --deep` builds and reaches, as it would a service of the user's.
services:
  web:
    build:
      context: .
      args:
        IMAGE: ${TRIAL_IMAGE:-}
    ports: ["8080"]
    stop_signal: SIGKILL
