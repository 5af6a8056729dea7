package sandbox

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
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
// after the sandbox took the name. The first release kept no such time, so its worktree decides.
func (f renameFacts) newName(state State, worktree string) string {
	gone := !slices.Contains(f.branches, state.Branch)
	name := ""
	for _, candidate := range slices.Sorted(maps.Keys(f.renames)) {
		at := slices.IndexFunc(f.renames[candidate], func(rename git.Rename) bool { return rename.From == state.Branch })
		if at < 0 || candidate == state.Branch {
			continue
		}
		checkedOut := f.heads[worktree] == candidate
		recent := f.renames[candidate][at].Time.Unix() >= state.NamedAt
		if checkedOut && (gone || recent) {
			return candidate
		} else if gone && recent && state.NamedAt != 0 {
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
	s.Events.Say("Branch %q was renamed to %q. Its sandbox follows, and the worktree stays at %s.", s.renamedFrom, s.Branch, shortPath(s.Worktree()))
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
			s.Events.Say("The base branch %q was renamed to %q.", s.Base, name)
			return true, s.update(ctx, func(state *State) { state.Base = name })
		}
	}
	return false, err
}

// ourFolders returns the branch of each worktree below .worktrees, by the folder's name there.
func ourFolders(repo *git.Repo) map[string]string {
	folders := map[string]string{}
	for path, branch := range repo.QuickHeads() {
		if folder, err := filepath.Rel(filepath.Join(repo.Root, git.WorktreesDir), path); err == nil && filepath.IsLocal(folder) {
			folders[filepath.ToSlash(folder)] = branch
		}
	}
	return folders
}

var numberedFolder = regexp.MustCompile(`-\d+$`)

// isFolderOf reports whether we would have made a worktree of this name for the branch, now
// or under a former name. A worktree that has only been switched to the branch is not its own.
func isFolderOf(ctx context.Context, repo *git.Repo, folder, branch string) bool {
	names := []string{folder}
	// We number a folder only beside one that has the plain name. Otherwise the user has made it.
	if plain := numberedFolder.ReplaceAllString(folder, ""); plain != folder && ourFolders(repo)[plain] != "" {
		names = append(names, plain)
	}
	if branch == "" || slices.Contains(names, branch) {
		return branch != ""
	}
	renames, _ := repo.Renames(ctx, []string{branch})
	return slices.ContainsFunc(renames[branch], func(rename git.Rename) bool { return slices.Contains(names, rename.From) })
}

// chooseFolder returns the name below .worktrees that a branch has or will get, which also gives
// its sandbox's id. A renamed branch keeps its folder, so the next of that name gets a numbered one.
func chooseFolder(ctx context.Context, repo *git.Repo, branch string, others []State) string {
	folders := ourFolders(repo)
	free := func(folder string) bool {
		return !slices.ContainsFunc(others, func(other State) bool {
			return other.folderName() == folder || other.ID == names.ID(repo.Root, folder)
		})
	}
	for folder, head := range folders {
		if head == branch && free(folder) && isFolderOf(ctx, repo, folder, branch) {
			return folder
		}
	}
	folder := branch
	for n := 2; !free(folder) || isFolderOf(ctx, repo, folder, folders[folder]); n++ {
		folder = fmt.Sprint(branch, "-", n)
	}
	return folder
}
