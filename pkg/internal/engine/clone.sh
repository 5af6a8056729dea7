#!/bin/sh
# Makes each folder in /to a copy of its namesake in /from, owners and modes included.
set -eu
for source in /from/*; do
	target=/to/${source##*/}
	find "$target" -mindepth 1 -delete
	cp -a "$source/." "$target/"
done
