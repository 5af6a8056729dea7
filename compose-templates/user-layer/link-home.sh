#!/bin/sh
# Links what the image has in its user's home folder into the sandbox's, which is a volume.
set -u
read -r from 2>/dev/null </opt/sandbox-user/home || exit 0

# link FOLDER links the entries of one folder below the home. What agents write must stay in the volume.
link() {
	for entry in "$from$1"/* "$from$1"/.[!.]*; do
		name=${entry#"$from"}
		[ -e "$entry" ] || continue
		case $name in
		/.claude* | /.codex | /.gemini | /.cache | */opencode) ;;
		/.config | /.local | /.local/share | /.local/state | /.local/bin) mkdir -p "$HOME$name" && link "$name" ;;
		*) [ -e "$HOME$name" ] || [ -L "$HOME$name" ] || ln -s "$entry" "$HOME$name" ;;
		esac
	done
}
link ""
