# The image of the small service that relays ports in another service's network.
image: ${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}
