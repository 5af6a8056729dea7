package swarmjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

const earlierWork = "An earlier run on this task was cut short. Its work is on the branch and in the files: " +
	"read `git log` and `git status`, and go on from there."

// takeover is a job's work on one issue.
type takeover struct {
	job      *Job
	worker   *run.Worker
	progress *progress
	base     git.ID
	before   tally // of earlier jobs
	spent    tally
	began    time.Time       // the first round
	link     *workspace.Link // nil until the sandbox runs
}

// takeOver claims an issue, and has its work go on from where the last job left it.
func (j *Job) takeOver(ctx context.Context, issue int, ops issues.Operations) (finish func(error) error, err error) {
	t := &takeover{job: j, worker: ops.Worker, before: tally{Order: j.order.ID, Task: j.TaskID}}
	if t.progress, err = readProgress(ctx, j.repo, issue); err != nil {
		return nil, j.retryElsewhere(err)
	}
	work, err := t.startingWork(ctx, issue)
	if err != nil {
		return nil, j.retryElsewhere(err)
	}
	if last := t.progress.last.tally; last.Order == j.order.ID {
		t.before.Rounds, t.before.Cost, t.before.Time = last.Rounds, last.Cost, last.Time
	}
	worker := ops.Worker
	if worker.Task, err = t.before.after(worker.Task); err != nil {
		return nil, err
	}
	t.spent = t.before
	if err := t.progress.save(ctx, work, t.spent); err != nil {
		return nil, j.retryIfSuperseded(err)
	}
	if !t.progress.isAllIn(ctx, t.base) {
		if err := t.continueFrom(ctx, issue, work); err != nil {
			return nil, err
		}
	}
	worker.Opened = t.opened
	worker.BeforeRound = func(run.Task, run.Progress) error {
		t.began = cmp.Or(t.began, time.Now())
		return nil
	}
	worker.AfterRound, ops.Publisher.BeforePush = t.afterRound, t.save
	return func(err error) error { return t.finish(ctx, err) }, nil
}

// startingWork is that of the last mark, unless the issue's branch on the forge has gone another way since.
func (t *takeover) startingWork(ctx context.Context, issue int) (_ gitsync.Snapshot, err error) {
	repo, last := t.job.repo, t.progress.last
	if t.base, err = repo.Resolve(ctx, git.RemoteRef(remote, t.job.order.Base)); err != nil {
		return gitsync.Snapshot{}, err
	}
	published, err := repo.RemoteTip(ctx, remote, issues.Branch(issue))
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	if last.id != "" && !t.progress.isAllIn(ctx, t.base) {
		if isAhead, err := repo.IsAncestor(ctx, published, last.work.Head); isAhead || err != nil {
			return last.work, err
		}
	}
	head := cmp.Or(published, t.base)
	trees, err := repo.Trees(ctx, head)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	return gitsync.Snapshot{Head: head, Tree: trees[0], Index: trees[0], Work: trees[0]}, nil
}

func (t *takeover) continueFrom(ctx context.Context, issue int, work gitsync.Snapshot) error {
	worker := t.worker
	worker.Events.Say("Going on from earlier work, at commit %s.", work.Head.Short())
	if t.before.Rounds > 0 {
		worker.Events.Say("This batch has spent %s on it.", text.Count(t.before.Rounds, "round"))
	}
	worker.Start.From, worker.Start.Use, worker.Task.Earlier = "", worktree.Local, earlierWork
	return t.job.repo.UpdateRefs(ctx, map[string]git.ID{git.BranchRef(issues.Branch(issue)): work.Head})
}

// opened brings back the work that was not committed.
func (t *takeover) opened(ctx context.Context, link *workspace.Link) error {
	work := t.progress.last.work
	if tip, err := link.Tree().Tip(ctx); err != nil {
		return err
	} else if tip == work.Head && work.Work != work.Tree {
		if _, err := link.GoBack(ctx, work); err != nil {
			return err
		}
	}
	t.link = link
	return nil
}

// afterRound goes on while the forge is out of reach, since a later push has this round's work too.
func (t *takeover) afterRound(ctx context.Context, progress run.Progress) error {
	t.spent.Rounds++
	t.spent.Cost = t.before.Cost + t.worker.Summary().Cost + progress.Usage.Cost
	t.spent.Time = t.before.Time + time.Since(t.began)
	err := t.save(ctx)
	if err != nil && !errors.Is(err, ErrSuperseded) && ctx.Err() == nil {
		t.worker.Events.Warn("%v", err)
		return nil
	}
	return err
}

// save pushes what the job's worktree has. Before a push to the issue's branch, it proves that the issue is still this job's.
func (t *takeover) save(ctx context.Context) error {
	work := t.progress.last.work
	if t.link != nil {
		checkout, err := t.link.Tree().Open(ctx)
		if err == nil && checkout != nil {
			work, err = gitsync.HostSnapshot(ctx, checkout)
		}
		if err != nil {
			return err
		}
	}
	return t.job.retryIfSuperseded(t.progress.save(ctx, work, t.spent))
}

// windUpTime is within the time that a job has after it is told to stop.
const windUpTime = 90 * time.Second

// finish leaves the work on the forge, and nothing on the node.
func (t *takeover) finish(ctx context.Context, workErr error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpTime)
	defer cancel()
	events := t.worker.Events
	isPublished := workErr == nil || run.ReasonOf(context.Background(), workErr) == incomplete.NeedsPerson
	if !isPublished {
		defer t.discardSandbox(ctx)
		if errors.Is(workErr, ErrSuperseded) {
			return workErr
		}
		if err := t.saveAtLast(ctx, workErr); err != nil {
			return errors.Join(workErr, err)
		}
		if !t.progress.isAllIn(ctx, t.base) {
			return fmt.Errorf("%w\n  Its work so far is on branch %s", workErr, t.progress.branch)
		}
	}
	if err := t.progress.remove(ctx); err != nil {
		events.Warn("branch %q is no longer needed, and could not be deleted: %v", t.progress.branch, err)
	}
	return workErr
}

func (t *takeover) saveAtLast(ctx context.Context, workErr error) error {
	if _, lost := errors.AsType[*launcher.LostError](workErr); lost || !t.job.Engine.Answers(ctx) {
		_ = t.job.retryElsewhere(workErr)
	}
	err := t.save(ctx)
	for pause := 2 * time.Second; err != nil && !errors.Is(err, ErrSuperseded) && deadline.Sleep(ctx, pause) == nil; pause *= 2 {
		err = t.save(ctx)
	}
	return err
}

// discardSandbox makes room for the job's next issue. The janitor removes whatever this leaves.
func (t *takeover) discardSandbox(ctx context.Context) {
	_ = t.job.silentRemover.Clean(ctx, t.worker.Branch(), teardown.Options{Worktree: true, Images: true, Force: true})
}
