package sandbox

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// renameFacts is what git knows about the names of a repository's branches.
type renameFacts struct {
	branches []string
	heads    map[string]string       // each worktree's branch
	renames  map[string][]git.Rename // by present name
}

// newName returns what `git branch --move` has made of the sandbox's branch, or "".
// A reflog can also tell of an earlier branch of that name, so a rename needs two of
// three signs: the worktree is on the new branch, the old one is gone, and it happened
// after the sandbox took the name.
func (f renameFacts) newName(state State, worktree string) string {
	gone := !slices.Contains(f.branches, state.Branch)
	name := ""
	for _, candidate := range slices.Sorted(maps.Keys(f.renames)) {
		at := slices.IndexFunc(f.renames[candidate], func(rename git.Rename) bool { return rename.From == state.Branch })
		if at < 0 || candidate == state.Branch {
			continue
		}
		checkedOut := f.heads[worktree] == candidate
		recent := state.NamedAt != 0 && f.renames[candidate][at].Time.Unix() >= state.NamedAt
		if checkedOut && (gone || recent) {
			return candidate
		} else if gone && recent {
			name = candidate
		}
	}
	return name
}

// newNames returns, by id, the names that sandboxes move to. None takes a name that another keeps.
func (f renameFacts) newNames(root string, states []State) map[string]string {
	names := map[string]string{}
	for _, state := range states {
		worktree := state.worktreeIn(root)
		if f.heads[worktree] == state.Branch {
			continue
		}
		if name := f.newName(state, worktree); name != "" && !slices.Contains(slices.Collect(maps.Values(names)), name) {
			names[state.ID] = name
		}
	}
	// A sandbox that cannot move keeps its name, which may hold up another.
	for range states {
		for _, state := range states {
			if names[state.ID] == "" {
				maps.DeleteFunc(names, func(_, name string) bool { return name == state.Branch })
			}
		}
	}
	return names
}

// readRenameFacts starts git only if some sandbox's worktree is not on its branch.
func readRenameFacts(ctx context.Context, repo *git.Repo, states []State) (facts renameFacts, err error) {
	facts.heads = repo.QuickHeads()
	astray := slices.DeleteFunc(slices.Clone(states), func(state State) bool { return facts.heads[state.worktreeIn(repo.Root)] == state.Branch })
	if len(astray) == 0 {
		return facts, nil
	}
	if facts.branches, err = repo.Branches(ctx); err != nil {
		return facts, err
	}
	var candidates []string
	for _, state := range astray {
		if !slices.Contains(facts.branches, state.Branch) {
			candidates = facts.branches
			break
		}
		if head := facts.heads[state.worktreeIn(repo.Root)]; head != "" && !slices.Contains(candidates, head) {
			candidates = append(candidates, head)
		}
	}
	facts.renames, err = repo.Renames(ctx, candidates)
	return facts, err
}

// rename changes all that goes by the branch's name. The id, the data, the ports and the worktree's folder stay.
func (s *State) rename(branch string) {
	if s.Base == s.Branch {
		s.Base = branch
	}
	s.FolderName, s.Branch, s.NamedAt = s.folderName(), branch, time.Now().Unix()
}

// recordRename stores a rename that reading the states has found.
func (s *Sandbox) recordRename(ctx context.Context) error {
	if s.renamedFrom == "" {
		return nil
	}
	s.Console.Say("Branch %q was renamed to %q. Its sandbox follows, and the worktree stays at %s.", s.renamedFrom, s.Branch, ui.Path(s.Worktree()))
	branch := s.Branch
	s.renamedFrom = ""
	return s.update(ctx, func(state *State) {
		if state.Branch != branch {
			state.rename(branch)
		}
	})
}

// presentBranch is for a command that has been running since before a rename.
func (s *Sandbox) presentBranch(ctx context.Context) (string, error) {
	states, err := s.States(ctx)
	at := slices.IndexFunc(states, func(state State) bool { return state.ID == s.ID })
	if err != nil || at < 0 || states[at].Problem != nil {
		return s.Branch, err
	}
	present := &Sandbox{State: states[at], Manager: s.Manager}
	return present.Branch, present.recordRename(ctx)
}

// followBase takes up the new name of a base branch that is gone, if it was renamed.
func (s *Sandbox) followBase(ctx context.Context) (followed bool, err error) {
	branches, err := s.Repo.Branches(ctx)
	if err != nil {
		return false, err
	}
	renames, err := s.Repo.Renames(ctx, branches)
	for _, name := range branches {
		if slices.ContainsFunc(renames[name], func(rename git.Rename) bool { return rename.From == s.Base }) {
			s.Console.Say("The base branch %q was renamed to %q.", s.Base, name)
			return true, s.update(ctx, func(state *State) { state.Base = name })
		}
	}
	return false, err
}

// formerFolder returns the name of the branch's worktree below .worktrees, if that
// is one of the branch's former names, and otherwise "".
func (m *Manager) formerFolder(ctx context.Context, branch string) (string, error) {
	for path, head := range m.Repo.QuickHeads() {
		folder, err := filepath.Rel(filepath.Join(m.Repo.Root, git.WorktreesDir), path)
		if folder = filepath.ToSlash(folder); err != nil || head != branch || folder == branch || !filepath.IsLocal(folder) {
			continue
		}
		renames, err := m.Repo.Renames(ctx, []string{branch})
		if err != nil || slices.ContainsFunc(renames[branch], func(rename git.Rename) bool { return rename.From == folder }) {
			return folder, err
		}
	}
	return "", nil
}
