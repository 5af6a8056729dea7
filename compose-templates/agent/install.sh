#!/bin/sh
# install.sh PACKAGE PROGRAM gathers an agent and Node under /layer/opt/agent.
set -eu
root=/layer/opt/agent
npm install --global --prefix "$root/npm" --no-audit --no-fund "$1"

mkdir -p "$root/bin" "$root/node/bin" "$root/node/lib"
node=$(node -p process.execPath)
cp "$node" "$root/node/bin/node"
# Some builds of Node load libraries from their own prefix.
ldd "$node" | sed -n "s,.*=> \($(dirname "$(dirname "$node")")/[^ ]*\).*,\1,p" | while read -r library; do
	cp -L "$library" "$root/node/lib/"
done
node "$root/musl.js" "$root/node" /opt/agent/node

interpreter=''
if head -c 40 "$root/npm/bin/$2" | grep -q '^#!.*node'; then interpreter=/opt/agent/node/bin/node; fi
printf '#!/bin/sh\nexec %s /opt/agent/npm/bin/%s "$@"\n' "$interpreter" "$2" >"$root/bin/$2"
chmod -R a+rX "$root"
chmod 755 "$root/bin/$2"
