package swarmjob

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

// Engine is what a job needs of its node's, besides sandboxes.
type Engine interface {
	Answers(ctx context.Context) bool
	StartJanitor(ctx context.Context, taskID string, args []string) error
}

// Tools are the workflows of the job's clone.
type Tools struct {
	Finder   publish.UpstreamFinder
	Launcher *launcher.Launcher
	LogDir   string
	Batch    func(upstream *publish.Upstream, template *run.Worker, options publish.Options, parallel int) *issues.Batch
	// TrimCaches keeps the node's caches within a limit.
	TrimCaches func(ctx context.Context, limit int64)
}

// Job works on its issues in turn.
type Job struct {
	Issues   []int
	TaskID   string
	Endpoint engine.Endpoint
	Engine   Engine
	ToolsFor func(*git.Repo, event.Reporter) Tools
	// Reports and Log are its standard output and its standard error.
	Reports, Log io.Writer

	order   Order
	repo    *git.Repo
	secrets secret.Set
	giveUp  context.CancelCauseFunc
	mu      sync.Mutex // for Reports
	// silentRemover does not say that it has saved work in the clone, which goes with the job.
	silentRemover *teardown.Remover
}

// Run returns nil when each issue has its outcome, good or bad. After an error, Swarm starts the job again.
func (j *Job) Run(ctx context.Context) (err error) {
	if j.order, err = readOrder(); err != nil {
		j.report(Report{Failure: err.Error()})
		return err
	}
	ctx, j.giveUp = context.WithCancelCause(ctx)
	defer j.giveUp(nil)
	j.secrets = secret.NewSet(j.order.secrets()...)
	log, flush := j.secrets.Writer(j.Log, nil)
	defer flush()
	err = j.run(ctx, &lockedWriter{to: log})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		j.report(Report{Failure: err.Error()})
	}
	return j.secrets.HideError(err)
}

func (j *Job) run(ctx context.Context, log io.Writer) (err error) {
	events := event.Reporter{}.ToLog(log)
	if err := j.Engine.StartJanitor(ctx, j.TaskID, []string{JanitorCommand, j.TaskID}); err != nil {
		return err
	}
	if err := j.order.setUpUser(ctx); err != nil {
		return err
	}
	events.Say("Cloning %s", j.order.Forge.Address())
	if j.repo, err = j.order.clone(ctx, cloneDir(j.TaskID)); err != nil {
		return err
	}
	tools := j.ToolsFor(j.repo, events)
	batch, err := j.newBatch(ctx, tools, log)
	if err != nil {
		return err
	}
	selected, err := issues.Select(ctx, batch.Upstream, events, issues.Selection{Numbers: j.Issues})
	if err != nil {
		return err
	}
	outcomes, err := batch.Run(ctx, selected)
	if err != nil || ctx.Err() != nil {
		return err
	}
	for _, outcome := range outcomes {
		j.reportEnd(outcome) // again, in case the log has dropped its older lines
		if outcome.Err == nil && outcome.Rounds == 0 {
			j.removePublishedProgress(ctx, outcome.Issue)
		}
	}
	if user, err := config.LoadUser(); err == nil {
		tools.TrimCaches(ctx, user.Caches.Limit())
	}
	return nil
}

func (j *Job) newBatch(ctx context.Context, tools Tools, log io.Writer) (*issues.Batch, error) {
	order := j.order
	tools.Finder.Settings, tools.Launcher.Keys = order.Forge.Settings(), order.Keys
	upstream, err := tools.Finder.Find(ctx, "", order.Options)
	if err != nil {
		return nil, err
	}
	chosen, err := tools.Launcher.Choose(order.Agent, order.Task.MaxCost)
	if err != nil {
		return nil, err
	}
	template := &run.Worker{
		Launcher: tools.Launcher, Agent: chosen, Task: order.Task, LogDir: tools.LogDir,
		Start: start.Request{Engine: j.Endpoint, Mode: config.Copy, Build: order.Build, Share: order.Share},
	}
	batch := tools.Batch(upstream, template, order.Options, 1)
	operationsFor := batch.OperationsFor
	j.silentRemover = operationsFor(io.Discard, event.SinkFunc(func(event.Event) {})).Remover
	batch.OperationsFor = func(_ io.Writer, observer event.Sink) issues.Operations { return operationsFor(log, observer) }
	batch.Events, batch.TakeOver = batch.Events.AlsoTo(event.SinkFunc(j.reportState)), j.takeOver
	batch.MayBeRestart = true // the client submits no issue that has a pull request
	batch.Watch = func(ctx context.Context, _ int, _ string) (context.Context, issues.Watcher, error) {
		return ctx, endWatcher{job: j, ctx: ctx}, nil
	}
	return batch, nil
}

// retryElsewhere ends the job with err, for a failure that is not the issue's.
func (j *Job) retryElsewhere(err error) error {
	j.giveUp(err)
	return err
}

// retryIfSuperseded lets Swarm decide: it restarts the job only if it still wants this one, which then takes the issue back.
func (j *Job) retryIfSuperseded(err error) error {
	if errors.Is(err, ErrSuperseded) {
		return j.retryElsewhere(err)
	}
	return err
}

// removePublishedProgress is for a job that died just after it had published.
func (j *Job) removePublishedProgress(ctx context.Context, issue int) {
	p, err := readProgress(ctx, j.repo, issue)
	if err != nil || p.last.id == "" {
		return
	}
	if published, _ := j.repo.RemoteTip(ctx, remote, issues.Branch(issue)); p.isAllIn(ctx, published) {
		_ = p.remove(ctx)
	}
}

func (j *Job) report(report Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, _ = io.WriteString(j.Reports, j.secrets.Hide(string(report.line())))
}

func (j *Job) reportState(e event.Event) {
	if issue, isState := e.Body.(event.IssueState); isState && issue.State != "interrupted" {
		j.report(Report{Issue: issue.Issue, State: issue.State, URL: issue.URL})
	}
}

func (j *Job) reportEnd(outcome issues.Outcome) {
	outcome.Log = "" // it goes with the job
	j.report(Report{Issue: outcome.Issue, State: outcome.ShownState(), URL: outcome.URL, Outcome: &outcome})
}

// endWatcher reports each issue's outcome, unless the job is about to be started again.
type endWatcher struct {
	job *Job
	ctx context.Context
}

func (endWatcher) Emit(event.Event)  {}
func (endWatcher) Adopt(*run.Worker) {}

func (w endWatcher) Ended(outcome issues.Outcome) {
	if w.ctx.Err() == nil {
		w.job.reportEnd(outcome)
	}
}

// lockedWriter lets several logs share one stream.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}
