package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GitlinkMode is the mode of a tree entry that points at a submodule's commit.
const GitlinkMode = "160000"

// Entry is a file in a tree. The zero Entry is an absent file.
type Entry struct {
	Mode string
	ID   ID
}

// Change is a path whose entry differs between two trees.
type Change struct {
	Path     string
	From, To Entry
}

// EmptyTree returns the name of the tree with no entries.
func (r *Repo) EmptyTree() ID {
	if r.Config["extensions.objectformat"] == "sha256" {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// Trees returns the tree of each commit; that of the empty ID is the empty tree.
func (r *Repo) Trees(ctx context.Context, commits ...ID) ([]ID, error) {
	args := []string{"rev-parse"}
	for _, commit := range commits {
		if commit == "" {
			commit = r.EmptyTree()
		}
		args = append(args, string(commit)+"^{tree}")
	}
	lines, err := r.Store(ctx, args...).Lines()
	trees := make([]ID, len(lines))
	for i, line := range lines {
		trees[i] = ID(line)
	}
	return trees, err
}

// Present returns those of ids that the repository has, with their types.
func (r *Repo) Present(ctx context.Context, ids []ID) (map[ID]string, error) {
	present := map[ID]string{}
	if len(ids) == 0 {
		return present, nil
	}
	var input strings.Builder
	for _, id := range ids {
		input.WriteString(string(id) + "\n")
	}
	lines, err := r.Store(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)").
		Env("GIT_NO_LAZY_FETCH=1").Input(input.String()).Lines()
	for _, line := range lines {
		if id, kind, _ := strings.Cut(line, " "); kind != "missing" {
			present[ID(id)] = kind
		}
	}
	return present, err
}

// CommitTree makes a bookkeeping commit. Its author and date are fixed, so the
// same content always has the same name. Empty parents are left out.
func (r *Repo) CommitTree(ctx context.Context, tree ID, message string, parents ...ID) (ID, error) {
	const identity = "docker sandbox <sandbox@localhost> 946684800 +0000"
	var object strings.Builder
	fmt.Fprintf(&object, "tree %s\n", tree)
	for i, parent := range parents {
		if parent != "" && !slices.Contains(parents[:i], parent) {
			fmt.Fprintf(&object, "parent %s\n", parent)
		}
	}
	fmt.Fprintf(&object, "author %s\ncommitter %s\n\n%s\n", identity, identity, message)
	return r.WriteCommit(ctx, object.String())
}

// WriteCommit stores a raw commit object.
func (r *Repo) WriteCommit(ctx context.Context, object string) (ID, error) {
	return r.Store(ctx, "hash-object", "-t", "commit", "-w", "--stdin").Input(object).ID()
}

// Changes lists the files that differ between two trees.
func (r *Repo) Changes(ctx context.Context, from, to ID) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	records, err := r.Store(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to)).Records()
	var changes []Change
	for ; len(records) >= 2; records = records[2:] {
		fields := strings.Fields(strings.TrimPrefix(records[0], ":"))
		changes = append(changes, Change{Path: records[1], From: entry(fields[0], fields[2]), To: entry(fields[1], fields[3])})
	}
	return changes, err
}

func entry(mode, id string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{Mode: mode, ID: ID(id)}
}

// Entries returns every file of a tree by its path.
func (r *Repo) Entries(ctx context.Context, tree ID) (map[string]Entry, error) {
	changes, err := r.Changes(ctx, r.EmptyTree(), tree)
	entries := make(map[string]Entry, len(changes))
	for _, change := range changes {
		entries[change.Path] = change.To
	}
	return entries, err
}

// EditTree returns tree with the given entries set, or removed where zero.
func (r *Repo) EditTree(ctx context.Context, tree ID, edits map[string]Entry) (ID, error) {
	dir, err := os.MkdirTemp("", "docker-sandbox-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")

	var removals, additions strings.Builder
	for path, e := range edits {
		if e == (Entry{}) {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(tree)), path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", e.Mode, e.ID, path)
		}
	}
	if err := r.Store(ctx, "read-tree", string(tree)).Index(index).Run(); err != nil {
		return "", err
	}
	if err := r.Store(ctx, "update-index", "-z", "--index-info").Index(index).Input(removals.String() + additions.String()).Run(); err != nil {
		return "", err
	}
	return r.Store(ctx, "write-tree").Index(index).ID()
}

// MergeTrees merges three trees without touching any file. With conflicts it
// returns their paths, and a tree that holds conflict markers.
func (r *Repo) MergeTrees(ctx context.Context, base, ours, theirs ID) (tree ID, conflicts []string, err error) {
	if base == theirs || ours == theirs {
		return ours, nil, nil
	}
	if base == ours {
		return theirs, nil, nil
	}
	// Before git 2.40, merge-tree takes its base only from the commit graph.
	root, err := r.CommitTree(ctx, base, "base")
	if err != nil {
		return "", nil, err
	}
	args := []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"}
	for _, side := range []ID{ours, theirs} {
		commit, err := r.CommitTree(ctx, side, "side", root)
		if err != nil {
			return "", nil, err
		}
		args = append(args, string(commit))
	}
	records, err := r.Store(ctx, args...).Records()
	if err != nil && (!ExitedWith(err, 1) || len(records) < 2) {
		return "", nil, err
	}
	return ID(records[0]), slices.DeleteFunc(records[1:], func(path string) bool { return path == "" }), nil
}
