package start_test

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func TestRenameInAReftableIsFollowed(t *testing.T) {
	gittest.UseReftables(t)
	w := sandboxtest.New(t, nil)
	first := w.Start("draft", config.Mount)
	w.Repo.Git("branch", "--move", "draft", "login")
	w.Repo.Git("branch", "draft")
	assert.Equal(t, w.Start("login", "").ID, first.ID)
	assert.Equal(t, w.Start("draft", "").Worktree(), first.Worktree()+"-2")
}

func TestCleanSavesAMergesAutostashInAReftable(t *testing.T) {
	gittest.UseReftables(t)
	w := sandboxtest.New(t, map[string]string{"notes": "old\n"})
	host := w.Worktree(w.Start("topic", config.Copy))
	w.Repo.Commit("README.md", "theirs\n")
	host.Commit("README.md", "ours\n")
	host.Write("notes", "set aside\n")
	_, err := host.Try("merge", "--autostash", "main")
	assert.ErrorContains(t, err, "exit status 1")
	stash := host.Git("rev-parse", "MERGE_AUTOSTASH")

	assert.NilError(t, w.Clean("topic", teardown.Options{Worktree: true, Force: true}))
	assert.Assert(t, w.Repo.Git("for-each-ref", "--contains", stash, "refs/sandbox") != "")
}
