// Package gitsync moves work between the host's repository and a sandbox's
// private one. It knows nothing of Docker: an Executor runs commands in the
// sandbox, all decisions are made on the host, and whatever the sandbox sends is
// untrusted input.
package gitsync

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Layout says where the private repository is, in the sandbox's own paths.
type Layout struct {
	GitDir   string
	WorkTree string
	// SharedWorktree means that WorkTree is the host's worktree itself, so sync moves
	// commits and never touches a file.
	SharedWorktree bool
	// Alternates are the host's object folders, which a shared sandbox borrows.
	Alternates []string
	// CoversModules means that a start covers the .git of each submodule of a shared worktree.
	CoversModules bool
	// Volumes are folders of WorkTree that are mounted apart and hold no work. An
	// image may have filled them before any .gitignore has arrived.
	Volumes []string
}

// Syncer keeps one branch and its sandbox in step. It holds one exec open from
// its first use until Close.
type Syncer struct {
	Repo     *git.Repo
	Worktree *git.Repo // nil if it is gone; work can then only be saved
	Branch   string
	Base     string // the branch that the work will be merged into
	Archive  Archive
	StateDir string
	Layout   Layout
	Executor Executor
	// OtherBases are more branches that the sandbox gets as it gets Base: those that Base is built on.
	OtherBases []string
	// GitIsIdle, if set, reports that no git runs anywhere in the sandbox.
	GitIsIdle func(context.Context) bool
	// WorkDir is the user's working folder, from which advice shortens paths.
	WorkDir string
	// FirstBranch is the branch's name when the sandbox was made, if it has been renamed since.
	FirstBranch string
	// Renamed, if set, is asked for the branch's present name when the host's worktree is not on Branch.
	Renamed func(context.Context) (string, error)

	mu      sync.Mutex
	session *session
	marks   hostMarks
}

// Result is what a sync did. It is valid beside an error too.
type Result struct {
	Branch         string // its present name
	HostChanged    bool
	SandboxChanged bool
	Commits        int      // new on the host's branch
	Sandbox        Snapshot // what the sandbox holds afterwards
	Saved          []Saved
	Unsynced       bool     // the sandbox has work that the host's branch lacks
	Stranded       []string // folders whose work cannot be carried out
	Recreated      bool     // the private repository was gone, and has been made anew
	Warnings       []string
}

// Open begins the exec, which the engine takes long over, ahead of the first sync.
func (s *Syncer) Open(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil {
		s.session = startSession(ctx, s.Executor, s.Layout)
	}
}

// TakeExecOf moves the exec of another syncer of the same container to s, if both have the code at one place.
func (s *Syncer) TakeExecOf(other *Syncer) {
	other.mu.Lock()
	defer other.mu.Unlock()
	if s.Layout.GitDir == other.Layout.GitDir && s.Layout.WorkTree == other.Layout.WorkTree {
		s.session, other.session = other.session, nil
	}
}

// Close ends the exec.
func (s *Syncer) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		s.session.cancel()
		s.session = nil
	}
}

// errMoved means that someone changed a repository in the middle of a sync,
// before the sync had touched it.
var errMoved = errors.New("another git command is at work, or the files keep changing; let it finish and try again")

// errFilesMoved is errMoved for a file that a move would overwrite.
var errFilesMoved = fmt.Errorf("%w", errMoved)

// maxAttempts bounds the repeats after errMoved. The pauses between them add up to 1.4 s.
const maxAttempts = 8

func lockFile(stateDir string) string { return filepath.Join(stateDir, "sync.lock") }

// Busy reports whether another sync of the sandbox is under way.
func (s *Syncer) Busy() bool { return store.IsLocked(lockFile(s.StateDir)) }

// run calls step with both sides inspected and under the sandbox's sync lock.
func (s *Syncer) run(ctx context.Context, step func(*round) error) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unlock, err := store.Lock(ctx, lockFile(s.StateDir))
	if err != nil {
		return Result{}, err
	}
	defer unlock()

	var result Result
	for attempt := 1; ; attempt++ {
		if s.session == nil || s.session.failed {
			s.session = startSession(ctx, s.Executor, s.Layout)
		}
		err := s.attempt(ctx, attempt, &result, step)
		if !errors.Is(err, errMoved) || attempt == maxAttempts {
			result.Branch = s.Branch
			return result, err
		}
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
	}
}

func (s *Syncer) attempt(ctx context.Context, number int, result *Result, step func(*round) error) error {
	r := &round{Syncer: s, attempt: number, result: result, host: &hostSide{Syncer: s}, sandbox: &sandboxSide{Syncer: s}}
	r.sandbox.state, r.host.overlooksModules = &r.state, true
	defer r.host.discardScratch()
	if err := r.inspect(ctx); err != nil {
		return err
	}
	return step(r)
}
