package gitsync

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Restore takes both sides to a moment, whatever state the sandbox is in. It saves the work that this drops.
// If it is cut short, running it again finishes it.
func (s *Syncer) Restore(ctx context.Context, m Moment) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.prepare(ctx); err != nil {
			return err
		}
		if obstacle := r.host.obstacle(); obstacle != "" {
			return &PausedError{Obstacle: obstacle, Branch: r.Branch}
		}
		if err := r.keepOtherRefs(ctx); err != nil {
			return err
		}
		// This comes before the host's files move, since the sandbox may share them.
		sandbox, err := r.sandbox.snapshot(ctx, withFiles)
		if err != nil {
			return err
		}
		if err := r.saveBranchTip(ctx, sandbox); err != nil {
			return err
		}
		back := &restorer{round: r, safe: []Snapshot{m.Sandbox, m.Host}}
		if err := back.keep(ctx, r.sandbox, sandbox); err != nil {
			return err
		}
		r.host.movesSharedFiles = true
		if err := back.moveWithFiles(ctx, r.host, m.Host); err != nil {
			return err
		}
		return back.moveSandbox(ctx, m.Sandbox, m.Base)
	})
}

// TakeHostWork gives a new sandbox the host's uncommitted work, with what is staged there.
func (s *Syncer) TakeHostWork(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if obstacle := r.host.obstacle(); obstacle != "" {
			return &PausedError{Obstacle: obstacle, Branch: r.Branch}
		}
		host, err := r.host.snapshot(ctx, r.scope())
		if err != nil {
			return err
		}
		base := host
		if r.Layout.SharedWorktree {
			base = host.committed()
		}
		return (&restorer{round: r, safe: []Snapshot{host}}).moveSandbox(ctx, host, base)
	})
}

// PutUncommitted gives a worktree that is at the work's commit its staged changes and its files.
func PutUncommitted(ctx context.Context, worktree *git.Repo, archive Archive, branch string, work Snapshot) error {
	s := &Syncer{Repo: archive.Repo, Worktree: worktree, Branch: branch, Base: branch, Archive: archive}
	r := &round{Syncer: s, host: &hostSide{Syncer: s}, result: &Result{}}
	defer r.host.discardScratch()
	if err := r.host.inspect(ctx); err != nil {
		return err
	}
	return (&restorer{round: r, safe: []Snapshot{work}}).moveWithFiles(ctx, r.host, work)
}

// restorer replaces the work of the sides. It records no move, since it ends the same from wherever it begins.
type restorer struct {
	*round
	safe []Snapshot // work that is saved, or that is being restored
}

// keep saves a side's work, unless that is safe.
func (r *restorer) keep(ctx context.Context, s side, work Snapshot) error {
	for _, safe := range r.safe {
		if survives, err := work.survivesIn(ctx, r.Repo, safe); survives || err != nil {
			return err
		}
	}
	r.safe = append(r.safe, work)
	_, err := r.save(ctx, s.name(), work)
	return err
}

func (r *restorer) moveSandbox(ctx context.Context, goal, base Snapshot) error {
	move, updateModules := r.moveWithFiles, r.sendModules
	if r.Layout.SharedWorktree {
		move, updateModules = r.moveIndex, r.shareModules
	}
	if err := move(ctx, r.sandbox, goal); err != nil {
		return err
	}
	r.state.Base, r.state.Pending, r.state.Next = base, nil, nil
	if err := r.record(); err != nil {
		return err
	}
	return updateModules(ctx)
}

func (r *restorer) moveIndex(ctx context.Context, s side, goal Snapshot) error {
	now, err := s.snapshot(ctx, indexOnly)
	if err != nil {
		return err
	}
	if err := r.keep(ctx, s, now); err != nil {
		return err
	}
	goal.Work = goal.Index
	return r.replace(ctx, s, now, goal)
}

// moveWithFiles first restores the rules for ignoring files. Otherwise it would delete
// the files that were ignored then and are not now, and leave those that have become ignored.
func (r *restorer) moveWithFiles(ctx context.Context, s side, goal Snapshot) error {
	now, err := s.snapshot(ctx, withFiles)
	if err != nil {
		return err
	}
	if err := r.keep(ctx, s, now); err != nil {
		return err
	}
	first := goal
	if first.Work, err = withIgnoreRulesOf(ctx, r.Repo, now.Work, goal.Work); err != nil {
		return err
	}
	if first.Work == now.Work {
		return r.replace(ctx, s, now, goal)
	}
	if err := r.replace(ctx, s, now, first); err != nil {
		return err
	}
	if now, err = s.snapshot(ctx, withFiles); err != nil {
		return err
	}
	changes, err := r.Repo.Changes(ctx, first.Work, now.Work)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(changes, func(change git.Change) bool { return change.To != git.Entry{} }) {
		if err := r.keep(ctx, s, now); err != nil {
			return err
		}
	}
	return r.replace(ctx, s, now, goal)
}

// withIgnoreRulesOf returns tree with the .gitignore files of another.
func withIgnoreRulesOf(ctx context.Context, repo *git.Repo, tree, other git.ID) (git.ID, error) {
	changes, err := repo.Changes(ctx, tree, other)
	edits := map[string]git.Entry{}
	for _, change := range changes {
		if path.Base(change.Path) == ".gitignore" {
			edits[change.Path] = change.To
		}
	}
	if err != nil || len(edits) == 0 {
		return tree, err
	}
	return repo.EditTree(ctx, tree, edits)
}

func (r *restorer) replace(ctx context.Context, s side, from, to Snapshot) error {
	if err := r.pin(ctx, from, to); err != nil || from == to && s.obstacle() == "" {
		return err
	}
	if err := s.check(ctx, from, to); errors.Is(err, errFilesMoved) {
		return r.explainUnrestorable(ctx, s, to, err)
	} else if err != nil {
		return err
	}
	return s.apply(ctx, from, to, lingerTime(from, to, r.Layout.SharedWorktree, s.seen().readTime))
}
