#!/bin/sh
# Takes the place of sudo, and runs the command with no more rights.
echo "sudo: a sandbox has no root, so this runs as $(id -un)" >&2
while [ $# -gt 0 ]; do
	case $1 in
	-u | -g) shift 2 ;;
	-*) shift ;;
	*) break ;;
	esac
done
exec env "$@"
