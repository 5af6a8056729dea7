package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Signs reports whether the user's git signs the commits that are made in this worktree.
func (r *Repo) Signs() bool { return r.Config.Bool("commit.gpgsign") }

// identityLine is the value of a commit's author or committer header.
var identityLine = regexp.MustCompile(`^(.*?) ?<(.*)> (-?\d+ [+-]\d+)$`)

// commitObject is a commit as git stores it.
type commitObject struct {
	headers map[string]string // the first line of each
	message string
}

func (r *Repo) readCommit(ctx context.Context, id ID) (commitObject, error) {
	raw, err := r.Store(ctx, "cat-file", "commit", string(id)).Output()
	headers, message, _ := strings.Cut(raw, "\n\n")
	commit := commitObject{headers: map[string]string{}, message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		name, value, _ := strings.Cut(line, " ")
		commit.headers[name] = value
	}
	return commit, err
}

func (c commitObject) isSigned() bool { return c.headers["gpgsig"]+c.headers["gpgsig-sha256"] != "" }

// Unsigned lists the commits that rev-list selects with args, and that have no signature.
func (r *Repo) Unsigned(ctx context.Context, args ...string) (unsigned []ID, _ error) {
	records, err := r.Store(ctx, append([]string{"rev-list", "--header"}, args...)...).Records()
	for _, record := range records {
		headers, _, _ := strings.Cut(record, "\n\n")
		if id, _, _ := strings.Cut(headers, "\n"); !strings.Contains(headers, "\ngpgsig") {
			unsigned = append(unsigned, ID(id))
		}
	}
	return unsigned, err
}

// Sign makes signed copies of the commits that rev-list selects with args, and adds them to copies.
// It leaves those that are in there already, or signed and on unchanged parents. It moves no ref.
func (r *Repo) Sign(ctx context.Context, copies map[ID]ID, args ...string) error {
	lines, err := r.Store(ctx, append([]string{"rev-list", "--reverse", "--topo-order", "--parents"}, args...)...).Lines()
	if err != nil {
		return err
	}
	for _, line := range lines {
		ids := strings.Fields(line)
		id, parents := ID(ids[0]), make([]ID, len(ids)-1)
		if copies[id] != "" {
			continue
		}
		hasMoved := false
		for i, parent := range ids[1:] {
			parents[i] = cmp.Or(copies[ID(parent)], ID(parent))
			hasMoved = hasMoved || parents[i] != ID(parent)
		}
		commit, err := r.readCommit(ctx, id)
		if err != nil {
			return err
		}
		if hasMoved || !commit.isSigned() {
			signed, err := r.writeSigned(ctx, commit, parents)
			if err != nil {
				return err
			}
			copies[id] = signed
		}
	}
	return nil
}

// TrySigning signs a commit that nothing refers to.
func (r *Repo) TrySigning(ctx context.Context) error {
	_, err := r.writeSigned(ctx, commitObject{headers: map[string]string{"tree": string(r.EmptyTree())}, message: "Trial\n"}, nil)
	return err
}

// writeSigned keeps the author, the dates and the message. The committer is the user, as forges match a key to that.
func (r *Repo) writeSigned(ctx context.Context, commit commitObject, parents []ID) (ID, error) {
	args := []string{"-c", "i18n.commitEncoding=" + cmp.Or(commit.headers["encoding"], "UTF-8"), "commit-tree", "-S"}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	// This worktree's settings hold, but a relative path in them must not lead to a file that a sandbox wrote.
	env := slices.Concat(r.env, []string{"GIT_DIR=" + r.GitDir})
	dir := r.CommonDir
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	cmd := command(ctx, dir, env, append(args, "--", commit.headers["tree"])...).Input(commit.message)
	cmd.name = "commit-tree"
	if author := identityLine.FindStringSubmatch(commit.headers["author"]); author != nil {
		cmd.Env("GIT_AUTHOR_NAME="+author[1], "GIT_AUTHOR_EMAIL="+author[2], "GIT_AUTHOR_DATE=@"+author[3])
	}
	if committer := identityLine.FindStringSubmatch(commit.headers["committer"]); committer != nil {
		cmd.Env("GIT_COMMITTER_DATE=@" + committer[3])
	}
	id, err := cmd.ID()
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("your git signs commits, and cannot sign here; unlock the key, as by making a signed commit, "+
			"and run this again: %w", err)
	}
	return id, err
}
