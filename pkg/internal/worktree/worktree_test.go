package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

// fixture is a repository with one commit on main, in which nobody answers questions.
type fixture struct {
	t      *testing.T
	main   gittest.Dir
	events event.Buffer
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return &fixture{t: t, main: gittest.Init(t, filepath.Join(t.TempDir(), "app"))}
}

// host opens the repository afresh, as each command does.
func (f *fixture) host() *Host {
	f.t.Helper()
	repo, err := git.Open(f.t.Context(), f.main.Path)
	assert.NilError(f.t, err)
	events := event.Reporter{Sink: &f.events, WorkDir: f.main.Path}
	return &Host{Repo: repo, States: &state.Store{Repo: repo, Events: events}, Events: events, Asker: event.Nobody{}}
}

// record returns what a new sandbox of branch begins with.
func (f *fixture) record(host *Host, branch string) state.Record {
	f.t.Helper()
	record, _, err := host.States.Find(f.t.Context(), branch)
	assert.NilError(f.t, err)
	record.Base = "main"
	return record
}

// addWorktree checks out a new branch where a start would.
func (f *fixture) addWorktree(branch string) gittest.Dir {
	f.t.Helper()
	folder := f.main.Join(".worktrees/" + branch)
	f.main.Git("worktree", "add", "-b", branch, folder)
	return gittest.Dir{T: f.t, Path: folder}
}

// tree returns the Tree of a sandbox that began at the repository's first commit.
func (f *fixture) tree(branch, base string) *Tree {
	f.t.Helper()
	host := f.host()
	record := f.record(host, branch)
	record.Base, record.StartCommit = base, git.ID(f.main.Git("rev-list", "--max-parents=0", "HEAD"))
	return host.Tree(state.Unstored(record))
}

// said returns the notices since the last call.
func (f *fixture) said() string {
	var lines []string
	for _, e := range f.events.Take() {
		if notice, ok := e.Body.(event.Notice); ok {
			lines = append(lines, notice.Line())
		}
	}
	return strings.Join(lines, "\n")
}

// assertRefusal checks that err has the words, or is nil if there are none.
func assertRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if words == "" {
		assert.NilError(t, err)
	} else {
		assert.ErrorContains(t, err, words)
	}
}
