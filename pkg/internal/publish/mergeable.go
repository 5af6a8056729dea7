package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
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
	behind // a rule wants the newest base in the branch
	merged
	closed
)

// trialMerge is the result of merging a pull request here, for a forge that does not report conflicts.
type trialMerge struct {
	head, base string
	conflicts  []string
	lacksBase  bool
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
	case status.Behind, status.NeedsBase && tried && trial.lacksBase:
		return behind
	case status.NeedsBase && !tried:
		return undecided
	case status.State == forge.Mergeable, tried && status.State == forge.UndisclosedDraft:
		return mergeable
	}
	return undecided
}

// readMerge returns what the forge says of a pull request. If that leaves it to us, it also tries the merge.
func (l *fixLoop) readMerge(ctx context.Context, pull forge.Pull) (forge.MergeStatus, error) {
	status, err := l.forge.MergeStatus(ctx, pull.Number)
	if err == nil && status.BaseCommit != "" && status.Head == pull.Head &&
		(!l.trial.isFor(status) || l.trial.err != nil) {
		l.trial = l.tryMerge(ctx, pull, status)
	}
	return status, err
}

// tryMerge changes no branch and no file.
func (l *fixLoop) tryMerge(ctx context.Context, pull forge.Pull, status forge.MergeStatus) trialMerge {
	trial := trialMerge{head: status.Head, base: status.BaseCommit}
	repo, head, base := l.publisher.Repo, git.ID(status.Head), git.ID(status.BaseCommit)
	present, _ := repo.Present(ctx, []git.ID{head, base})
	// A fetch beside another one, as in a batch, can fail to move a ref and still bring the commit.
	var headErr, baseErr error
	if present[head] == "" {
		_, headErr = l.upstream.pushedTip(ctx, l.events, pull.Branch)
	}
	if present[base] == "" {
		_, baseErr = l.upstream.baseTip(ctx, l.events, status.Base)
	}
	if trial.conflicts, trial.err = repo.MergeConflicts(ctx, head, base); trial.err != nil {
		trial.err = cmp.Or(headErr, baseErr, trial.err)
		return trial
	}
	hasBase, err := repo.IsAncestor(ctx, base, head)
	trial.lacksBase, trial.err = !hasBase, err
	return trial
}

// baseProblem says what is wrong between a pull request and its base, as in "it ...". It is "" if nothing is.
func (s standing) baseProblem() string {
	switch {
	case s.merge == behind:
		return "must catch up with " + s.status.Base
	case s.merge != conflicting:
		return ""
	case len(s.conflicts) > 0:
		return fmt.Sprintf("conflicts with %s in %s", s.status.Base, text.List(s.conflicts))
	}
	return "conflicts with " + s.status.Base
}

// baseError advises a merge and not a rebase, since a merge rewrites nobody's commits.
func (l *fixLoop) baseError(pull forge.Pull, now standing, why string) error {
	branch := text.Quote(pull.Branch)
	advice := fmt.Sprintf("run `docker sandbox publish %s --wait` to have the agent see to it", branch)
	if l.writer != nil {
		advice = fmt.Sprintf("run `%s`, resolve any conflict and commit, then run `docker sandbox publish %s --wait`",
			l.writer.pullCommand("--no-rebase", l.upstream.Remote, now.status.Base), branch)
	}
	return incomplete.New("merge-conflict", fmt.Sprintf("pull request %s %s%s; %s",
		pull.URL, now.baseProblem(), why, advice))
}

// catchUpPrompt fetches the base, and returns what tells the agent to bring it in.
func (l *fixLoop) catchUpPrompt(ctx context.Context, pull forge.Pull, now standing) (string, error) {
	repo, base := l.publisher.Repo, now.status.Base
	name := gitsync.SandboxName(repo, l.upstream.Remote, base)
	if name == "" || base != l.writer.link.Record().Base {
		return "", l.baseError(pull, now, ", which the sandbox does not have from "+l.upstream.Remote)
	}
	if err := l.upstream.Fetch(ctx, l.events, base); err != nil {
		return "", err
	}
	tip, err := repo.Resolve(ctx, git.RemoteRef(l.upstream.Remote, base))
	if err != nil {
		return "", err
	}
	head := git.ID(pull.Head)
	if has, err := repo.IsAncestor(ctx, tip, head); err != nil {
		return "", err
	} else if has {
		return "", l.baseError(pull, now, fmt.Sprintf(", though it has all of that branch on %s, which may be another repository",
			l.upstream.Remote))
	}
	foreign, err := l.writer.foreignCommits(ctx, head, tip)
	if err != nil {
		return "", err
	}
	merges, err := repo.Count(ctx, "--merges", string(head), "^"+string(tip))
	command := "git rebase " + text.Quote(name)
	if len(foreign)+merges > 0 { // a rebase would rewrite others' commits, or undo an earlier resolution
		command = "git merge " + text.Quote(name)
	}
	return fmt.Sprintf("It %s, which has just been fetched for you. First run `%s`. "+
		"Resolve any conflict so that both sides' changes keep working, and run the tests.", now.baseProblem(), command), err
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
