package teardown

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/disk"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// keptFor is how long saved work and agents' logs stay.
const keptFor = 90 * 24 * time.Hour

// Candidate is one thing that prune would remove.
type Candidate struct {
	What   string
	Reason string
	// Command is set for a sandbox that is still running, which needs a question of its own. It removes that one.
	Command string
	// Remove refuses where work would be lost.
	Remove func(context.Context) error
}

// Candidates lists what has outlived its use, in the order in which to remove it.
// It changes nothing. What it cannot judge is left out, and named in the error.
func (r *Remover) Candidates(ctx context.Context) ([]Candidate, error) {
	limit := time.Now().Add(-keptFor)
	// Saving reuses a ref that holds the same work, so old refs go before any sandbox saves.
	work, workErr := r.expiredWork(ctx, limit)
	logs, logsErr := r.expiredLogs(limit)
	sandboxes, sandboxesErr := r.finishedSandboxes(ctx)
	claims, claimsErr := r.staleClaims(ctx)
	return slices.Concat(work, logs, r.expiredRecords(limit), sandboxes, claims), errors.Join(workErr, logsErr, sandboxesErr, claimsErr)
}

// Litter lists the images or caches, or both, that no sandbox needs on the current engine.
func (r *Remover) Litter(ctx context.Context, images, caches bool) (candidates []Candidate, failures error) {
	add := func(litter []disk.Litter, err error) {
		failures = errors.Join(failures, err)
		for _, item := range litter {
			candidates = append(candidates, Candidate{What: item.What, Reason: item.Reason, Remove: item.Remove})
		}
	}
	if images {
		add(r.Disk.UnneededImages(ctx, r.CurrentEngine()))
	}
	if caches && failures == nil {
		add(r.Disk.UnusedCaches(ctx, r.CurrentEngine()))
	}
	return candidates, failures
}

func (r *Remover) expiredWork(ctx context.Context, limit time.Time) (expired []Candidate, err error) {
	repo := r.Host.Repo
	list, err := gitsync.SavedBefore(ctx, repo, limit)
	for _, saved := range list {
		expired = append(expired, Candidate{
			What:   "saved work " + saved.Ref,
			Reason: "saved " + text.Ago(saved.Time),
			Remove: func(ctx context.Context) error {
				return saved.Expire(ctx, repo, state.Dir(repo.CommonDir, saved.SandboxID()))
			},
		})
	}
	return expired, err
}

func (r *Remover) expiredLogs(limit time.Time) (expired []Candidate, err error) {
	entries, err := os.ReadDir(r.States.LogDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || !info.ModTime().Before(limit) {
			continue
		}
		file := filepath.Join(r.States.LogDir(), entry.Name())
		expired = append(expired, Candidate{
			What:   "log " + r.Events.Path(file),
			Reason: "written " + text.Ago(info.ModTime()),
			Remove: func(context.Context) error { return os.Remove(file) },
		})
	}
	return expired, err
}

// expiredRecords lists the records of agents that have outlived their sandbox, as those of a batch do.
func (r *Remover) expiredRecords(limit time.Time) (expired []Candidate) {
	for _, id := range r.Guard.Store.Sandboxes() {
		last, found := activity.Foremost(r.Guard.Store.Of(id))
		if !found || last.IsLive() || !last.Ending.Time.Before(limit) || state.HasFiles(r.Host.Repo.CommonDir, id) {
			continue
		}
		expired = append(expired, Candidate{
			What:   fmt.Sprintf("the agent's journal of %q", last.Branch),
			Reason: "written " + text.Ago(last.Ending.Time),
			Remove: func(context.Context) error {
				r.Guard.Store.Forget(id)
				return nil
			},
		})
	}
	return expired
}

// staleClaims lists the registry's entries, of any repository, whose sandbox is gone.
func (r *Remover) staleClaims(ctx context.Context) (stale []Candidate, err error) {
	claims, err := r.Claims.Claims(ctx)
	for _, host := range slices.Sorted(maps.Keys(claims)) {
		for _, id := range slices.Sorted(maps.Keys(claims[host])) {
			if claim := claims[host][id]; claim.IsStale(id) {
				stale = append(stale, Candidate{
					What:   fmt.Sprintf("the claim of %s in %s", id, claim.Root),
					Reason: "its sandbox is gone",
					Remove: func(ctx context.Context) error { return r.Claims.ReleaseIfStale(ctx, host, id) },
				})
			}
		}
	}
	return stale, err
}

func (r *Remover) finishedSandboxes(ctx context.Context) (finished []Candidate, failures error) {
	records, failures := r.States.All(ctx)
	records = slices.DeleteFunc(records, func(record state.Record) bool {
		if record.Problem != nil {
			r.Events.For(record.ID).Warn("passing over sandbox %q: %s", record.Branch, record.ProblemText())
		}
		return record.Problem != nil
	})
	unfinished, _ := r.Host.PlainlyUnfinished(ctx, records) // after a failure, each gets the closer look
	records = slices.DeleteFunc(records, func(record state.Record) bool { return unfinished[record.ID] })

	reasons, errs := make([]pruneReason, len(records)), make([]error, len(records))
	var looking errgroup.Group
	looking.SetLimit(4)
	for n, record := range records {
		looking.Go(func() error {
			reasons[n], errs[n] = r.pruneReasonOf(ctx, r.States.Handle(record))
			return nil
		})
	}
	_ = looking.Wait()
	for n, record := range records {
		sandbox, reason := r.States.Handle(record), reasons[n]
		if errs[n] != nil {
			failures = errors.Join(failures, fmt.Errorf("sandbox %q could not be checked: %w", record.Branch, errs[n]))
		}
		if reason.text == "" {
			continue
		}
		what := fmt.Sprintf("sandbox %q with its data", record.Branch)
		if reason.withWorktree {
			what += ", worktree and branch"
		}
		candidate := Candidate{
			What:   what,
			Reason: reason.text,
			Remove: func(ctx context.Context) error { return r.prune(ctx, sandbox, reason) },
		}
		if reason.isRunning {
			candidate.Command = reason.cleanCommand(record.Branch)
		}
		finished = append(finished, candidate)
	}
	return finished, failures
}

// branchState is what git knows about whether a sandbox is still of use.
type branchState struct {
	branchGone    bool
	worktreeGone  bool
	worktreeMoved bool // to where the next start will find it
	merged        bool // it has commits of its own, and the base has them all
}

// pruneReason is why a sandbox is finished with. The zero value means that it is not.
type pruneReason struct {
	text         string
	withWorktree bool // the worktree and the branch go too
	isRunning    bool
}

func (p pruneReason) cleanCommand(branch string) string {
	if p.withWorktree {
		return "docker sandbox clean --worktree " + text.Quote(branch)
	}
	return "docker sandbox clean " + text.Quote(branch)
}

// judgeStopped decides about a sandbox as if nothing ran in it.
func judgeStopped(record state.Record, branch branchState) pruneReason {
	switch {
	case branch.branchGone:
		return pruneReason{text: "its branch is gone", withWorktree: record.Temporary}
	case branch.worktreeGone && branch.worktreeMoved:
		return pruneReason{}
	case branch.worktreeGone:
		return pruneReason{text: "its worktree is gone", withWorktree: record.Temporary}
	case branch.merged:
		return pruneReason{text: "merged into " + record.Base, withWorktree: record.OwnsWorktree()}
	}
	return pruneReason{}
}

// pruneReasonOf asks the engine only about a sandbox that git gives a reason for.
func (r *Remover) pruneReasonOf(ctx context.Context, sandbox *state.Handle) (pruneReason, error) {
	branch, err := r.readBranchState(ctx, sandbox)
	if err != nil {
		return pruneReason{}, err
	}
	reason := judgeStopped(sandbox.Record(), branch)
	if reason.text == "" {
		return reason, nil
	}
	record := sandbox.Record()
	if agents, shells := r.Guard.Others(ctx, record.ID), r.Guard.Store.Shells(record.ID); len(agents)+len(shells) > 0 {
		r.Events.For(record.ID).Say("Passing over sandbox %q (%s), since %s.",
			record.Branch, reason.text, activity.Describe(record.Branch, agents, len(shells)))
		return pruneReason{}, nil
	}
	containers, err := r.Links.Stacks.Of(record).Containers(ctx)
	if err != nil {
		return pruneReason{}, err
	}
	reason.isRunning = services.AnyRunning(containers)
	return reason, nil
}

func (r *Remover) readBranchState(ctx context.Context, sandbox *state.Handle) (branchState, error) {
	tree := r.Host.Tree(sandbox)
	tip, err := tree.Tip(ctx)
	if err != nil {
		return branchState{}, err
	}
	checkout, err := tree.Open(ctx)
	if err != nil {
		return branchState{}, err
	}
	branch := branchState{branchGone: tip == "", worktreeGone: checkout == nil}
	if branch.worktreeGone {
		branch.worktreeMoved = r.isCheckedOutElsewhere(sandbox.Record())
	} else if !branch.branchGone {
		branch.merged, err = tree.OwnCommitsMerged(ctx, tip)
	}
	return branch, err
}

func (r *Remover) isCheckedOutElsewhere(record state.Record) bool {
	for folder, branch := range r.Host.Repo.QuickHeads() {
		if branch != record.Branch || folder == record.Worktree() || folder == r.Host.Repo.Root {
			continue
		}
		if _, err := os.Stat(folder); err == nil {
			return true
		}
	}
	return false
}

var errChanged = errors.New("it has been started or changed since it was listed; run `docker sandbox prune` again")

func (r *Remover) prune(ctx context.Context, sandbox *state.Handle, listed pruneReason) error {
	err := r.cleanIfUnchanged(ctx, sandbox, listed)
	if err == nil || errors.Is(err, errChanged) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w\nprune never forces; to remove this sandbox yourself, use `%s`",
		err, listed.cleanCommand(sandbox.Record().Branch))
}

// cleanIfUnchanged looks again, since the user may have taken long over the question.
func (r *Remover) cleanIfUnchanged(ctx context.Context, sandbox *state.Handle, listed pruneReason) error {
	branch := sandbox.Record().Branch
	unlock, err := r.States.LockSandbox(ctx, branch)
	if err != nil {
		return err
	}
	defer unlock()
	reason, err := r.pruneReasonOf(ctx, sandbox)
	if err != nil {
		return err
	}
	if reason != listed {
		return errChanged
	}
	return r.cleanLocked(ctx, branch, Options{Worktree: listed.withWorktree, Images: true})
}
