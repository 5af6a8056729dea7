package git

import (
	"context"
	"path/filepath"
)

// SetForUser changes a setting in the user's own configuration. It is for a machine that is ours alone.
func SetForUser(ctx context.Context, key, value string) error {
	return command(ctx, "", nil, "config", "--global", "--", key, value).Run()
}

// Clone makes a repository in dir, which has branch checked out and takes it for the remote's default. It asks for no password.
func Clone(ctx context.Context, address, branch, dir string) (*Repo, error) {
	clone := command(ctx, filepath.Dir(dir), nil, "clone", "--quiet", "--branch="+branch, "--", address, dir)
	if err := clone.Env("GIT_TERMINAL_PROMPT=0").Run(); err != nil {
		return nil, err
	}
	repo, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return repo, repo.Store(ctx, "symbolic-ref", RemoteRef("origin", "HEAD"), RemoteRef("origin", branch)).Run()
}
