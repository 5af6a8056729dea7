#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/java" --relocate-prefix /opt/java --no-deps maven=3.9 openjdk=21 libgcc libstdcxx libzlib
rm -rf java/lib/jvm/jmods java/lib/jvm/lib/src.zip

# Maven's plugins and JUnit come from Debian, laid out as a Maven repository.
need_package mmdebstrap:mmdebstrap
debian_root plugins.tar --variant=extract \
	--include=junit4,libmaven-clean-plugin-java,libmaven-compiler-plugin-java,libmaven-resources-plugin-java,libsurefire-java
tar --extract --file plugins.tar --strip-components 2 ./usr/share/java ./usr/share/maven-repo
rm plugins.tar
