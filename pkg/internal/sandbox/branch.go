package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Side is the local or the remote version of a branch. The zero Side is "ask".
type Side string

// The sides.
const (
	Local  Side = "local"
	Remote Side = "remote"
)

// branchFacts is what git knows about a branch that has no worktree.
type branchFacts struct {
	name, remote  string
	local, origin git.ID
	ahead, behind int
}

func (f branchFacts) remoteName() string { return f.remote + "/" + f.name }

// branchPlan is what must happen to the branch before it gets a worktree.
type branchPlan struct {
	branchFacts
	target git.ID // where the branch must point
	track  bool
}

func (s *Sandbox) planBranch(ctx context.Context, options StartOptions) (branchPlan, error) {
	facts, err := s.branchFacts(ctx, options)
	if err != nil {
		return branchPlan{}, err
	}
	switch {
	case options.Use == Remote && facts.origin == "":
		return branchPlan{}, fmt.Errorf("--use remote: no remote has a branch %q; leave the flag out", s.Branch)
	case facts.local == "" && facts.origin == "":
		return s.planNewBranch(ctx, facts, options)
	case options.Use == Local && facts.local == "":
		return branchPlan{}, fmt.Errorf("--use local: branch %q exists only as %s; pass --use remote", s.Branch, facts.remoteName())
	case options.From != "":
		s.Events.Warn("branch %q exists already, so --from is ignored", s.Branch)
	}
	side, err := s.chooseSide(ctx, facts, options)
	if side == Remote {
		return branchPlan{branchFacts: facts, target: facts.origin, track: true}, err
	}
	return branchPlan{branchFacts: facts, target: facts.local}, err
}

func (s *Sandbox) branchFacts(ctx context.Context, options StartOptions) (branchFacts, error) {
	facts := branchFacts{name: s.Branch, remote: s.Repo.Remote(s.Branch)}
	if facts.remote == "" {
		s.Events.Say("The repository has no remote, so only local branches are considered.")
	} else if !options.NoFetch {
		if err := s.Fetch(ctx, facts.remote); ctx.Err() != nil {
			return facts, ctx.Err()
		} else if err != nil {
			s.Events.Warn("could not fetch from %s, going on with what is known: %v", facts.remote, err)
		}
	}
	top, _, _ := strings.Cut(s.Branch, "/")
	local, origin := git.BranchRef(s.Branch), git.RemoteRef(facts.remote, s.Branch)
	refs, err := s.Repo.Refs(ctx, git.BranchRef(top), origin)
	if err != nil {
		return facts, err
	}
	for ref := range refs {
		if other, ok := strings.CutPrefix(ref, git.BranchRef("")); ok && (strings.HasPrefix(ref, local+"/") || strings.HasPrefix(local, ref+"/")) {
			return facts, fmt.Errorf("git cannot have a branch %q while %q exists; choose another name", s.Branch, other)
		}
	}
	facts.local, facts.origin = refs[local], refs[origin]
	if facts.local != "" && facts.origin != "" && facts.local != facts.origin {
		if facts.ahead, err = s.Repo.Count(ctx, origin+".."+local); err != nil {
			return facts, err
		}
		facts.behind, err = s.Repo.Count(ctx, local+".."+origin)
	}
	return facts, err
}

// fetchLimit ends a fetch from a remote that has stopped answering. It holds up every other start.
const fetchLimit = 10 * time.Minute

// Fetch updates the remote-tracking branches, one command at a time.
func (m *Manager) Fetch(ctx context.Context, remote string) error {
	unlock, err := m.lock(ctx, "")
	if err != nil {
		return err
	}
	defer unlock()
	// No spinner: git may be asking for a password on the terminal.
	m.Events.Say("Fetching from %s", remote)
	wait := deadline.Wait{For: "the fetch from " + remote, Limit: fetchLimit, Advice: "run `git fetch " + text.Quote(remote) + "` yourself, or pass --no-fetch"}
	return wait.Do(ctx, func(ctx context.Context) error { return m.Repo.Fetch(ctx, remote) })
}

func (s *Sandbox) planNewBranch(ctx context.Context, facts branchFacts, options StartOptions) (branchPlan, error) {
	candidates := []string{options.From}
	if options.From == "" {
		candidates = []string{git.BranchRef(s.Base), git.RemoteRef(s.Repo.Remote(s.Base), s.Base)}
	}
	for _, candidate := range candidates {
		target, err := s.Repo.Resolve(ctx, candidate)
		if err != nil {
			return branchPlan{}, err
		} else if target == "" {
			continue
		}
		from := cmp.Or(options.From, s.Base)
		if options.Yes {
			s.Events.Say("Creating branch %q from %s", s.Branch, from)
		} else {
			err = event.Confirm(ctx, s.Asker, event.Question{ID: "create-branch", Text: fmt.Sprintf("Create branch %q from %s?", s.Branch, from), YesByDefault: true, Flag: "-y"})
		}
		return branchPlan{branchFacts: facts, target: target}, err
	}
	if options.From != "" {
		return branchPlan{}, fmt.Errorf("--from: %q names no commit; pass a branch, a tag or a commit's id", options.From)
	}
	return branchPlan{}, fmt.Errorf("the base branch %q does not exist; set `base` in sandbox.yaml, or pass --from", s.Base)
}

// applyBranch runs under the repository's lock.
func (s *Sandbox) applyBranch(ctx context.Context, plan branchPlan) error {
	if plan.target == plan.local {
		return nil
	}
	if plan.ahead > 0 {
		if err := s.SaveCommit(ctx, "host", plan.local); err != nil {
			return err
		}
	}
	if err := s.Repo.Store(ctx, "update-ref", "--create-reflog", "-m", "docker sandbox: start", git.BranchRef(s.Branch), string(plan.target), string(plan.local)).Run(); err != nil || !plan.track {
		return err
	}
	return s.Repo.SetUpstream(ctx, s.Branch, plan.remote)
}
