package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ID is the full name of an object. The empty ID stands for no object, such as
// the tip of a branch that has no commit yet.
type ID string

// Valid reports whether id has the form of a SHA-1 or SHA-256 object name.
func (id ID) Valid() bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}

// Short abbreviates id for display.
func (id ID) Short() string { return string(id[:min(len(id), 8)]) }

// ID returns the object name that the command prints.
func (c *Cmd) ID() (ID, error) {
	line, err := c.Line()
	return ID(line), err
}

// BranchRef returns the full ref name of a local branch.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// RemoteRef returns the full ref name of a remote-tracking branch.
func RemoteRef(remote, branch string) string { return "refs/remotes/" + remote + "/" + branch }

// hasReftable reports whether the refs are in a reftable, which only git can read, and not in files.
func (r *Repo) hasReftable() bool { return exists(filepath.Join(r.CommonDir, "reftable")) }

// Refs returns the refs that equal a pattern or lie below it.
func (r *Repo) Refs(ctx context.Context, patterns ...string) (map[string]ID, error) {
	lines, err := r.Store(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, patterns...)...).Lines()
	refs := make(map[string]ID, len(lines))
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		refs[name] = ID(id)
	}
	return refs, err
}

// RefPaths returns files and folders, of which one changes whenever any of refs moves.
func (r *Repo) RefPaths(refs []string) []string {
	paths := []string{filepath.Join(r.CommonDir, "packed-refs"), filepath.Join(r.CommonDir, "reftable")}
	for _, ref := range refs {
		paths = append(paths, filepath.Dir(filepath.Join(r.CommonDir, filepath.FromSlash(ref))))
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// UpdateRefs sets refs in one transaction. An empty ID deletes its ref.
func (r *Repo) UpdateRefs(ctx context.Context, refs map[string]ID) error {
	if len(refs) == 0 {
		return nil
	}
	return r.Store(ctx, "update-ref", "--stdin").Input(RefUpdates(refs)).Run()
}

// RefUpdates writes refs as input for `git update-ref --stdin`.
func RefUpdates(refs map[string]ID) string {
	var updates strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if refs[name] == "" {
			fmt.Fprintf(&updates, "delete %s\n", name)
		} else {
			fmt.Fprintf(&updates, "update %s %s\n", name, refs[name])
		}
	}
	return updates.String()
}

// Resolve returns the commit that revision names, or the empty ID.
func (r *Repo) Resolve(ctx context.Context, revision string) (ID, error) {
	id, err := r.Git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}").ID()
	if ExitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// SymbolicRef returns the ref that name points at, or "" if it is not symbolic.
func (r *Repo) SymbolicRef(ctx context.Context, name string) (string, error) {
	target, err := r.Git(ctx, "symbolic-ref", "--quiet", name).Line()
	if ExitedWith(err, 1) {
		return "", nil
	}
	return target, err
}

// IsAncestor reports whether descendant's history holds ancestor. Every history
// holds the empty ID.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant ID) (bool, error) {
	if ancestor == "" || ancestor == descendant || descendant == "" {
		return ancestor == "" || ancestor == descendant, nil
	}
	return r.Store(ctx, "merge-base", "--is-ancestor", string(ancestor), string(descendant)).Test()
}

// MergeBase returns the best common ancestor of a and any of others, or the
// empty ID for unrelated histories.
func (r *Repo) MergeBase(ctx context.Context, a ID, others ...ID) (ID, error) {
	args := []string{"merge-base", string(a)}
	for _, other := range others {
		args = append(args, string(other))
	}
	id, err := r.Store(ctx, args...).ID()
	if ExitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// Count returns the number of commits that rev-list selects with args.
func (r *Repo) Count(ctx context.Context, args ...string) (int, error) {
	line, err := r.Store(ctx, append([]string{"rev-list", "--count"}, args...)...).Line()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(line)
}

// Commit is what people need to recognise a commit.
type Commit struct {
	ID      ID
	Subject string
	Body    string `json:"-"`
	Author  string
	Time    time.Time
}

// Log returns the commits that `git log` selects with args.
func (r *Repo) Log(ctx context.Context, args ...string) ([]Commit, error) {
	args = append([]string{"log", "-z", "--encoding=UTF-8", "--format=%H%x00%s%x00%b%x00%an%x00%ct"}, args...)
	fields, err := r.Store(ctx, append(args, "--")...).Records()
	var commits []Commit
	for ; len(fields) >= 5; fields = fields[5:] {
		seconds, _ := strconv.ParseInt(fields[4], 10, 64)
		commits = append(commits, Commit{
			ID: ID(fields[0]), Subject: fields[1], Body: strings.TrimSpace(fields[2]), Author: fields[3], Time: time.Unix(seconds, 0),
		})
	}
	return commits, err
}
