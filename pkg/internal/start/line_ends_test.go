package start_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func scriptSaying(word string) string { return "set -e\nif true; then\necho " + word + "\nfi\n" }

// newCRLFWorld has a script, a file that was committed with CRLF, and one that asks for CRLF.
func newCRLFWorld(t *testing.T, key, value string) *sandboxtest.World {
	attributes := "*.bat text eol=crlf\n"
	if key == "core.eol" {
		attributes = "* text=auto\ndos.txt -text\n" + attributes
	}
	w := sandboxtest.New(t, map[string]string{
		"run.sh": scriptSaying("first"), "dos.txt": "a\r\n", "run.bat": "a\r\n", ".gitattributes": attributes,
	})
	w.Repo.Git("config", key, value)
	return w
}

func assertScriptSays(t *testing.T, d gittest.Dir, word string) {
	t.Helper()
	out, err := exec.Command("sh", d.Join("run.sh")).CombinedOutput()
	assert.NilError(t, err, string(out))
	assert.Equal(t, string(out), word+"\n")
}

func syncBothWays(t *testing.T, w *sandboxtest.World, sides ...gittest.Dir) {
	t.Helper()
	_, err := w.Open("topic").SyncBothWays(t.Context())
	assert.NilError(t, err)
	for _, side := range sides {
		assert.Equal(t, side.Git("status", "--porcelain"), "")
	}
}

func checkOutAgain(t *testing.T, d gittest.Dir, name string) {
	t.Helper()
	assert.NilError(t, os.Remove(d.Join(name)))
	d.Git("checkout", "--", name)
}

func TestScriptsRunThoughTheHostWritesCRLF(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{"core.autocrlf": "true", "core.eol": "crlf"} {
		for _, mode := range []config.Mode{config.Mount, config.Copy} {
			t.Run(key+" "+string(mode), func(t *testing.T) {
				t.Parallel()
				w := newCRLFWorld(t, key, value)
				sandbox := w.Start("topic", mode)
				host, inside := w.Worktree(sandbox), w.Inside(sandbox)
				assertScriptSays(t, inside, "first")
				assert.Equal(t, inside.Read("dos.txt")+inside.Read("run.bat"), "a\r\na\r\n")
				assert.Assert(t, !strings.Contains(w.Said(), "CRLF"))

				host.Commit("run.sh", scriptSaying("second"))
				for _, side := range []gittest.Dir{host, inside} {
					syncBothWays(t, w, host, inside)
					checkOutAgain(t, side, "run.sh")
					assertScriptSays(t, inside, "second")
				}
				inside.Commit("run.sh", scriptSaying("third"))
				inside.Commit("new.txt", "from an editor\r\n")
				syncBothWays(t, w, host, inside)
				assertScriptSays(t, host, "third")
				assert.Equal(t, w.Repo.Git("cat-file", "blob", "topic:new.txt"), "from an editor")
				assert.Equal(t, w.Repo.Git("cat-file", "blob", "topic:dos.txt"), "a\r")

				checkOutAgain(t, w.Repo, "run.sh")
				assert.Check(t, cmp.Contains(w.Repo.Read("run.sh"), "\r\n"), "the main checkout keeps its setting")
				assert.NilError(t, w.Clean("topic", teardown.Options{Worktree: true, Force: true}))
				w.Repo.Git("worktree", "add", "own/topic")
				assert.Check(t, cmp.Contains(w.Repo.Read("own/topic/run.sh"), "\r\n"), "and so do other worktrees")
			})
		}
	}
}

// The worktrees of earlier releases are like this one.
func TestWorktreeThatHasCRLFAlready(t *testing.T) {
	t.Parallel()
	for mode, warnings := range map[config.Mode]int{config.Mount: 1, config.Copy: 0} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := newCRLFWorld(t, "core.autocrlf", "true")
			w.Repo.Git("worktree", "add", ".worktrees/topic")
			w.Start("topic", mode)
			sandbox := w.Start("topic", mode)
			host, inside := w.Worktree(sandbox), w.Inside(sandbox)
			for _, side := range []gittest.Dir{host, inside} {
				checkOutAgain(t, side, "run.sh")
				syncBothWays(t, w, host, inside)
			}
			said := w.Said()
			assert.Equal(t, strings.Count(said, "CRLF"), warnings, said)
			assert.Equal(t, strings.Count(said, "run.sh"), warnings, said)
			assert.Assert(t, !strings.Contains(said, "run.bat") && !strings.Contains(said, "dos.txt"), said)
			assert.Check(t, cmp.Contains(host.Read("run.sh"), "\r\n"))
			if mode == config.Copy {
				assertScriptSays(t, inside, "first")
			}
		})
	}
}

func TestCopyThatHasCRLFAlreadyStaysClean(t *testing.T) {
	t.Parallel()
	w := newCRLFWorld(t, "core.autocrlf", "true")
	sandbox := w.Start("topic", config.Copy)
	inside := w.Inside(sandbox)
	assert.NilError(t, os.Remove(inside.Join("run.sh")))
	inside.Git("-c", "core.autocrlf=true", "checkout", "--", "run.sh")
	inside.Write("run.sh", inside.Read("run.sh")) // so that git reads it again
	syncBothWays(t, w, w.Worktree(sandbox), inside)
	assert.Check(t, cmp.Contains(inside.Read("run.sh"), "\r\n"))
}

func TestSubmodulesGetLFToo(t *testing.T) {
	w, library := sandboxtest.New(t, nil), gittest.Init(t, t.TempDir())
	library.Commit("run.sh", scriptSaying("library"))
	w.Repo.Git("submodule", "add", library.Path, "library")
	w.Repo.Git("commit", "--message", "Add a submodule")
	w.Repo.Git("config", "--global", "core.autocrlf", "true")
	defer w.Repo.Git("config", "--global", "--unset", "core.autocrlf")

	module := gittest.Dir{T: t, Path: w.Worktree(w.Start("topic", config.Mount)).Join("library")}
	assertScriptSays(t, module, "library")
	checkOutAgain(t, module, "run.sh")
	assertScriptSays(t, module, "library")
	assert.Assert(t, !strings.Contains(w.Said(), "submodule"))
}
