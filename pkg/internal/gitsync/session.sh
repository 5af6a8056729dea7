#!/bin/sh
# The sandbox's half of sync. It answers requests on stdin until that closes, so
# any number of steps cost one exec.
#
# Request: "OPERATION SIZE ARGUMENT...\n", then SIZE bytes of input.
# Reply:   output, BOUNDARY, "STATUS\n", error text, BOUNDARY.
#
# The host sends nothing more before it has the reply, so a program that reads
# ahead cannot swallow the next request.
#
# Operations are called by name, and each runs in a subshell with its own variables.
# shellcheck disable=SC2317,SC2329,SC2030,SC2031
set -fu
boundary=$1
export GIT_DIR="$2" GIT_WORK_TREE="$3" GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1
sharing=$4
# Not the whole boundary, since an error may name these files.
input=$GIT_DIR/sandbox-input.${boundary%????????}
scratch=$GIT_DIR/sandbox-index.${boundary%????????}
seen=$GIT_DIR/sandbox-seen
newline='
'
modules=$GIT_DIR/sandbox-modules
marks=$GIT_DIR/sandbox-marks
trap 'rm -f "$input" "$scratch" "$scratch.was" "$scratch.mark" "$scratch.ref" "$scratch.list"' EXIT
cd "$GIT_WORK_TREE" || exit 1
command -v git >/dev/null || { echo "the workspace's image has no git; use an image that has it" >&2; exit 1; }

git() {
	command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.untrackedCache=false -c core.safecrlf=false -c gc.auto=0 "$@"
}
staging() { (export GIT_INDEX_FILE="$scratch"; git "$@"); }
gitlinks() { "$1" -c core.quotePath=false ls-files --stage | grep '^160000' | cut -f2-; }
nested() { git ls-files -z --others --exclude-standard | tr '\0' '\n' | sed -n 's,/$,,p'; }
fingerprint() { [ ! -f "$1" ] || git hash-object --no-filters "$1"; }

resolve() { git rev-parse --quiet --verify "$1" || echo -; }

# These two set the variable of their name.
read_head() {
	read -r head <"$GIT_DIR/HEAD"
	head=${head#ref: }
}
read_operation() {
	operation=-
	for marker in REVERT_HEAD:revert CHERRY_PICK_HEAD:cherry-pick MERGE_HEAD:merge rebase-apply:rebase rebase-merge:rebase; do
		[ ! -e "$GIT_DIR/${marker%:*}" ] || operation=${marker#*:}
	done
}

# lock NAME takes git's own lock on a file of the git directory, until the operation ends.
# Its content names this session, so that a later one can tell when we were killed.
lock() {
	set -C
	{ echo "docker-sandbox $$ ${boundary%????????}" >"$GIT_DIR/$1.lock"; } 2>/dev/null || {
		set +C
		echo "locked $GIT_DIR/$1.lock"
		return 1
	}
	set +C
	held="${held:-} $1.lock"
	trap unlock EXIT
}
unlock() {
	# shellcheck disable=SC2086 # ref names hold no spaces
	(cd "$GIT_DIR" && rm -f $held)
}

# Removes a lock if it is that of a session which has ended.
remove_if_ours() {
	text=$(head -c 64 "$1" 2>/dev/null | tr -d '\0') || return 0
	case $text in
	"docker-sandbox "*) owner=${text#* } ;;
	*) return 0 ;;
	esac
	grep -qF "${owner#* }" "/proc/${owner%% *}/cmdline" 2>/dev/null || [ "$(cat "$1")" != "$text" ] || rm -f "$1"
}

# status BRANCH_REF
op_status() {
	[ -f "$GIT_DIR/sandbox-ready" ] || echo fresh
	[ -s "$GIT_DIR/HEAD" ] || [ -f "$GIT_DIR/sandbox-ready" ] || return 0
	read_head
	echo "head $head"
	read_operation
	[ "$operation" = - ] || echo "operation $operation"
	for lock in index HEAD packed-refs config "$1"; do
		[ ! -e "$GIT_DIR/$lock.lock" ] || remove_if_ours "$GIT_DIR/$lock.lock"
		[ ! -e "$GIT_DIR/$lock.lock" ] || echo "lock $lock.lock"
	done
	git for-each-ref --format='ref %(objectname) %(refname)' refs/heads refs/tags refs/notes refs/remotes/origin refs/remotes/upstream
	if [ -f "$GIT_DIR/logs/refs/stash" ]; then
		while read -r _ id _; do echo "stash $id"; done <"$GIT_DIR/logs/refs/stash"
	fi
	for file in rebase-merge/autostash rebase-apply/autostash MERGE_AUTOSTASH; do
		[ ! -s "$GIT_DIR/$file" ] || echo "stash $(cat "$GIT_DIR/$file")"
	done
	set +f
	for other in "$GIT_DIR"/worktrees/*; do
		[ ! -f "$other/HEAD" ] || echo "worktree ${other##*/}"
	done
	for object in "$GIT_DIR"/lfs/objects/*/*/*; do
		[ ! -f "$object" ] || echo "lfs ${object##*/}"
	done
}

# glance BRANCH_REF prints what changes with each commit, switch and rebase. It starts no program.
op_glance() {
	read_head
	read_operation
	tip=packed
	[ ! -f "$GIT_DIR/$1" ] || read -r tip <"$GIT_DIR/$1"
	echo "$head $operation $tip"
}

# Prints the first line of the work tree's .git, if that is a file.
op_gitfile() {
	line=''
	[ ! -f .git ] || read -r line <.git || true
	echo "$line"
}

# zone [NAME]
op_zone() {
	if [ -n "${TZ:-}" ]; then
		echo own
	elif [ -f "/usr/share/zoneinfo/${1:-}" ]; then
		echo file
	else
		echo none
	fi
}

# init BRANCH_REF BASE_REF. The input is the configuration. origin.git stands in for the remote.
op_init() {
	mkdir -p "$GIT_DIR/objects/info" "$GIT_DIR/objects/pack" "$GIT_DIR/refs/heads" "$GIT_DIR/info" "$GIT_DIR/hooks" \
		"$GIT_DIR/origin.git/objects/info" "$GIT_DIR/origin.git/refs"
	cat "$input" >"$GIT_DIR/config"
	cat "$input" >"$GIT_DIR/origin.git/config"
	[ -s "$GIT_DIR/HEAD" ] || echo "ref: $1" >"$GIT_DIR/HEAD"
	echo "ref: $2" >"$GIT_DIR/origin.git/HEAD"
	echo ../../objects >"$GIT_DIR/origin.git/objects/info/alternates"
	: >"$GIT_DIR/sandbox-ready"
}

# put FILE, append FILE: write the input to a file in the git directory.
op_put() {
	file=$GIT_DIR/$1
	[ -d "${file%/*}" ] || mkdir -p "${file%/*}"
	mv -f "$input" "$file"
}
op_append() { cat "$input" >>"$GIT_DIR/$1"; }
op_get() { cat "$GIT_DIR/$1"; }

# The input is an archive of files that git can do without, as an image can without tar.
op_unpack() { ! command -v tar >/dev/null || tar -xf "$input" -C "$GIT_DIR"; }

op_version() { git version; }

# The input has a line "HOOK RUNNER PATH" for each of the host's hooks. One that was installed in the sandbox stays.
op_hooks() {
	cd "$GIT_DIR"
	if [ -f hooks.list ]; then
		while read -r hook _; do
			[ "$(readlink "hooks/$hook")" != "../host-hooks/$hook" ] || rm "hooks/$hook"
		done <hooks.list
	fi
	rm -rf host-hooks
	mkdir -p hooks host-hooks
	mv -f "$input" hooks.list
	while read -r hook runner file; do
		if [ "$runner" = link ]; then
			ln -s "$GIT_WORK_TREE/$file" "host-hooks/$hook"
		else
			cp run-hook.sh "host-hooks/$hook"
			chmod 755 "host-hooks/$hook"
		fi
		[ -e "hooks/$hook" ] || ln -sf "../host-hooks/$hook" "hooks/$hook"
	done <hooks.list
}

# set_marks ''|no- puts the host's marks on the scratch index, or takes them off. Its files that are not there
# are passed over. The list has a line "FLAG PATH" for each, with another byte for a path's own newlines.
set_marks() {
	[ -s "$marks" ] || return 0
	for flag in skip-worktree assume-unchanged; do
		LC_ALL=C sed -n "s/^$flag //p" "$marks" >"$scratch.list"
		[ -s "$scratch.list" ] || continue
		staging ls-files -z -t | tr '\n\0' '\1\n' | LC_ALL=C sed -n 's/^[HS] //p' | LC_ALL=C grep -Fxf "$scratch.list" |
			tr '\1\n' '\n\0' | staging update-index "--$1$flag" -z --stdin
	done
}

# The input is the new list. It prints as lock does.
op_marks() {
	if [ ! -f "$GIT_DIR/index" ]; then
		mv -f "$input" "$marks"
		return
	fi
	lock index || return 0
	rm -f "$scratch"
	cp -p "$GIT_DIR/index" "$scratch"
	set_marks no-
	former=$marks marks=$input
	set_marks ''
	mv -f "$scratch" "$GIT_DIR/index"
	mv -f "$input" "$former"
}

# One ref that clashes with a name chosen in the sandbox must not hold up the others.
op_refs() {
	git update-ref --stdin <"$input" || while read -r update; do
		echo "$update" | git update-ref --stdin || true
	done <"$input"
}

# Prints HEAD if nothing differs from it. Until an index is written anew, git reads every file
# that is as young as that index, each time; so the refreshed copy is kept for the next snapshot.
clean_head() {
	read -r current <"$scratch.was" || return
	[ ! -s "$seen.was" ] || read -r kept <"$seen.was"
	[ "${kept:-}" != "$current" ] || ln -f "$seen" "$scratch"
	changes=$(export GIT_OPTIONAL_LOCKS=1 && staging status --porcelain=v2 --branch --no-ahead-behind --no-renames \
		--untracked-files=normal --ignore-submodules=dirty) || {
		rm -f "$seen.was" "$scratch" # the kept copy may not have survived a crash
		cp -p "$GIT_DIR/index" "$scratch"
		return 1
	}
	# shellcheck disable=SC3013 # every sh has -ef
	if ! [ "$scratch" -ef "$seen" ]; then
		: >"$seen.was"
		ln -f "$scratch" "$seen" && echo "$current" >"$seen.was"
	fi
	case $changes in
	*"$newline"[!#]* | *' (initial)'*) return 1 ;;
	esac
	changes=${changes#'# branch.oid '}
	echo "${changes%%"$newline"*}"
}

op_hidden() { git ls-files -z -v; }

# Takes the marks off the scratch index's hidden files. An absent one keeps its
# mark, since a sparse checkout has not deleted it.
reveal_hidden() {
	# Newlines stand in for the NULs, and another byte for the names' own newlines.
	staging ls-files -z -v | tr '\n\0' '\1\n' | LC_ALL=C sed -n 's/^[Ssh] //p' | while IFS= read -r name; do
		case $name in
		*"$(printf '\1')"*) name=$(printf '%s.' "$name" | tr '\1' '\n') && name=${name%.} ;;
		esac
		if [ -f "./$name" ] || [ -L "./$name" ]; then printf '%s\0' "$name"; fi
	done >"$input"
	[ -s "$input" ] || return 0
	staging update-index --no-skip-worktree -z --stdin <"$input"
	staging update-index --no-assume-unchanged -z --stdin <"$input"
}

# snapshot index|files|hidden. It leaves the scratch index matching the tree that it reports as "work".
op_snapshot() {
	[ ! -e "$GIT_DIR/index.lock" ] || printf 'locked '
	[ ! -f "$scratch" ] || rm "$scratch"
	# The copy keeps its time, by which git spots files changed just after it was written.
	[ ! -f "$GIT_DIR/index" ] || cp -p "$GIT_DIR/index" "$scratch"
	fingerprint "$scratch" >"$scratch.was"
	if [ "$1" = files ] && head=$(clean_head); then
		printf 'clean %s' "$head"
		return
	fi
	[ "$1" != hidden ] || reveal_hidden
	printf 'head %s\0' "$(git rev-parse --quiet --verify HEAD || true)"
	if [ -n "$(staging ls-files --unmerged)" ]; then
		index=''
	else
		index=$(staging write-tree)
	fi
	work=$index
	staging diff-files -z --name-only --diff-filter=A --ita-invisible-in-index --ignore-submodules >"$input"
	if [ "$1" != index ] && [ -n "$(staging ls-files --modified --deleted --others --unmerged --exclude-standard)" ]; then
		{ echo .; nested | sed 's/^/:(exclude,literal)/'; } | staging add --all --pathspec-from-file=- >&2
		work=$(staging write-tree)
	fi
	printf 'index %s\0work %s\0' "$index" "$work"
	cat "$input"
}

# other NAME is snapshot for a worktree that was added in the sandbox. Its files may be out of reach.
op_other() {
	export GIT_DIR="$GIT_DIR/worktrees/$1"
	link=$(cat "$GIT_DIR/gitdir") || link=/gone/.git
	if cd "$GIT_DIR" && [ -f "$link" ] && cd "${link%/*}"; then
		export GIT_WORK_TREE="$PWD"
		op_snapshot hidden
	else
		export GIT_WORK_TREE="$GIT_DIR"
		op_snapshot index
	fi
}

# The input lists revisions to send and, after a caret, those that the host has.
op_send() {
	# Else glibc hands zlib's buffers back to the kernel after each object, which is a third of the time.
	export MALLOC_TOP_PAD_=4194304
	{
		grep -v '^\^' "$input"
		sed -n 's/^^//p' "$input" | git cat-file --batch-check='^%(objectname)' | grep '^\^' || true
	} | git pack-objects --quiet --window=3 --revs --thin --delta-base-offset --stdout
}

op_receive() { git index-pack --stdin --fix-thin "$@" <&4 >/dev/null; }

# as_seen COMMIT: whether HEAD and the index are still those of the snapshot.
as_seen() { read -r was <"$scratch.was" || true; [ "$(fingerprint "$GIT_DIR/index")" = "$was" ] && [ "$(resolve HEAD)" = "$1" ]; }

# check COMMIT OLD_FILES NEW_FILES: print why a move cannot be made just now, if it cannot.
op_check() {
	if [ -e "$GIT_DIR/index.lock" ]; then
		echo "locked $GIT_DIR/index.lock"
	elif ! as_seen "$1"; then
		echo moved
	elif [ "$sharing" = copy ] && [ "$2" != "$3" ]; then
		set_marks no- # or a marked file that was only touched would count as edited
		staging update-index -q --refresh || true
		staging read-tree -n -m -u "$2" "$3" || echo files
	fi
}

# stage TREE makes the scratch index that tree's. The input lists intent-to-add paths.
stage() {
	staging read-tree -i --reset "$1"
	[ ! -s "$input" ] || staging --literal-pathspecs add -N -f --pathspec-file-nul --pathspec-from-file="$input" || true
	if [ "$sharing" = mount ]; then
		# A submodule's commits stay here, so no commit of the branch may name one.
		[ ! -f .gitmodules ] || gitlinks staging | staging update-index --skip-worktree --stdin
		if [ -s "$GIT_DIR/info/sparse-checkout" ]; then
			staging ls-files -z --deleted | staging update-index -z --skip-worktree --stdin
		fi
	fi
	set_marks ''
}

# write_ref NAME CONTENT is for a ref whose lock we hold. Git before 2.34 cannot hold one for us.
write_ref() {
	[ ! -d "$GIT_DIR/$1" ] || rmdir "$GIT_DIR/$1"
	echo "$2" >"$scratch.ref"
	mv -f "$scratch.ref" "$GIT_DIR/$1"
}

# log_ref NAME OLD NEW
log_ref() {
	log=$GIT_DIR/logs/$1
	[ -d "${log%/*}" ] || mkdir -p "${log%/*}"
	[ "$2" != - ] || set -- "$1" "$(echo "$3" | sed 's/./0/g')" "$3"
	printf '%s %s %s\tdocker sandbox: sync\n' "$2" "$3" "$committer" >>"$log"
}

# move BRANCH_REF, then as the host last saw them HEAD OPERATION TIP COMMIT FILES, then the
# new COMMIT INDEX FILES, and the SECONDS to keep the locks afterwards. It prints as check does.
op_move() {
	branch=$1 old_head=$2 old_operation=$3 old_tip=$4 old=$5 old_files=$6 new=$7 new_index=$8 new_files=$9 linger=${10}
	committer=$(git var GIT_COMMITTER_IDENT) || committer="Docker Sandbox <sandbox@localhost> $(date +%s) +0000"
	[ -d "$GIT_DIR/${branch%/*}" ] || mkdir -p "$GIT_DIR/${branch%/*}"
	{ lock index && lock HEAD && lock "$branch"; } || return 0
	read_head
	read_operation
	[ "$head" != "$branch" ] || old_tip=$old
	if [ "$head $operation" != "$old_head $old_operation" ] || ! as_seen "$old" ||
		{ [ "$head" != "$branch" ] && [ "$(resolve "$branch")" != "$old_tip" ]; }; then
		echo moved
		return
	fi
	[ "$sharing" = mount ] || [ "$old_files" = "$new_files" ] || staging read-tree -m -u "$old_files" "$new_files" >&2
	stage "$new_index"
	# The index goes first: a git that sees the new commit must see its index too.
	mv -f "$scratch" "$GIT_DIR/index"
	for marker in MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD rebase-apply rebase-merge sequencer; do
		[ ! -e "$GIT_DIR/$marker" ] || rm -rf "${GIT_DIR:?}/$marker"
	done
	[ "$head" = "$branch" ] || write_ref HEAD "ref: $branch"
	if [ "$new" = - ]; then
		# The branch may be a packed ref, which only git can delete.
		unlock
		held=''
		[ "$old_tip" = - ] || git update-ref -d "$branch" "$old_tip"
	elif [ "$new" != "$old_tip" ]; then
		write_ref "$branch" "$new"
		log_ref "$branch" "$old_tip" "$new"
		log_ref HEAD "$old" "$new"
	fi
	[ "$linger" = 0 ] || sleep "$linger" 2>/dev/null || sleep 1
}

# The next four are for files that git ignores. The input has a name on each line.

# Prints an archive of those that are regular files. One that cannot be read is left out.
op_archive() {
	set --
	while IFS= read -r name; do
		[ ! -f "./$name" ] || [ -L "./$name" ] || set -- "$@" "./$name"
	done <"$input"
	[ $# = 0 ] || tar -cf - "$@" || true
}
op_absent() {
	while IFS= read -r name; do
		[ -e "./$name" ] || [ -L "./$name" ] || printf '%s\n' "$name"
	done <"$input"
}
op_delete() {
	while IFS= read -r name; do
		[ -d "./$name" ] || rm -f "./$name"
	done <"$input"
}

# place MODE. The input has one name, and then the file's content.
op_place() {
	{
		IFS= read -r name
		file=./$name
		mkdir -p "${file%/*}"
		if [ ! -f "$file" ] || [ ! -w "$file" ] || [ -L "$file" ]; then rm -f "$file"; fi
		cat >"$file"
	} <"$input"
	chmod "$1" "$file"
}

# rename OLD NEW
op_rename() { git branch -M -- "$1" "$2" >&2 || echo refused; }

# mark LOCK, and then drop LOCK: remove a lock unless it has been taken anew in between.
op_mark() { ln -f "$GIT_DIR/$1" "$scratch.mark" || true; }
op_drop() {
	# shellcheck disable=SC3013 # every sh has -ef
	[ "$GIT_DIR/$1" -ef "$scratch.mark" ] || return 0
	[ "$1" != packed-refs.lock ] || rm -f "$GIT_DIR/packed-refs.new"
	rm -f "$GIT_DIR/$1"
}

# make_module KEY makes a submodule's repository, and prints what the host has sent to it. The input's
# lines are its path, its git directory, its parent's, its name, and then its configuration.
op_make_module() {
	mkdir -p "$modules"
	{
		IFS= read -r path
		IFS= read -r dir
		IFS= read -r parent
		IFS= read -r name
		mkdir -p "$GIT_DIR/$dir/objects/pack" "$GIT_DIR/$dir/refs"
		[ -s "$GIT_DIR/$dir/HEAD" ] || cat >"$GIT_DIR/$dir/config"
	} <"$input"
	[ -s "$GIT_DIR/$dir/HEAD" ] || echo "ref: refs/heads/unborn" >"$GIT_DIR/$dir/HEAD"
	# An earlier release gave it files and an index, but no repository.
	[ ! -f "$modules/$1.index" ] || mv -f "$modules/$1.index" "$GIT_DIR/$dir/index"
	printf '%s' "$dir" >"$modules/$1.dir"
	printf '%s' "$path" >"$modules/$1.path"
	git config --file "$GIT_DIR/$parent/config" "submodule.$name.active" true
	op_in_module "$1" sent
}
op_sent() { git for-each-ref --format='%(objectname)' refs/sandbox-host; }

# in_module KEY OPERATION ARGUMENT... runs an operation that needs no files on a submodule's repository.
op_in_module() {
	GIT_DIR=$GIT_DIR/$(cat "$modules/$1.dir")
	operation=$2
	shift 2
	"op_$operation" "$@"
}

# module KEY COMMIT checks the host's commit out, unless that is the last one that it did. The input is its .git.
op_module() {
	path=$(cat "$modules/$1.path")
	GIT_DIR=$GIT_DIR/$(cat "$modules/$1.dir")
	[ "$sharing" = mount ] || mkdir -p "./$path"
	cd "./$path"
	GIT_WORK_TREE=$PWD
	if [ "$sharing" = copy ]; then
		[ -d .git ] || cat "$input" >.git
	elif [ "$(cat .git)" != "$(cat "$input")" ]; then
		echo uncovered
	fi
	was=$(resolve refs/sandbox-host/HEAD)
	[ "$was" != "$2" ] || return 0
	old=$(git rev-parse --quiet --verify HEAD) || old=''
	if [ "$sharing" = copy ]; then
		git update-index -q --refresh || true
		git read-tree -m -u ${old:+"$old"} "$2"
	else
		git read-tree -i -m ${old:+"$old"} "$2" || git read-tree -i --reset "$2"
	fi
	# Commits that were made here keep a name, unless the host now has the same files.
	if [ -n "$old" ] && [ -n "$(own_commits "$old")" ] && ! git diff-tree --quiet "$old" "$2"; then
		git update-ref "refs/heads/sandbox-$old" "$old"
	fi
	git update-ref --no-deref HEAD "$2"
	git update-ref refs/sandbox-host/HEAD "$2"
	echo moved
}
own_commits() { git rev-list -n 1 "$1" --not --glob=refs/sandbox-host --remotes; }

# Prints the lines of its input that are not the path of a submodule from the host.
without_modules() {
	set +f
	while IFS= read -r folder; do
		for module in "$modules"/*.path; do
			[ ! -f "$module" ] || [ "$folder" != "$(cat "$module")" ] || [ -d "$folder/.git" ] || continue 2
		done
		printf '%s\n' "$folder"
	done
}

# has_work MODULE PATH: whether a submodule has commits of its own or, in a copy, edits.
has_work() (
	if [ -f "$1.dir" ]; then
		GIT_DIR=$GIT_DIR/$(cat "$1.dir")
		[ -z "$(own_commits --all)" ] || return 0
		set -- "$2" status --porcelain --untracked-files=normal --ignore-submodules=all
	else # from an earlier release
		export GIT_INDEX_FILE="$1.index"
		set -- "$2" ls-files --modified --others --exclude-standard
	fi
	[ "$sharing" = copy ] && cd "./$1" || return 1
	GIT_WORK_TREE=$PWD
	shift
	[ -n "$(git "$@")" ]
)

# Folders whose work no snapshot holds: nested repositories and changed submodules.
op_stranded() {
	if [ "$sharing" = copy ]; then
		{
			nested
			gitlinks git | while IFS= read -r path; do [ ! -e "$path/.git" ] || printf '%s\n' "$path"; done
		} | without_modules
	fi
	set +f
	for module in "$modules"/*.path; do
		[ -f "$module" ] || continue
		path=$(cat "$module")
		! has_work "${module%.path}" "$path" || printf '%s\n' "$path"
	done
}

exec 3>&1 4<&0
while read -r request size arguments; do
	errors=$(
		exec 2>&1 >&3 </dev/null
		set -e
		if [ "$size" = 0 ]; then
			: >"$input"
		elif [ "$size" != - ]; then
			[ -d "$GIT_DIR" ] || mkdir -p "$GIT_DIR"
			head -c "$size" <&4 >"$input"
			[ "$(wc -c <"$input")" -eq "$size" ]
		fi
		# shellcheck disable=SC2086 # arguments are ids and ref names, which hold no spaces
		"op_$request" $arguments
	)
	status=$?
	printf '%s%s\n%s%s' "$boundary" "$status" "$errors" "$boundary"
	# After a failure, unread input could pass for requests.
	[ "$status" -eq 0 ] || exit 0
done
