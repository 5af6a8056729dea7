#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

# Most of the JDK's dependencies are for graphics, which a REPL does without.
conda_create "$PWD/clojure" --relocate-prefix /opt/clojure --no-deps clojure=1.12 openjdk=21 libgcc libstdcxx libzlib
rm -rf clojure/lib/jvm/jmods clojure/lib/jvm/lib/src.zip

# Debian's libraries come laid out as a Maven repository.
apt-get update -qq
apt-get download -qq -o APT::Sandbox::User=root leiningen libclojure-java libcore-specs-alpha-clojure \
	libnrepl-clojure libnrepl-incomplete-clojure libspec-alpha-clojure
for package in *.deb; do dpkg-deb --extract "$package" debian; done
# Maven calls a download without a checksum corrupted.
find debian/usr/share/maven-repo -name '*.jar' -o -name '*.pom' | while read -r file; do
	sha1sum <"$file" | cut -d ' ' -f 1 >"$file.sha1"
done
