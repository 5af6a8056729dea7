#!/bin/sh
# Starts both proxies with the settings that the plugin has put in the environment.
set -eu
printf '%s\n' "$GATEWAY_PORTS" >/tmp/ports.conf
printf '%s\n' "$GATEWAY_SQUID" >/tmp/squid.conf
unset GATEWAY_PORTS GATEWAY_SQUID
nginx -e stderr -c /tmp/ports.conf
exec squid -N -f /tmp/squid.conf
