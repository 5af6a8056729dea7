#!/bin/bash
# store.sh STORE OPERATION ARGUMENT... keeps copies of folders. It needs GNU's utilities.
#
# Each copy is a folder of STORE, which holds:
#   data     the files. Those that an earlier copy has too are hard links, so none is ever written in place.
#   listing  each source file's type, inode, size and times, from just before it was copied
#   unsure   the files that may have changed without that showing in the listing
#
# Lists have a NUL after each entry. Operations are called by name.
# shellcheck disable=SC2317,SC2329
set -euo pipefail
shopt -s nullglob inherit_errexit
export LC_ALL=C
store=$1 operation=$2
shift 2

# What must stay free, in KB, so that a copy does not take the last space from the services.
reserve=65536

# enter FOLDER follows no link, since a sandbox may have made one.
enter() {
	cd -P "$1"
	[[ $PWD == "$1" ]] || { echo "${1#/worktree/} is a symbolic link; replace it with a folder" >&2 && exit 1; }
}

# despite_changes COMMAND... lets a command pass that has only missed some files. The next listing shows that.
despite_changes() {
	local errors
	{ errors=$("$@" 2>&1 >&3) && return; } 3>&1
	[[ -n $errors ]] && ! grep -Ev 'No such file or directory|as we read it|File removed before|previous errors' <<<"$errors" >&2
}

list() { despite_changes find . -ignore_readdir_race -printf '%y %i %s %T@ %C@ %p\0' | sort -z; }
names() { cut -z -d ' ' -f 6-; }
without_folders() { sed -z '/^d /d'; }
types_and_names() { cut -z -d ' ' -f 1,6- "$1" | sort -z; }

# A write may be under way in a file that has just changed, and some file systems have coarse times.
just_changed() { despite_changes find . -ignore_readdir_race -type f -newerct "@$(($1 - 2))" -print0 | sort -z; }

# differing LIST DATA prints the files of the list whose content is not as in DATA.
differing() {
	[[ -s $1 ]] || return 0
	comm -z -23 <(digests "$1") <(cd "$2" && digests "$1") | cut -z -c 35-
}
digests() { { xargs -0 -a "$1" md5sum -z -- 2>/dev/null || true; } | sort -z; }

# The functions below work on one source: they run in its folder, with its earlier copy in $old and its next in $new.

each_source() {
	for ((n = 0; n < ${#sources[@]}; n += 3)); do
		enter "${sources[n]}"
		old=$store/${sources[n + 1]} new=$store/${sources[n + 2]}
		"$1"
	done
}

latest_data() { if [[ -d $new/data ]]; then echo "$new/data"; else echo "$old/data"; fi; }

# find_changes LIST writes "next", the present listing, and "changed": the files that are new in it, or in LIST.
find_changes() {
	list >"$new/next"
	{
		comm -z -13 "$new/listing" "$new/next" | without_folders | names
		comm -z -12 "$1" <(without_folders <"$new/next" | names | sort -z)
	} | sort -zu >"$new/changed"
}

has_changes() { [[ -s $new/changed ]] || ! cmp -s "$new/listing" "$new/next"; }

check_space() {
	local needed free
	needed=$(despite_changes du --files0-from="$new/changed" -ck | tail -n 1 | cut -f 1)
	free=$(df -k --output=avail "$store" | tail -n 1)
	((needed + reserve <= free)) || { echo "No space left on device" >&2 && exit 1; }
}

# stage only reads the source. It is all that has to happen while the writers are paused.
stage() {
	mkdir "$new/staged"
	despite_changes xargs -0r -a "$new/changed" cp -a --reflink=auto --parents -t "$new/staged"
	sed -zn '/^d /p' "$new/next" | names |
		despite_changes tar -cf "$new/folders.tar" --numeric-owner --xattrs --no-recursion --null -T -
}

merge() {
	[[ -d $new/staged ]] || return 0
	if [[ ! -d $new/data && -d $old/data ]]; then cp -al "$old/data" "$new/data"; fi
	mkdir -p "$new/data"
	comm -z -23 <(types_and_names "$new/listing") <(types_and_names "$new/next") | cut -z -c 3- |
		(cd "$new/data" && xargs -0r rm -rf --)
	cp -al --remove-destination "$new/staged/." "$new/data"
	tar -xpf "$new/folders.tar" -C "$new/data" --numeric-owner --xattrs
	rm -rf "$new/staged" "$new/folders.tar"
	mv "$new/next" "$new/listing"
}

measure() { size=$((size + $(despite_changes du -sk . | cut -f 1))); }

copy_while_running() {
	local began
	began=$(date +%s)
	mkdir "$new"
	if [[ -d $old/data ]]; then cp "$old/listing" "$old/unsure" "$new"; else touch "$new/listing" "$new/unsure"; fi
	find_changes /dev/null
	has_changes || [[ -s $new/unsure ]] || return 0
	# A write through a memory map changes the file's time only if its page is clean.
	sync -f .
	sed -zn '/^f /p' "$new/next" | names | sort -z | comm -z -12 - "$new/unsure" | comm -z -23 - "$new/changed" >"$new/suspects"
	differing "$new/suspects" "$old/data" | sort -zu -o "$new/changed" - "$new/changed"
	just_changed "$began" >"$new/unsure"
	has_changes || return 0
	check_space
	stage
	merge
}

look() {
	[[ $answer == same ]] || return 0
	list | cmp -s - "$new/listing" && [[ -z $(differing "$new/unsure" "$(latest_data)" | tr '\0' .) ]] || answer=changed
}

# drop_outdated frees the disk and the memory of large files that must be copied again. A virtual machine
# fills memory that it has just freed several times faster than new memory, so this shortens the pause.
drop_outdated() {
	[[ -d $new/data ]] || return 0
	find_changes "$new/unsure"
	cp "$new/changed" "$new/unsure"
	cd "$new/data"
	find . -type f -links 1 -size +1M -print0 | sort -z | comm -z -12 - "$new/changed" | xargs -0r rm --
}

copy_while_paused() {
	find_changes "$new/unsure"
	has_changes || return 0
	cp "$new/changed" "$new/unsure"
	stage
}

finish() {
	merge
	if [[ -d $new/data ]]; then
		rm -f "$new/next" "$new/changed" "$new/suspects"
		copies+=" ${new##*/}"
	else
		mv "$new/unsure" "$old/unsure"
		rm -r "$new"
		copies+=" ${old##*/}"
	fi
}

discard_all() {
	for ((n = 2; n < ${#sources[@]}; n += 3)); do rm -rf "${store:?}/${sources[n]}"; done
}

# take LIMIT [FOLDER OLD NEW]... copies folders that are in use, unless they hold over LIMIT KB. It prints
# their size in KB, and "ready" once it has copied them as they run. Then it answers each line of its input:
#   look   "same" if the copies are as the folders are, and otherwise "changed", which "copy" must follow
#   copy   "copied", once it has what has changed. Nothing may write meanwhile.
#   end    the names of the copies. A folder that has not changed keeps its old one.
op_take() {
	local limit=$1 size=0 request copies=''
	sources=("${@:2}")
	each_source measure
	echo "$size"
	((size <= limit)) || return 0
	trap discard_all EXIT
	each_source copy_while_running
	echo ready
	while read -r request; do
		case $request in
		look)
			answer=same
			each_source look
			[[ $answer == same ]] || each_source drop_outdated
			echo "$answer"
			;;
		copy)
			each_source copy_while_paused
			echo copied
			;;
		end)
			each_source finish
			sync -f "$store"
			trap - EXIT
			echo "$copies"
			return
			;;
		esac
	done
}

# missing COPY... prints those that the store lacks.
op_missing() {
	for copy; do [[ -d $store/$copy/data ]] || echo "$copy"; done
}

# restore [FOLDER COPY]... replaces the content of folders that nothing uses.
# Unless the store is read-only, the next copy of each folder can then build on this one.
op_restore() {
	while (($# > 0)); do
		enter "$1"
		local copy=$store/$2 began
		[[ -d $copy/data ]]
		find . -mindepth 1 -delete
		cp -a --reflink=auto "$copy/data/." .
		sync -f .
		if [[ -w $copy ]]; then
			began=$(date +%s)
			list >"$copy/next"
			just_changed "$began" >"$copy/unsure"
			mv "$copy/next" "$copy/listing"
		fi
		shift 2
	done
}

# keep COPY... deletes all the others.
op_keep() {
	for copy in "$store"/*; do
		[[ " $* " == *" ${copy##*/} "* ]] || rm -rf "$copy"
	done
}

"op_$operation" "$@"
