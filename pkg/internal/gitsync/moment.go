package gitsync

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Moment is the work of both sides at one time, and how far they had been synced.
type Moment struct {
	Sandbox Snapshot `json:"sandbox"`
	Host    Snapshot `json:"host"`
	Base    Snapshot `json:"base"`
}

// LostTo returns how many commits, and which files' versions, restoring another moment would take away.
func (m Moment) LostTo(ctx context.Context, repo *git.Repo, other Moment) (commits int, paths []string, _ error) {
	for _, pair := range slices.Compact([][2]Snapshot{{m.Sandbox, other.Sandbox}, {m.Host, other.Host}}) {
		changes, err := repo.Changes(ctx, pair[0].Work, pair[1].Work)
		if err != nil {
			return 0, nil, err
		}
		for _, change := range changes {
			paths = append(paths, change.Path)
		}
	}
	args := []string{}
	for _, head := range withoutEmpty([]git.ID{m.Sandbox.Head, m.Host.Head}) {
		args = append(args, string(head))
	}
	for _, head := range withoutEmpty([]git.ID{other.Sandbox.Head, other.Host.Head}) {
		args = append(args, "^"+string(head))
	}
	commits, err := repo.Count(ctx, args...)
	return commits, slices.Compact(slices.Sorted(slices.Values(paths))), err
}

// Reading is what a View has read.
type Reading struct {
	Moment Moment
	// Sandbox is as SandboxSnapshot returns it. It differs from the Moment's if there is an Obstacle.
	Sandbox Snapshot
	// Obstacle says why the sandbox is not on its branch. The Moment then has its files on the branch's last commit.
	Obstacle string
}

// View reads a sandbox's work while no sync can change it.
type View struct{ round *round }

// Look calls look with a view, and changes no work on either side.
func (s *Syncer) Look(ctx context.Context, look func(View) error) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.resume(ctx); err != nil {
			return err
		}
		return look(View{r})
	})
}

// Read returns the work of both sides. Only Pin makes it last.
func (v View) Read(ctx context.Context) (Reading, error) {
	r := v.round
	var host, sandbox Snapshot
	var group errgroup.Group
	group.Go(func() (err error) {
		sandbox, err = r.steadySnapshot(ctx, r.sandbox)
		return err
	})
	if r.host.obstacle() == "" {
		group.Go(func() (err error) {
			host, err = r.steadySnapshot(ctx, r.host)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Reading{}, err
	}
	reading := Reading{Sandbox: sandbox, Obstacle: r.sandbox.obstacle()}
	if reading.Obstacle != "" || !r.state.started() {
		tip, err := r.lastCommitOfBranch(ctx)
		if err != nil {
			return Reading{}, err
		}
		sandbox = Snapshot{Head: tip.Head, Tree: tip.Tree, Index: tip.Tree, Work: sandbox.Work}
	}
	moment := Moment{Sandbox: sandbox, Host: host, Base: r.state.Base}
	hostHasNothingNew := !r.Layout.SharedWorktree && host == r.state.Base
	if hostHasNothingNew || r.host.obstacle() != "" {
		moment.Host, moment.Base = sandbox, sandbox
	} else if !r.state.started() {
		moment.Base = sandbox.committed()
	}
	if r.Layout.SharedWorktree {
		moment.Base = moment.Base.committed()
	}
	reading.Moment = moment
	return reading, nil
}

// steadySnapshot looks again if a commit came in between, since the snapshot may pair it with the index before it.
func (r *round) steadySnapshot(ctx context.Context, s side) (Snapshot, error) {
	for attempt := 1; ; attempt++ {
		snapshot, err := s.snapshot(ctx, withFiles)
		tip := s.seen().refs[git.BranchRef(r.Branch)]
		if err != nil || snapshot.Head == tip || s.obstacle() != "" || attempt == maxAttempts {
			return snapshot, err
		}
		if err := s.inspect(ctx); err != nil {
			return snapshot, err
		}
	}
}

// lastCommitOfBranch prefers the sandbox's branch to the host's.
func (r *round) lastCommitOfBranch(ctx context.Context) (Snapshot, error) {
	branch := git.BranchRef(r.Branch)
	if tip := r.sandbox.refs[branch]; tip != "" {
		if err := r.sandbox.fetch(ctx, map[git.ID]string{tip: "commit"}); err != nil {
			return Snapshot{}, err
		}
	}
	return cleanSnapshot(ctx, r.Repo, cmp.Or(r.sandbox.refs[branch], r.host.refs[branch]))
}

// Pin keeps a moment readable for as long as the sandbox exists.
func (v View) Pin(ctx context.Context, m Moment) error {
	base := v.round.state.Base
	if m == (Moment{Sandbox: base, Host: base, Base: base}) { // sync has pinned that
		return nil
	}
	return v.round.pin(ctx, m.Sandbox, m.Host, m.Base)
}

// SaveMoment keeps the work of both sides as saved work, and returns how many refs hold it. Unless always is
// set, it leaves out a plain commit that a branch or other saved work has. It passes over objects that are gone.
func (a Archive) SaveMoment(ctx context.Context, label string, m Moment, always bool) (count int, _ error) {
	for _, work := range slices.Compact([]Snapshot{m.Sandbox, m.Host}) {
		objects := withoutEmpty(work.objects())
		if present, err := a.Repo.Present(ctx, objects); err != nil {
			return count, err
		} else if len(present) < len(objects) || work.Head == "" && !work.Dirty() {
			continue
		}
		if !work.Dirty() && (!always || work != m.Sandbox) {
			unique, err := a.Repo.Count(ctx, string(work.Head), "--not", "--branches", "--remotes", "--glob="+a.Prefix()+"*")
			if err != nil {
				return count, err
			} else if unique == 0 {
				continue
			}
		}
		commit, err := work.commit(ctx, a.Repo)
		if err != nil {
			return count, err
		}
		if _, _, err := a.Save(ctx, label, commit); err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}
