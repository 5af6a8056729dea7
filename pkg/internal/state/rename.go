package state

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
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
func (f renameFacts) newName(record Record, worktree string) string {
	gone := !slices.Contains(f.branches, record.Branch)
	name := ""
	for _, candidate := range slices.Sorted(maps.Keys(f.renames)) {
		at := slices.IndexFunc(f.renames[candidate], func(rename git.Rename) bool { return rename.From == record.Branch })
		if at < 0 || candidate == record.Branch {
			continue
		}
		checkedOut := f.heads[worktree] == candidate
		recent := f.renames[candidate][at].Time.Unix() >= record.NamedAt
		if checkedOut && (gone || recent) {
			return candidate
		} else if gone && recent && record.NamedAt != 0 {
			name = candidate
		}
	}
	return name
}

// newNames returns, by id, the names that sandboxes move to. None takes a name that another keeps.
func (f renameFacts) newNames(records []Record) map[string]string {
	moves := map[string]string{}
	for _, record := range records {
		worktree := record.Worktree()
		if f.heads[worktree] == record.Branch {
			continue
		}
		if name := f.newName(record, worktree); name != "" && !slices.Contains(slices.Collect(maps.Values(moves)), name) {
			moves[record.ID] = name
		}
	}
	// A sandbox that cannot move keeps its name, which may hold up another.
	for range records {
		for _, record := range records {
			if moves[record.ID] == "" {
				maps.DeleteFunc(moves, func(_, name string) bool { return name == record.Branch })
			}
		}
	}
	return moves
}

// readRenameFacts starts git only if some sandbox's worktree is not on its branch.
func readRenameFacts(ctx context.Context, repo *git.Repo, records []Record) (facts renameFacts, err error) {
	facts.heads = repo.QuickHeads()
	offBranch := slices.DeleteFunc(slices.Clone(records), func(record Record) bool {
		return facts.heads[record.Worktree()] == record.Branch
	})
	if len(offBranch) == 0 {
		return facts, nil
	}
	if facts.branches, err = repo.Branches(ctx); err != nil {
		return facts, err
	}
	var candidates []string
	for _, record := range offBranch {
		if !slices.Contains(facts.branches, record.Branch) {
			candidates = facts.branches
			break
		}
		if head := facts.heads[record.Worktree()]; head != "" && !slices.Contains(candidates, head) {
			candidates = append(candidates, head)
		}
	}
	facts.renames, err = repo.Renames(ctx, candidates)
	return facts, err
}

// rename changes all that goes by the branch's name. The id, the data, the ports and the worktree's folder stay.
func (r *Record) rename(branch string) {
	if r.Base == r.Branch {
		r.Base = branch
	}
	r.FolderName = r.folderName()
	r.Branch = branch
	r.NamedAt = time.Now().Unix()
}

// withRenames returns the records, sorted, under their branches' present names. It stores nothing.
func (s *Store) withRenames(ctx context.Context, records []Record) ([]Record, error) {
	facts, err := readRenameFacts(ctx, s.Repo, records)
	moves := facts.newNames(records)
	for i := range records {
		record := &records[i]
		if name := moves[record.ID]; name != "" {
			record.renamedFrom = record.Branch
			record.rename(name)
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Branch, b.Branch) })
	return records, err
}

// WasNamed reports whether the sandbox had this name before its branch was renamed.
func (r Record) WasNamed(branch string) bool {
	return branch != "" && (r.FolderName == branch || r.renamedFrom == branch)
}

// RecordRename stores a rename that Find or All has found, if there is one, and tells the user.
func (s *Store) RecordRename(ctx context.Context, record Record) (Record, error) {
	if record.renamedFrom == "" {
		return record, nil
	}
	s.Events.For(record.ID).Say("Branch %q was renamed to %q. Its sandbox follows, and the worktree stays at %s.",
		record.renamedFrom, record.Branch, s.Events.Path(record.Worktree()))
	record.renamedFrom = ""
	_, err := s.Update(ctx, record.ID, func(stored *Record) {
		if stored.Branch != record.Branch {
			stored.rename(record.Branch)
		}
	})
	if errors.Is(err, ErrGone) {
		return record, nil
	}
	return record, err
}
