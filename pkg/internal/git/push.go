package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// RemoteTip asks remote where its branch is, and fetches that commit. The ID is
// empty if there is no such branch.
func (r *Repo) RemoteTip(ctx context.Context, remote, branch string) (ID, error) {
	lines, err := r.Git(ctx, "ls-remote", "--", remote, BranchRef(branch)).Lines()
	for _, line := range lines {
		if id, ref, _ := strings.Cut(line, "\t"); ref == BranchRef(branch) {
			if present, err := r.Present(ctx, []ID{ID(id)}); err != nil || len(present) > 0 {
				return ID(id), err
			}
			return ID(id), r.fetch(ctx, remote, ref).Run()
		}
	}
	return "", err
}

// Exclusive lists, newest first, the commits of tip for which other has neither
// the commit nor the same patch.
func (r *Repo) Exclusive(ctx context.Context, tip, other ID) ([]ID, error) {
	return r.ids(ctx, "rev-list", "--cherry-pick", "--left-only", string(tip)+"..."+string(other))
}

// OwnFormerCommits lists the user's own commits that branch once had and tip lacks.
func (r *Repo) OwnFormerCommits(ctx context.Context, branch string, tip ID) ([]ID, error) {
	former, err := r.ids(ctx, "rev-list", "--walk-reflogs", "--max-count=200", BranchRef(branch))
	if err != nil || len(former) == 0 || r.Config["user.email"] == "" {
		return nil, err
	}
	args := []string{"rev-list", "--fixed-strings", "--author=<" + r.Config["user.email"] + ">", "^" + string(tip)}
	for _, id := range former {
		args = append(args, string(id))
	}
	return r.ids(ctx, args...)
}

func (r *Repo) ids(ctx context.Context, args ...string) ([]ID, error) {
	lines, err := r.Store(ctx, args...).Lines()
	ids := make([]ID, len(lines))
	for i, line := range lines {
		ids[i] = ID(line)
	}
	return ids, err
}

// Push sets the remote's branch to tip, provided that it is still at expected.
func (r *Repo) Push(ctx context.Context, remote, branch string, tip, expected ID) error {
	_ = r.trackRemote(ctx, remote) // another push may be writing the same setting
	// With hooks off, nothing else would upload LFS objects.
	if r.UsesLFS() && exists(filepath.Join(r.LFSDir(), "objects")) {
		if err := r.Git(ctx, "lfs", "push", remote, string(tip)).Run(); err != nil {
			return err
		}
	}
	err := r.Git(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
		fmt.Sprintf("--force-with-lease=%s:%s", BranchRef(branch), expected), "--", remote, fmt.Sprintf("%s:%s", tip, BranchRef(branch))).Run()
	if err != nil || r.followsAllBranches(ctx, remote) {
		return err
	}
	// Git records a push only for the branches that the clone follows.
	return r.UpdateRefs(ctx, map[string]ID{RemoteRef(remote, branch): tip})
}

// DeleteOnRemote deletes the remote's branch, provided that it is still at expected.
func (r *Repo) DeleteOnRemote(ctx context.Context, remote, branch string, expected ID) error {
	lease := fmt.Sprintf("--force-with-lease=%s:%s", BranchRef(branch), expected)
	return r.Git(ctx, "push", "--quiet", lease, "--", remote, ":"+BranchRef(branch)).Run()
}

// TryPush fails if git may not push to remote. It sends nothing.
func (r *Repo) TryPush(ctx context.Context, remote string, commit ID) error {
	refspec := fmt.Sprintf("+%s:%s", commit, BranchRef("docker-sandbox-trial"))
	return r.Git(ctx, "push", "--dry-run", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote,
		refspec).Run()
}

// UsesLFS reports whether the LFS filter is set up.
func (r *Repo) UsesLFS() bool {
	return r.Config["filter.lfs.clean"] != "" || r.Config["filter.lfs.process"] != ""
}

// LFSDir returns the folder that holds the folder of LFS objects.
func (r *Repo) LFSDir() string {
	if storage := r.Config["lfs.storage"]; storage != "" {
		return fspath.Absolute(r.CommonDir, storage)
	}
	return filepath.Join(r.CommonDir, "lfs")
}
