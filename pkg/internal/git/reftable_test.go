package git_test

import (
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestHeadsInAReftable(t *testing.T) {
	gittest.UseReftables(t)
	d := gittest.Init(t, t.TempDir())
	d.Git("worktree", "add", ".worktrees/topic")
	d.Git("worktree", "add", "--detach", ".worktrees/detached")
	want := map[string]string{d.Path: "main", d.Join(".worktrees/topic"): "topic", d.Join(".worktrees/detached"): ""}
	assert.DeepEqual(t, open(t, d.Path).QuickHeads(), want)

	// Git cannot list the worktrees while another is half registered.
	d.Write(".git/worktrees/half/gitdir", d.Join("half/.git")+"\n")
	d.Write(".git/worktrees/half/commondir", "")
	want[d.Join("half")] = ""
	assert.DeepEqual(t, open(t, d.Path).QuickHeads(), want)
}

func TestBareRepositoryWithAReftable(t *testing.T) {
	gittest.UseReftables(t)
	bare := cloneBare(t, "app.git", ".")
	other, trunk := bare.addWorktree("a", "feature"), bare.addWorktree("b", "trunk")
	assert.Equal(t, open(t, other.Path).Root, trunk.Path)
}

func TestExportCanBeReadByAGitWithoutReftables(t *testing.T) {
	gittest.UseReftables(t)
	d, copied := gittest.Init(t, t.TempDir()), gittest.Dir{T: t, Path: t.TempDir()}
	assert.NilError(t, open(t, d.Path).Export(t.Context(), "main", filepath.Join(copied.Path, ".git")))
	assert.Equal(t, copied.Git("rev-parse", "--show-ref-format", "HEAD"), "files\n"+d.Head())
}

// A reftable has one lock for all its refs, which a sync of another sandbox may hold.
func TestUpdateWaitsForAReftablesLock(t *testing.T) {
	gittest.UseReftables(t)
	d := gittest.Init(t, t.TempDir())
	repo, head := open(t, d.Path), git.ID(d.Head())
	move, err := repo.PrepareBranchMove(t.Context(), "one", "", head, "test")
	assert.NilError(t, err)
	defer move.Close()
	time.AfterFunc(time.Second, move.Close)
	assert.NilError(t, repo.UpdateRefs(t.Context(), map[string]git.ID{git.BranchRef("other"): head}))
	assert.Equal(t, d.Git("rev-parse", "other"), d.Head())
}
