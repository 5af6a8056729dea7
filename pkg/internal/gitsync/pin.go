package gitsync

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func (a Archive) pinRef() string { return refRoot + a.ID + "/pin" }

// IsPinned reports whether this repository keeps the objects that the sandbox has borrowed.
func (a Archive) IsPinned(ctx context.Context) bool {
	pin, _ := a.Repo.Resolve(ctx, a.pinRef())
	return pin != ""
}

// Unpin lets the host forget the objects that only the sandbox needed.
func (a Archive) Unpin(ctx context.Context) error {
	a.unlockPin()
	return a.Repo.UpdateRefs(ctx, map[string]git.ID{a.pinRef(): ""})
}

func (a Archive) unlockPin() {
	removeIfAbandoned(filepath.Join(a.Repo.CommonDir, filepath.FromSlash(a.pinRef())+".lock"))
}

func (r *round) pin(ctx context.Context, snapshots ...Snapshot) error {
	var commits, trees []git.ID
	for _, s := range snapshots {
		if commits = append(commits, s.Head); s.Dirty() {
			trees = append(trees, s.Index, s.Work)
		}
	}
	return r.pinCommits(ctx, commits, trees)
}

// pinCommits chains objects onto the pin. The sandbox may borrow any object that
// was ever sent or received, so none may go in the host's `git gc`, however the
// host rewrites its branches.
func (r *round) pinCommits(ctx context.Context, commits, trees []git.ID) error {
	var listing strings.Builder
	for _, id := range withoutEmpty(trees) {
		fmt.Fprintf(&listing, "040000 tree %s\t%s\n", id, id)
	}
	// Even the empty tree must be written, or `git fsck` reports it missing.
	tree, err := r.Repo.Store(ctx, "mktree").Input(listing.String()).ID()
	if err != nil {
		return err
	}
	ref := r.Archive.pinRef()
	pin, err := r.Repo.CommitTree(ctx, tree, "docker sandbox: pin", append([]git.ID{r.host.refs[ref]}, commits...)...)
	if err != nil {
		return err
	}
	r.host.refs[ref] = pin
	r.Archive.unlockPin()
	return r.Repo.UpdateRefs(ctx, map[string]git.ID{ref: pin})
}
