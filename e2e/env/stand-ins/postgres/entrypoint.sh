#!/bin/bash
# Honours the upstream image's POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB, POSTGRES_HOST_AUTH_METHOD and PGDATA.
set -euo pipefail

if [[ $1 != postgres ]]; then exec "$@"; fi
if [[ $EUID == 0 ]]; then
	install -d -m 700 -o postgres -g postgres "$PGDATA"
	exec setpriv --reuid postgres --regid postgres --clear-groups bash "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
	user=${POSTGRES_USER:-postgres}
	database=${POSTGRES_DB:-$user}
	initdb --no-sync --auth trust --username "$user" --pwfile <(echo "${POSTGRES_PASSWORD:?must be set}")
	echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
	echo "host all all all ${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}" >>"$PGDATA/pg_hba.conf"
	if [[ $database != postgres ]]; then
		postgres --single -F postgres <<<"CREATE DATABASE \"$database\"" >/dev/null
	fi
fi
exec "$@"
