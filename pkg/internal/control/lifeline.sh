#!/bin/sh
# lifeline.sh COMMAND... runs an agent, and ends it when the host's process or the workspace has
# gone. Either ends host.sh, which holds the pipe open. A terminal gives no such sign.
{
	trap '' TSTP HUP
	read -r _ <"$SANDBOX_CONTROL_DIR/lifeline"
	kill -s TERM $$
	sleep 3
	kill -s KILL $$
} >/dev/null 2>&1 &
exec "$@"
