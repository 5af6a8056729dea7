# An image that also trusts the user's `certificates`, which the plugin adds to this folder as company.pem.
ARG IMAGE
FROM ${IMAGE}
USER root
COPY trust.sh company.pem /opt/sandbox-trust/
RUN sh /opt/sandbox-trust/trust.sh

# These programs have authorities of their own. The first two add to them, and the others replace them.
ENV NODE_EXTRA_CA_CERTS=/opt/sandbox-trust/extra.pem \
    CODEX_CA_CERTIFICATE=/opt/sandbox-trust/extra.pem \
    SSL_CERT_FILE=/opt/sandbox-trust/bundle.pem \
    CURL_CA_BUNDLE=/opt/sandbox-trust/bundle.pem \
    REQUESTS_CA_BUNDLE=/opt/sandbox-trust/bundle.pem \
    AWS_CA_BUNDLE=/opt/sandbox-trust/bundle.pem \
    HEX_CACERTS_PATH=/opt/sandbox-trust/bundle.pem
