package issues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Outcome is how one issue of a batch ended. Its fields are a promise to users' scripts.
type Outcome struct {
	Issue int
	Title string
	// State is published, green, draft, needs-person, skipped, blocked, failed or interrupted.
	State string
	URL   string // of the pull request
	// NoChecks is set if the wait saw none.
	NoChecks bool     `json:",omitempty"`
	Notices  []string `json:",omitempty"` // of what was left out
	run.Summary

	Err error `json:"-"`
}

// ShownState is the State as people are shown it.
func (o Outcome) ShownState() string {
	if o.NoChecks {
		return o.State + " (no checks)"
	}
	return o.State
}

// Batch gives each issue a branch, a sandbox and a pull request of its own.
// It emits an event.IssueState for each change.
type Batch struct {
	Upstream *publish.Upstream
	States   *state.Store
	// OperationsFor returns the operations for one issue. They ask nothing, and
	// write only to log. Their events go to observer too.
	OperationsFor func(log io.Writer, observer event.Sink) Operations
	// Watch, if set, is called as each issue is queued. It returns the context for the issue's work.
	Watch func(ctx context.Context, issue int, branch string) (context.Context, Watcher, error)
	// TakeOver, if set, is called before the work on an issue, and may change how that is done.
	// The function that it returns gets the work's error, before a published issue's sandbox is cleaned.
	TakeOver func(ctx context.Context, issue int, ops Operations) (finish func(error) error, _ error)
	// MayBeRestart means that an earlier try at this very batch may have published an issue, which then does not count as skipped.
	MayBeRestart bool
	Options      publish.Options
	Parallel     int
	Events       event.Reporter
}

// Watcher follows one issue of a batch.
type Watcher interface {
	event.Sink
	// Adopt is called with the issue's worker, before that is used.
	Adopt(*run.Worker)
	Ended(Outcome)
}

// Operations work on one issue of a batch.
type Operations struct {
	Worker    *run.Worker // the batch sets its branch
	Publisher *publish.Publisher
	Remover   *teardown.Remover
}

// issueFacts are what a batch knows of an issue before it acts.
type issueFacts struct {
	Issue forge.Issue
	Pull  *forge.Pull // the open or merged one that closes it, if any
	// HasSandbox is whether the issue's own branch has one. It matters only beside a pull request.
	HasSandbox bool
	// IsColleagues means that the pull request is known to be another user's.
	IsColleagues bool
}

// issuePlan is what is left to do for an issue. Unless it is skipped, its sandbox is cleaned at the end.
type issuePlan struct {
	Skip    bool
	Resolve bool
	Publish bool
	// FollowUp waits for a pull request that has no sandbox any more.
	FollowUp bool
}

// planIssue decides whether an issue is new, taken, or was cut short in an earlier batch.
func planIssue(facts issueFacts, wait bool) issuePlan {
	switch {
	case facts.Pull == nil && facts.Issue.Open:
		return issuePlan{Resolve: true, Publish: true}
	case facts.Pull != nil && facts.Pull.Branch == Branch(facts.Issue.Number) && facts.HasSandbox:
		// The pull request is ours, and a batch that had finished would have cleaned its sandbox.
		return issuePlan{Publish: wait && !facts.Pull.Merged}
	case facts.Pull != nil && facts.Pull.Branch == Branch(facts.Issue.Number) && wait:
		isOurs := !facts.Pull.Merged && !facts.IsColleagues
		return issuePlan{FollowUp: isOurs, Skip: !isOurs}
	}
	return issuePlan{Skip: true}
}

// finalState returns the State of an issue's Outcome.
func finalState(plan issuePlan, wait, isDraft bool, err error, interrupted bool) string {
	switch {
	case err != nil && interrupted:
		return "interrupted"
	case run.ReasonOf(context.Background(), err) == run.ReasonBlocked:
		return "blocked"
	case needsPerson(err):
		return incomplete.NeedsPerson
	case err != nil:
		return "failed"
	case plan.Skip:
		return "skipped"
	case wait && isDraft:
		return "draft"
	case wait:
		return "green"
	}
	return "published"
}

func needsPerson(err error) bool {
	return run.ReasonOf(context.Background(), err) == incomplete.NeedsPerson
}

// Run works on the issues. One's failure does not stop the others.
func (b *Batch) Run(ctx context.Context, selected []forge.Issue) ([]Outcome, error) {
	if err := b.Upstream.Fetch(ctx, b.Events, b.Upstream.Base); err != nil {
		return nil, fmt.Errorf("issues start from the remote's newest %s, which cannot be fetched: %w", b.Upstream.Base, err)
	}
	if err := b.Upstream.CheckAccess(ctx, b.Events, b.Options); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(b.States.LogDir(), 0o700); err != nil {
		return nil, err
	}
	defer b.Events.Emit(event.BatchEnded{})
	trackers := make([]*tracker, len(selected))
	contexts := make([]context.Context, len(selected))
	for n, issue := range selected {
		contexts[n] = ctx
		trackers[n] = &tracker{events: b.Events, issue: event.IssueState{Issue: issue.Number, Title: issue.Title}}
		trackers[n].setState("queued")
		if b.Watch == nil {
			continue
		}
		var err error
		if contexts[n], trackers[n].watcher, err = b.Watch(ctx, issue.Number, Branch(issue.Number)); err != nil {
			return nil, err
		}
	}
	outcomes := make([]Outcome, len(selected))
	var working sync.WaitGroup
	places := semaphore.NewWeighted(int64(b.Parallel))
	turn := make(chan struct{}) // closed once the issue before has a place, which keeps the issues in order
	close(turn)
	for n, issue := range selected {
		before, own := turn, make(chan struct{})
		turn = own
		working.Go(func() {
			ctx := contexts[n]
			if awaitPlace(ctx, places, before, own) {
				defer places.Release(1)
			}
			outcomes[n] = b.runIssue(ctx, issue, trackers[n])
			if watcher := trackers[n].watcher; watcher != nil {
				watcher.Ended(outcomes[n])
			}
		})
	}
	working.Wait()
	return outcomes, nil
}

// awaitPlace returns false as soon as ctx ends, so that an issue can be stopped while it is queued.
func awaitPlace(ctx context.Context, places *semaphore.Weighted, before <-chan struct{}, own chan<- struct{}) bool {
	select {
	case <-before:
		defer close(own)
		return places.Acquire(ctx, 1) == nil
	case <-ctx.Done():
		go func() {
			<-before
			close(own)
		}()
		return false
	}
}

func (b *Batch) runIssue(ctx context.Context, issue forge.Issue, status *tracker) Outcome {
	summary := run.Summary{Branch: Branch(issue.Number)}
	facts, err := b.readFacts(ctx, issue)
	err = cmp.Or(context.Cause(ctx), err)
	if facts.Pull != nil {
		status.setURL(facts.Pull.URL)
	}
	plan := planIssue(facts, b.Options.Wait)
	var result publish.Result
	if err == nil && !plan.Skip {
		summary, result, err = b.applyWithLog(ctx, facts, plan, status)
	}
	outcome := Outcome{
		Issue: issue.Number, Title: issue.Title, NoChecks: result.NoChecks, Notices: result.Notices,
		State:   finalState(plan, b.Options.Wait, result.Draft && !result.Merged, err, ctx.Err() != nil),
		Summary: run.Ended(ctx, summary, err), Err: err,
	}
	if b.MayBeRestart && outcome.State == "skipped" && facts.Pull != nil && facts.Pull.Branch == summary.Branch {
		outcome.State = "published"
	}
	outcome.URL = status.setState(outcome.ShownState()).URL
	return outcome
}

func (b *Batch) readFacts(ctx context.Context, issue forge.Issue) (issueFacts, error) {
	pull, err := closingPull(ctx, b.Upstream, issue)
	facts := issueFacts{Issue: issue, Pull: pull}
	if pull != nil {
		facts.HasSandbox = b.States.Exists(ctx, Branch(issue.Number))
		facts.IsColleagues = b.Upstream.About(ctx).Login != "" && !b.Upstream.IsSelf(ctx, pull.Author)
	}
	return facts, err
}

// Skipped returns the outcome of an issue that a batch would pass over, or nil if it needs work.
func (b *Batch) Skipped(ctx context.Context, issue forge.Issue) (*Outcome, error) {
	facts, err := b.readFacts(ctx, issue)
	facts.HasSandbox = false // what this machine has is of no use to another
	if err != nil || !planIssue(facts, b.Options.Wait).Skip {
		return nil, err
	}
	outcome := &Outcome{Issue: issue.Number, Title: issue.Title, State: "skipped"}
	outcome.Summary = run.Ended(ctx, run.Summary{Branch: Branch(issue.Number)}, nil)
	if facts.Pull != nil {
		outcome.URL = facts.Pull.URL
	}
	return outcome, nil
}

// applyWithLog carries out a plan with operations that write to the issue's log.
func (b *Batch) applyWithLog(
	ctx context.Context, facts issueFacts, plan issuePlan, status *tracker,
) (_ run.Summary, result publish.Result, _ error) {
	branch := Branch(facts.Issue.Number)
	log, err := bounded.OpenLog(filepath.Join(b.States.LogDir(), branch+".log"))
	if err != nil {
		return run.Summary{Branch: branch}, result, err
	}
	defer log.Close()
	ops := b.OperationsFor(log, status)
	if status.watcher != nil {
		status.watcher.Adopt(ops.Worker)
	}
	request := &ops.Worker.Start
	request.Branch, request.Yes, request.NoFetch = branch, true, true
	request.From = cmp.Or(request.From, git.RemoteRef(b.Upstream.Remote, b.Upstream.Base))
	if plan.FollowUp {
		request.From, request.Use = "", worktree.Local // the publisher brings it up to date
	}
	finish := func(err error) error { return err }
	if b.TakeOver != nil {
		if finish, err = b.TakeOver(ctx, facts.Issue.Number, ops); err != nil {
			return run.Summary{Branch: branch}, result, err
		}
	}
	if plan.FollowUp {
		ops.Worker.Events.Emit(event.StageBegan{Name: event.StagePublishing})
		result, err = ops.Publisher.FollowUp(ctx, *facts.Pull, ops.Worker, b.Options)
	} else if plan.Publish {
		result, err = b.resolveAndPublish(ctx, ops, facts.Issue, plan, status)
	}
	ops.Worker.Close()
	err = finish(err)
	if result.URL != "" {
		status.setURL(result.URL)
	}
	if (err == nil || needsPerson(err)) && (!plan.FollowUp || ops.Worker.HasOpened()) {
		status.setState("cleaning")
		err = cmp.Or(clean(ctx, ops.Remover, ops.Worker.Branch()), err)
	}
	if err != nil {
		ops.Worker.Events.Say("%v", err)
	}
	summary := ops.Worker.Summary()
	summary.Log = log.Path
	return summary, result, err
}

func (b *Batch) resolveAndPublish(
	ctx context.Context, ops Operations, issue forge.Issue, plan issuePlan, status *tracker,
) (publish.Result, error) {
	status.setState("starting")
	link, err := ops.Worker.Open(ctx)
	if err != nil {
		return publish.Result{}, err
	}
	var notices []string
	if plan.Resolve {
		err := resolve(ctx, ops.Publisher, ops.Worker, issue, func(notice string) { notices = append(notices, notice) })
		if err != nil {
			return publish.Result{Notices: notices}, err
		}
	}
	ops.Worker.Events.Emit(event.StageBegan{Name: event.StagePublishing})
	options := b.Options
	options.Issues = []int{issue.Number}
	result, err := ops.Publisher.Publish(ctx, link, ops.Worker, options)
	result.Notices = append(notices, result.Notices...)
	return result, err
}

func clean(ctx context.Context, remover *teardown.Remover, branch string) error {
	err := remover.Clean(ctx, branch, teardown.Options{Worktree: true, Images: true})
	if _, missing := errors.AsType[*lookup.NotFoundError](err); err != nil && !missing {
		return fmt.Errorf("it is published, but its sandbox is kept: %w", err)
	}
	return nil
}
