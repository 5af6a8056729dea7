package issues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
)

// backlog works through issues on one branch.
type backlog struct {
	worker      *run.Worker
	publisher   *publish.Publisher
	willPublish bool
	events      event.Reporter

	hasDone  bool  // any issue
	setAside error // says which issues were, and why
}

// ending adds the issues that were set aside to how the work ended. That keeps its Reason, if it is an error.
func (b *backlog) ending(err error) error {
	if err == nil || b.setAside == nil {
		return cmp.Or(err, b.setAside)
	}
	return fmt.Errorf("%s\n%w", b.setAside.Error(), err)
}

// resolveEach takes the issues one after another. One that is too hard is set aside, unless that would help no other.
func (b *backlog) resolveEach(ctx context.Context, selected []forge.Issue) error {
	lastCrashed := false
	for n, issue := range selected {
		pull, err := closingPull(ctx, b.publisher.Upstream, issue)
		switch {
		case err != nil:
			return err
		case pull != nil:
			b.events.Say("Issue #%d has a pull request already: %s", issue.Number, pull.URL)
			continue
		case !issue.Open:
			b.events.Say("Issue #%d is closed", issue.Number)
			continue
		}
		commits := len(b.worker.Summary().Commits)
		err = resolve(ctx, b.publisher, b.worker, issue, func(notice string) { b.events.Say("%s", notice) })
		if err == nil {
			b.hasDone, lastCrashed = true, false
			continue
		}
		err = fmt.Errorf("issue #%d: %w", issue.Number, err)
		isHard, crashed := isTooHard(err), hasCrashed(err)
		othersGain := n+1 < len(selected) || b.hasDone && b.willPublish
		// A second crash in a row is not about the issue.
		if ctx.Err() != nil || !othersGain || !isHard && (!crashed || lastCrashed) {
			return err
		}
		if asideErr := b.putAside(ctx, issue, err); asideErr != nil {
			return errors.Join(err, asideErr)
		}
		b.worker.ForgetCommitsSince(commits)
		lastCrashed = crashed
	}
	return nil
}

// isTooHard is true of the limits that hold for one issue. Time and money are for them all.
func isTooHard(err error) bool {
	limit, ok := errors.AsType[*incomplete.Error](err)
	return ok && slices.Contains([]string{"iterations", "no-change", "idle-timeout"}, limit.Reason)
}

func hasCrashed(err error) bool {
	_, exited := errors.AsType[*engine.ExitError](err)
	return exited || agent.IsFailure(err, agent.FailureOther)
}

// putAside saves the work on an issue, and takes the branch back to where that began.
func (b *backlog) putAside(ctx context.Context, issue forge.Issue, why error) error {
	link, err := b.worker.Open(ctx)
	if err != nil {
		return err
	}
	before, err := publish.BeginIssue(ctx, link, issue.Number)
	if err != nil {
		return err
	}
	saved, err := link.GoBack(ctx, before)
	if err != nil {
		return fmt.Errorf("cannot set issue #%d aside: %w", issue.Number, err)
	}
	where := "It changed nothing."
	if saved.Ref != "" {
		where = "All that changed on the branch meanwhile is saved at " + saved.Ref + "."
	}
	b.events.Say("Setting issue #%d aside, and going on without it.", issue.Number)
	b.setAside = errors.Join(b.setAside, fmt.Errorf("%w\n  It was set aside. %s", why, where))
	return publish.AbandonIssue(ctx, link.Record())
}
