package publish

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// await returns how pull stands once waiting can bring nothing more. It moves pull's Head on to what others have added.
func (l *fixLoop) await(ctx context.Context, pull *forge.Pull, earlier []forge.Check) (standing, error) {
	limits := l.options.Limits
	mergeLimit := min(max(limits.Timeout, minMergeWait), maxMergeWait)
	start, settled := time.Now(), -1
	quietSince := start // since when nothing has been awaited
	defer l.events.Step("Waiting for checks, for at most %s", limits.Timeout)()
	for {
		seen, err := l.look(ctx, pull)
		if err != nil {
			return standing{}, err
		}
		seen.earlier, seen.inGrace = earlier, l.ageOf(seen.status, start) < limits.Grace
		now, waited := judge(seen), time.Since(start)
		if waited > limits.Timeout {
			now.awaited = slices.DeleteFunc(now.awaited, func(name string) bool { return name == moreChecks })
		}
		switch {
		case now.merge != undecided && now.merge != mergeable:
			// A conflict can arise at any time, and on GitHub it keeps the checks from starting.
			return now, nil
		case len(now.awaited) > 0 && waited > limits.Timeout:
			return now, incomplete.New("wait-timeout", fmt.Sprintf(
				"still waiting for %s after %s; run this again, or raise --wait-timeout", text.List(now.awaited), limits.Timeout))
		case len(now.awaited) > 0:
			settled, quietSince = -1, time.Now()
		case settled != len(now.checks):
			settled = len(now.checks) // one check often starts as another ends, so the result must hold for two polls
		case !now.isUnclear():
			return now, nil
		case time.Since(quietSince) > mergeLimit:
			return now, l.giveUpOnMerge(*pull, now, mergeLimit)
		}
		if err := pause(ctx, waited); err != nil {
			return now, err
		}
	}
}

func (l *fixLoop) look(ctx context.Context, pull *forge.Pull) (seen sighting, err error) {
	if seen.status, err = l.readMerge(ctx, *pull); err != nil {
		return seen, err
	}
	isOpen := seen.status.State != forge.Merged && seen.status.State != forge.Closed
	if isOpen && seen.status.Head != pull.Head && l.isAddedTo(ctx, *pull, git.ID(seen.status.Head)) {
		l.events.Say("Someone has added to the pull request; going on with %s.", git.ID(seen.status.Head).Short())
		pull.Head = seen.status.Head
		return l.look(ctx, pull)
	}
	seen.pushed, seen.trial, seen.bots = pull.Head, l.trial, l.upstream.bots
	if isOpen {
		seen.checks, err = l.forge.Checks(ctx, *pull)
	}
	return seen, err
}

// isAddedTo tells a newer commit of the branch from the older one that a forge shows for a while after a push.
func (l *fixLoop) isAddedTo(ctx context.Context, pull forge.Pull, head git.ID) bool {
	tip, _ := l.upstream.pushedTip(ctx, l.events, pull.Branch)
	if tip != head {
		return false
	}
	isAdded, _ := l.publisher.Repo.IsAncestor(ctx, git.ID(pull.Head), head)
	return isAdded
}

// ageOf returns how long checks have had to appear. The forge's clock counts only if we have pushed nothing.
func (l *fixLoop) ageOf(status forge.MergeStatus, start time.Time) time.Duration {
	if status.Changed.IsZero() || l.writer != nil && l.writer.hasChanged {
		return time.Since(start)
	}
	return max(time.Since(start), time.Since(status.Changed))
}

// giveUpOnMerge returns nil if what the forge says is to be believed after all.
func (l *fixLoop) giveUpOnMerge(pull forge.Pull, now standing, limit time.Duration) error {
	// Its way to merge may differ from ours, and it is the one that merges.
	isOverruled := now.status.Head == pull.Head && now.status.State == forge.Mergeable && l.trial.err == nil
	if now.merge != undecided || isOverruled {
		return nil
	}
	return incomplete.New("wait-timeout", fmt.Sprintf(
		"after %s it is still unknown whether pull request %s can be merged: %s; run this again",
		limit, pull.URL, whyUndecided(pull.Head, now.status, l.trial)))
}

// pause waits between two polls, the longer the more time has been waited.
func pause(ctx context.Context, waited time.Duration) error {
	select {
	case <-time.After(min(time.Second+waited/10, 20*time.Second)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
