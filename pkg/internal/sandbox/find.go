package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// NotFoundError means that a branch has no sandbox.
type NotFoundError struct {
	Branch string
	hint   string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("branch %q has no sandbox; start one with `docker sandbox start %s`, or see `docker sandbox list`%s", e.Branch, text.Quote(e.Branch), e.hint)
}

// Open returns the sandbox of branch, which the caller must Close.
func (m *Manager) Open(ctx context.Context, branch string) (*Sandbox, error) {
	s, found, err := m.find(ctx, branch)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, s.notFound(ctx)
	}
	if err := s.bringRecordUpToDate(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// openOrNew is Open for start and clean. A sandbox of which nothing at all is stored
// may still be on the engine, so it looks there before it calls one new.
func (m *Manager) openOrNew(ctx context.Context, branch string) (_ *Sandbox, found bool, _ error) {
	s, found, err := m.find(ctx, branch)
	if err != nil {
		return nil, false, err
	}
	if !found {
		if !s.isOnEngine(ctx) {
			return s, false, nil
		}
		s.Problem = missingRecord(stateFile(m.Repo.CommonDir, s.ID))
	}
	return s, true, s.bringRecordUpToDate(ctx)
}

func (s *Sandbox) bringRecordUpToDate(ctx context.Context) error {
	if s.Problem != nil {
		return s.repairRecord(ctx)
	}
	return s.recordRename(ctx)
}

func (s *Sandbox) notFound(ctx context.Context) error {
	missing := &NotFoundError{Branch: s.Branch}
	states, _ := s.States(ctx)
	if at := slices.IndexFunc(states, func(state State) bool { return state.FolderName == s.Branch || state.renamedFrom == s.Branch }); at >= 0 {
		missing.hint = fmt.Sprintf("\nThe branch of that name was renamed, and its sandbox is now %q", states[at].Branch)
	} else if saved, _ := s.archive().List(ctx); len(saved) > 0 {
		missing.hint = "\nWork saved from its last one is listed by `git for-each-ref " + s.archive().Prefix() + "`"
	}
	return missing
}

// find returns the sandbox of branch, or else what a new one would be called. It
// changes nothing and asks no engine, so the sandbox may have a Problem.
func (m *Manager) find(ctx context.Context, branch string) (_ *Sandbox, found bool, _ error) {
	states := readStates(ctx, m.Repo)
	named := func(state State) bool { return state.Branch == branch }
	// The usual case needs no git: the worktree is on the branch, so nothing was renamed.
	if at := slices.IndexFunc(states, named); at >= 0 && m.Repo.QuickHeads()[states[at].worktreeIn(m.Repo.Root)] == branch {
		return &Sandbox{State: states[at], Manager: m}, true, nil
	}
	states, err := withRenames(ctx, m.Repo, states)
	if err != nil {
		return nil, false, err
	}
	if at := slices.IndexFunc(states, named); at >= 0 {
		return &Sandbox{State: states[at], Manager: m}, true, nil
	}
	for _, state := range states {
		if state.Problem != nil && state.Branch == state.ID && state.ID == names.ID(m.Repo.Root, branch) {
			state.Branch = branch
			return &Sandbox{State: state, Manager: m}, true, nil
		}
	}
	return &Sandbox{State: m.newState(ctx, branch, states), Manager: m}, false, nil
}

func (m *Manager) newState(ctx context.Context, branch string, others []State) State {
	name := chooseFolder(ctx, m.Repo, branch, others)
	id := names.ID(m.Repo.Root, name)
	state := State{
		ID: id, Branch: branch, Project: names.Project(m.Repo.Root, id), Folder: git.WorktreesDir + "/" + name, Engine: m.Engines.Current(),
		NamedAt: time.Now().Unix(), IncludesDue: true, PostSyncInDue: true, PostCreateDue: true,
	}
	if name != branch {
		state.FolderName = name
	}
	return state
}

// HasTraces reports whether branch has a sandbox, even a half-removed one.
func (m *Manager) HasTraces(branch string) bool {
	_, found, _ := m.find(context.Background(), branch)
	return found
}

// States returns the repository's sandboxes under their branches' present names,
// without asking any engine. One whose record cannot be read has a Problem.
func (m *Manager) States(ctx context.Context) ([]State, error) {
	return withRenames(ctx, m.Repo, readStates(ctx, m.Repo))
}

func withRenames(ctx context.Context, repo *git.Repo, states []State) ([]State, error) {
	facts, err := readRenameFacts(ctx, repo, states)
	names := facts.newNames(repo.Root, states)
	for i := range states {
		if state := &states[i]; names[state.ID] != "" {
			state.renamedFrom = state.Branch
			state.rename(names[state.ID])
		}
	}
	slices.SortFunc(states, func(a, b State) int { return strings.Compare(a.Branch, b.Branch) })
	return states, err
}
