#!/bin/sh
# Copies between a sandbox's volumes, which are the folders of /volumes, and a saved install in /saved.
# Usage: copy.sh save NAME       copies the volumes to a folder of that name; exits with 3 if they hold no file
#        copy.sh keep NAME       makes that folder the saved install, unless there is one
#        copy.sh drop NAME       removes it
#        copy.sh restore HOME    fills the volumes, and empties all but the one named HOME first;
#                                exits with 3 if there is no saved install
#        copy.sh empty HOME      only empties them
set -eu
whole=/saved/whole

# Creating files is most of the work, so the entries at the top are copied side by side.
# A home folder's .npm holds only downloads and logs.
copy() {
	mkdir -p "$2"
	(cd "$1" && find . -mindepth 1 -maxdepth 1 ! -name .npm -print0 | xargs -0 -r -n 16 -P "$(nproc)" cp -a -t "$2" --)
}

empty() {
	for volume in /volumes/*; do
		[ "${volume##*/}" = "$1" ] || find "$volume" -mindepth 1 -delete
	done
}

case $1 in
save)
	[ -n "$(find /volumes ! -type d | head -n 1)" ] || exit 3
	find /saved -mindepth 1 -maxdepth 1 ! -name whole -mmin +60 -exec rm -rf {} + # of a start that was killed
	for volume in /volumes/*; do copy "$volume" "/saved/$2/${volume##*/}"; done
	;;
keep)
	mv -T "/saved/$2" "$whole" 2>/dev/null || rm -rf "/saved/$2"
	[ -d "$whole" ]
	;;
drop) rm -rf "/saved/$2" ;;
restore)
	[ -d "$whole" ] || exit 3
	empty "$2"
	for volume in /volumes/*; do copy "$whole/${volume##*/}" "$volume"; done
	;;
empty) empty "$2" ;;
esac
