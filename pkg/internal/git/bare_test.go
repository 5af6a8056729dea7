package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// bareClone is a bare repository whose default branch is trunk, with no worktree yet.
type bareClone struct {
	gittest.Dir
	origin gittest.Dir
	top    string // holds its worktrees
}

func cloneBare(t *testing.T, gitDir, top string, flags ...string) bareClone {
	t.Helper()
	origin := gittest.Init(t, filepath.Join(t.TempDir(), "origin"))
	origin.Git("branch", "feature")
	origin.Git("switch", "--create", "trunk")
	home := gittest.Dir{T: t, Path: filepath.Dir(origin.Path)}
	home.Git(append([]string{"clone", "--bare", origin.Path, gitDir}, flags...)...)
	return bareClone{Dir: gittest.Dir{T: t, Path: home.Join(gitDir)}, origin: origin, top: home.Join(top)}
}

func (b bareClone) addWorktree(folder, branch string) gittest.Dir {
	b.T.Helper()
	path := filepath.Join(b.top, filepath.FromSlash(folder))
	b.Git("worktree", "add", path, branch)
	return gittest.Dir{T: b.T, Path: path}
}

func TestLayoutsOfABareRepository(t *testing.T) {
	for name, layout := range map[string]struct{ gitDir, top string }{
		"beside":        {"app.git", "."},
		"inside":        {"app.git", "app.git"},
		"dot bare":      {"app/.bare", "app"},
		"dot git":       {"app/.git", "app"},
		"dot worktrees": {"app/.git", "app/.worktrees"},
	} {
		for _, worktreeConfig := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				bare := cloneBare(t, layout.gitDir, layout.top)
				if name == "dot bare" {
					bare.Write("../.git", "gitdir: ./.bare\n")
				}
				if worktreeConfig {
					bare.Git("config", "extensions.worktreeConfig", "true")
					bare.Git("config", "--unset", "core.bare")
					bare.Git("config", "--worktree", "core.bare", "true")
				}
				other, trunk := bare.addWorktree("a", "feature"), bare.addWorktree("b", "trunk")
				places := []string{other.Path, trunk.Path, bare.Path}
				if filepath.Dir(layout.gitDir) != "." {
					places = append(places, filepath.Dir(bare.Path))
				}
				for _, dir := range places {
					repo := open(t, dir)
					assert.Equal(t, repo.Root, trunk.Path)
					assert.Equal(t, repo.CommonDir, bare.Path)
					assert.Equal(t, repo.GitDir, bare.Join("worktrees/b"))
				}

				repo, ctx := open(t, other.Path), t.Context()
				worktrees, err := repo.Worktrees(ctx)
				assert.NilError(t, err)
				assert.DeepEqual(t, worktrees, []git.Worktree{
					{Path: trunk.Path, Branch: "trunk"}, {Path: other.Path, Branch: "feature"},
				})
				base, err := repo.DefaultBase(ctx, "origin")
				assert.NilError(t, err)
				assert.Equal(t, base, "trunk")

				// The choice stays, also when another worktree takes the default branch.
				trunk.Git("switch", "main")
				assert.NilError(t, repo.AddWorktree(ctx, trunk.Join(".worktrees/trunk"), "trunk"))
				repo = open(t, trunk.Join(".worktrees/trunk"))
				assert.Equal(t, repo.Root, trunk.Path)
				assert.DeepEqual(t, repo.QuickHeads(), map[string]string{
					trunk.Path: "main", other.Path: "feature", trunk.Join(".worktrees/trunk"): "trunk",
				})
			})
		}
	}
}

func assertNotOpened(t *testing.T, dir string, words ...string) {
	t.Helper()
	_, err := git.Open(t.Context(), dir)
	for _, word := range words {
		assert.ErrorContains(t, err, word)
	}
}

func TestBareRepositoryWithoutAMainCheckout(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", ".")
	other := bare.addWorktree("a", "feature")
	assertNotOpened(t, other.Path, `default branch "trunk"`, "worktree add")

	trunk := bare.addWorktree("b", "trunk")
	assert.Equal(t, open(t, other.Path).Root, trunk.Path)
	moved := filepath.Join(bare.top, "moved")
	assert.NilError(t, os.Rename(trunk.Path, moved))
	assertNotOpened(t, other.Path, trunk.Path, "git worktree repair", "git worktree prune")
	bare.Git("worktree", "repair", moved)
	assert.Equal(t, open(t, other.Path).Root, moved)
}

func TestASandboxsWorktreeIsNeverTheMainCheckout(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", ".")
	first, marked := bare.addWorktree("a", "trunk"), bare.addWorktree("b", "feature")
	assert.NilError(t, open(t, first.Path).MarkWorktree(marked.Path))
	bare.Git("worktree", "remove", first.Path)
	marked.Git("switch", "trunk")
	assertNotOpened(t, marked.Path, marked.Path, "a sandbox", "switch --detach")

	marked.Git("switch", "--detach")
	nested := bare.addWorktree("b/.worktrees/trunk", "trunk")
	assertNotOpened(t, nested.Path, nested.Path, "a sandbox")
}

func TestBareHEADThatNamesNoBranch(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", ".")
	bare.Git("symbolic-ref", "HEAD", "refs/heads/master")
	assert.Equal(t, bare.addWorktree("a", "main").Path, open(t, bare.Path).Root)
}

func TestWorktreeInPlaceOfTheStateFolder(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", "app.git")
	bare.addWorktree("a", "trunk")
	assertNotOpened(t, bare.addWorktree("sandbox", "feature").Path, "git worktree move")
}

func TestWorktreesMayLieInsideABareRepository(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", "app.git")
	repo := open(t, bare.addWorktree("a", "trunk").Path)
	for folder, want := range map[string]bool{
		"a/.worktrees": false, "a.worktrees": false, "objects/x": true, ".": true,
	} {
		assert.Equal(t, repo.IsGitData(bare.Join(folder)), want, folder)
	}
	assert.Assert(t, open(t, bare.origin.Path).IsGitData(bare.origin.Join(".git/a.worktrees")))
}

func TestFetchInABareClone(t *testing.T) {
	for name, flags := range map[string][]string{
		"no refspec": nil,
		"mirror":     {"--mirror", "--config=fetch.prune=true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bare := cloneBare(t, "app.git", ".", flags...)
			trunk := bare.addWorktree("a", "trunk")
			local := trunk.Commit("local", "x")
			bare.Git("branch", "--force", "feature", local)
			bare.Git("branch", "unpushed", local)
			remote := bare.origin.Commit("remote", "x")
			repo := open(t, trunk.Path)

			assert.NilError(t, repo.Fetch(t.Context(), "origin"))
			assert.Equal(t, bare.Git("rev-parse", "origin/trunk"), remote)
			bare.origin.Git("switch", "feature")
			newer := bare.origin.Commit("newer", "x")
			tip, err := repo.RemoteTip(t.Context(), "origin", "feature")
			assert.NilError(t, err)
			assert.Equal(t, string(tip), newer)
			for _, branch := range []string{"trunk", "feature", "unpushed"} {
				assert.Equal(t, bare.Git("rev-parse", branch), local)
			}
		})
	}
}

func TestPushInABareCloneIsRemembered(t *testing.T) {
	t.Parallel()
	bare := cloneBare(t, "app.git", ".")
	tip := bare.addWorktree("a", "trunk").Commit("local", "x")
	assert.NilError(t, open(t, bare.Path).Push(t.Context(), "origin", "new", git.ID(tip), ""))
	assert.Equal(t, bare.Git("rev-parse", "origin/new"), tip)
}
