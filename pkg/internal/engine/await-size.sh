#!/bin/sh
# Runs its arguments once the terminal has a size, or after five seconds.
tries=250
while [ "$(stty size 2>/dev/null)" = "0 0" ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.02; done
exec "$@"
