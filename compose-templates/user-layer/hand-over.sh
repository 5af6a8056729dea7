#!/bin/sh
# hand-over.sh USER[:GROUP] UID:GID gives the home folder of the image's user to the host's user, whom the
# workspace runs as. Unless one of them is root, the account gets the host's ids too, and so keeps its name.
set -eu
here=/opt/sandbox-user
user=${1%%:*} uid=${2%:*} gid=${2#*:}
chmod -R a+rX "$here"

while IFS=: read -r name _ id _ _ home _; do
	if [ "$name" = "${user:-root}" ] || [ "$id" = "$user" ]; then break; fi
done </etc/passwd || true

# The sandbox has no root. Set-up scripts mostly use sudo for what the user can do here anyway.
if command -v sudo >/dev/null; then
	mkdir -p /usr/local/bin
	cp "$here/sudo.sh" /usr/local/bin/sudo
	chmod 755 /usr/local/bin/sudo
fi

[ -n "$name" ] || exit 0
if [ "$id" != "$uid" ] && [ "$id" != 0 ]; then
	find / -xdev -user "$id" -exec chown -h "$uid:$gid" {} + 2>/dev/null || true
	if [ "$uid" != 0 ]; then
		# The first account with an id gives it its name.
		accounts=$(grep -v "^$name:" /etc/passwd)
		printf '%s\n%s\n' "$name:x:$uid:$gid::/home/sandbox:$(command -v bash || echo /bin/sh)" "$accounts" >/etc/passwd
	fi
fi
case $home in
/root | /home/?*)
	if [ -d "$home" ] && [ "$home" != /home/sandbox ]; then
		if [ "$id" = 0 ] && [ "$uid" != 0 ]; then chown -hR "$uid:$gid" "$home"; fi
		echo "$home" >"$here/home"
	fi
	;;
esac
