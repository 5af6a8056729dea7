package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The forge gets --wait-timeout, within these bounds, to work out whether a pull request can be merged.
const (
	minMergeWait = 15 * time.Second
	maxMergeWait = 2 * time.Minute
)

// verdict is whether a pull request can be merged.
type verdict int

const (
	undecided verdict = iota
	mergeable
	conflicting
	merged
	closed
)

// trialMerge is the result of merging a pull request here, for a forge that does not report conflicts.
type trialMerge struct {
	head, base string
	conflicts  []string
	err        error // why it could not be tried
}

func (t trialMerge) isFor(status forge.MergeStatus) bool {
	return t.base != "" && t.base == status.BaseCommit && t.head == status.Head
}

// judgeMerge decides for the commit that we pushed.
func judgeMerge(pushed string, status forge.MergeStatus, trial trialMerge) verdict {
	tried := trial.isFor(status) && trial.err == nil
	switch {
	case status.State == forge.Merged:
		return merged
	case status.State == forge.Closed:
		return closed
	case status.Head != pushed:
		return undecided // the answer is about another commit
	case status.State == forge.Conflicting:
		return conflicting
	case tried && len(trial.conflicts) > 0 && status.State == forge.Mergeable:
		return undecided // the forge has yet to see that the base has moved
	case tried && len(trial.conflicts) > 0:
		return conflicting
	case status.State == forge.Mergeable, tried && status.State == forge.UndisclosedDraft:
		return mergeable
	}
	return undecided
}

// checkMerge looks once at whether pull can be merged. It is an error if it never can as it is.
func (l *fixLoop) checkMerge(ctx context.Context, pull forge.Pull) (verdict, forge.MergeStatus, error) {
	status, err := l.forge.MergeStatus(ctx, pull.Number)
	if err != nil {
		return undecided, status, err
	}
	if status.BaseCommit != "" && status.Head == pull.Head && !l.trial.isFor(status) {
		l.trial = trialMerge{head: status.Head, base: status.BaseCommit}
		l.trial.conflicts, l.trial.err = l.tryMerge(ctx, status)
	}
	result := judgeMerge(pull.Head, status, l.trial)
	switch result {
	case conflicting:
		err = l.conflictError(pull, status)
	case closed:
		err = fmt.Errorf("pull request %s was closed without merging; "+
			"reopen it, or publish again to open a new one", pull.URL)
	}
	return result, status, err
}

// tryMerge returns the files in which the pull request conflicts. It changes no branch and no file.
func (l *fixLoop) tryMerge(ctx context.Context, status forge.MergeStatus) (conflicts []string, err error) {
	repo, head, base := l.writer.repo, git.ID(status.Head), git.ID(status.BaseCommit)
	present, err := repo.Present(ctx, []git.ID{base})
	if err != nil {
		return nil, err
	}
	var fetchErr error
	if present[base] == "" {
		// A fetch beside another one, as in a batch, can fail to move a ref and still bring the commit.
		_, fetchErr = l.writer.remoteTip(ctx, status.Base)
	}
	if conflicts, err = repo.MergeConflicts(ctx, head, base); err != nil {
		return nil, cmp.Or(fetchErr, err)
	}
	return conflicts, nil
}

// conflictError advises a merge and not a rebase, since a merge rewrites nobody's commits.
func (l *fixLoop) conflictError(pull forge.Pull, status forge.MergeStatus) error {
	where := ""
	if l.trial.isFor(status) && len(l.trial.conflicts) > 0 {
		where = " in " + text.List(l.trial.conflicts)
	}
	branch := text.Quote(l.writer.link.Record().Branch)
	return incomplete.New("merge-conflict", fmt.Sprintf("pull request %s conflicts with %s%s; "+
		"run `%s`, resolve the conflict and commit, then run `docker sandbox publish %s --wait`",
		pull.URL, status.Base, where, l.writer.pullCommand("--no-rebase", status.Base), branch))
}

// awaitMergeable returns nil once pull is known to be mergeable or merged.
func (l *fixLoop) awaitMergeable(ctx context.Context, pull forge.Pull) error {
	limit := min(max(l.limits.Timeout, minMergeWait), maxMergeWait)
	defer l.events.Step("Waiting at most %s to hear whether the pull request can be merged", limit)()
	for start := time.Now(); ; {
		result, status, err := l.checkMerge(ctx, pull)
		if err != nil || result != undecided {
			return err
		}
		waited := time.Since(start)
		switch {
		case waited <= limit:
		case status.Head == pull.Head && status.State == forge.Mergeable:
			return nil // its way to merge differs from ours, and it is the one that merges
		default:
			return incomplete.New("wait-timeout", fmt.Sprintf(
				"after %s it is still unknown whether pull request %s can be merged: %s; run this again",
				limit, pull.URL, whyUndecided(pull.Head, status, l.trial)))
		}
		if err := pause(ctx, waited); err != nil {
			return err
		}
	}
}

func whyUndecided(pushed string, status forge.MergeStatus, trial trialMerge) string {
	switch {
	case status.Head != pushed:
		return fmt.Sprintf("its newest commit is %s, and not %s, which was pushed from here",
			git.ID(status.Head).Short(), git.ID(pushed).Short())
	case trial.err != nil:
		return fmt.Sprintf("the forge does not say, and the merge could not be tried here (%v)", trial.err)
	}
	return "the forge has not worked that out"
}
