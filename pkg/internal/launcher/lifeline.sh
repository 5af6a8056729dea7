#!/bin/sh
# lifeline.sh PROMPT_FILE COMMAND... runs a headless agent on a prompt, and ends it
# when stdin closes. The host holds stdin open, so an agent never outlives a host
# process that was killed.
prompt=$1
shift
exec 3<&0
{
	cat <&3
	kill -s TERM $$
	sleep 5
	kill -s KILL $$
} >/dev/null 2>&1 &
exec "$@" <"$prompt" 3<&-
