#!/bin/sh
# Adds the authorities in company.pem to the system's and to Java's. It downloads nothing, as that may need them.
set -eu
cd /opt/sandbox-trust

# The system's tools make the bundle anew from this folder, as when a package of certificates is installed.
sources=/usr/local/share/ca-certificates bundle=/etc/ssl/certs/ca-certificates.crt
if [ -d /etc/pki/ca-trust/source/anchors ]; then
	sources=/etc/pki/ca-trust/source/anchors bundle=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
fi
mkdir -p "$sources" "${bundle%/*}"
count=0
while IFS= read -r line; do
	if [ "$line" = '-----BEGIN CERTIFICATE-----' ]; then count=$((count + 1)); fi
	printf '%s\n' "$line" >>"$sources/sandbox-$count.crt"
done <company.pem

# A slim image of Node has no bundle, and one with the company's alone would shut out everything else.
if [ ! -s "$bundle" ] && command -v node >/dev/null; then node -p 'tls.rootCertificates.join("\n")' >"$bundle"; fi
if command -v update-ca-trust >/dev/null; then
	update-ca-trust
elif command -v update-ca-certificates >/dev/null; then
	update-ca-certificates
else
	{ echo && cat company.pem; } >>"$bundle"
fi

# What the image's own variables name stays trusted.
if [ -f "${SSL_CERT_FILE:-}" ] && [ "$SSL_CERT_FILE" != "$bundle" ]; then
	{ cat "$SSL_CERT_FILE" && echo && cat company.pem; } >next.pem
else
	ln -s "$bundle" next.pem
fi
mv next.pem bundle.pem
{ [ ! -f "${NODE_EXTRA_CA_CERTS:-}" ] || cat "$NODE_EXTRA_CA_CERTS"; echo && cat company.pem; } >next.pem
mv next.pem extra.pem

if command -v keytool >/dev/null; then
	for file in "$sources"/sandbox-*.crt; do
		set -- -importcert -noprompt -storepass changeit -alias "${file##*/}" -file "$file"
		# Java 8 has no -cacerts.
		keytool "$@" -cacerts || keytool "$@" -keystore "${JAVA_HOME:-}/jre/lib/security/cacerts" ||
			echo "warning: Java's store did not take $file" >&2
	done
fi
chmod -R a+rX /opt/sandbox-trust
