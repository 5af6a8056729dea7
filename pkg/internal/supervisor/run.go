package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Result is how a job on one branch ended. Its fields are a promise to users' scripts.
type Result struct {
	run.Summary
	URL string `json:",omitempty"` // of the pull request
	// NoChecks is set if the wait saw none.
	NoChecks bool     `json:",omitempty"`
	Notices  []string `json:",omitempty"` // of what publishing left out
}

// ResultOf returns the result of a run that has ended, unless its process was killed.
func ResultOf(record activity.Record) (_ Result, found bool) {
	result, found, _ := store.Read[Result](record.ResultFile())
	return result, found
}

// Run carries out a job on one branch. The result is valid beside an error too.
func (s *Supervisor) Run(ctx context.Context, job Job) (Result, error) {
	ctx, work := s.newWork(ctx, job)
	tools := s.Tools(work)
	worker, err := s.newWorker(tools, job)
	if err != nil {
		return Result{}, err
	}
	work.Adopt(worker)
	published, err := s.carryOut(ctx, tools, worker, job)
	worker.Close()
	result := Result{Summary: run.Ended(ctx, worker.Summary(), err)}
	result.URL, result.NoChecks, result.Notices = published.URL, published.NoChecks, published.Notices
	work.end(result, "")
	return result, err
}

func (s *Supervisor) newWorker(tools Tools, job Job) (*run.Worker, error) {
	chosen, err := tools.Launcher.Choose(job.Agent, job.Task.MaxCost)
	return &run.Worker{
		Launcher: tools.Launcher, Agent: chosen, Start: job.Start, Task: job.Task, LogDir: s.States.LogDir(), Events: tools.Events,
	}, err
}

func (s *Supervisor) carryOut(ctx context.Context, tools Tools, worker *run.Worker, job Job) (publish.Result, error) {
	assignment := job.Assignment
	assignment.Options = job.PublishOptions()
	if !job.needsForge() {
		return publish.Result{}, worker.Work(ctx, job.Task.Prompt)
	}
	if !job.OnlyPublish {
		assigner := issues.Assigner{Worker: worker, States: s.States, OpenPublisher: tools.OpenPublisher, Events: tools.Events}
		return assigner.Run(ctx, assignment)
	}
	publisher, err := tools.OpenPublisher(ctx, job.Start.Branch, assignment.Options)
	if err == nil && assignment.Options.Wait {
		err = publisher.Upstream.CheckAccess(ctx, tools.Events, assignment.Options)
	}
	if err != nil {
		return publish.Result{}, err
	}
	link, err := tools.Open(ctx, job.Start.Branch)
	if _, isMissing := errors.AsType[*lookup.NotFoundError](err); isMissing && assignment.Options.Wait {
		link, err = reopen(ctx, publisher, worker, err)
	} else if err == nil {
		defer link.Close()
		err = worker.Opened(ctx, link)
	}
	if err != nil {
		return publish.Result{}, err
	}
	tools.Events.Emit(event.StageBegan{Name: event.StagePublishing})
	return publisher.Publish(ctx, link, worker, assignment.Options)
}

// reopen makes a sandbox for the open pull request of the worker's branch. missing says that it has none.
func reopen(
	ctx context.Context, publisher *publish.Publisher, worker *run.Worker, missing error,
) (*workspace.Link, error) {
	pull, err := publisher.OpenPull(ctx, worker.Branch())
	if err != nil {
		return nil, err
	} else if pull.Number == 0 {
		return nil, fmt.Errorf("%w\nThat branch has no open pull request to take up, either", missing)
	}
	worker.Start.Yes, worker.Start.Use = true, worktree.Local // the publisher brings it up to date
	return publisher.Reopen(ctx, pull, worker)
}

// RunBatch gives each selected issue a branch and a pull request. With no issue, it returns no outcome.
func (s *Supervisor) RunBatch(ctx context.Context, job Job) ([]issues.Outcome, error) {
	tools := s.Tools(nil)
	template, err := s.newWorker(tools, job)
	if err != nil {
		return nil, err
	}
	publisher, err := tools.OpenPublisher(ctx, "", job.Assignment.Options)
	if err != nil {
		return nil, err
	}
	selected, err := issues.Select(ctx, publisher.Upstream, tools.Events, job.Assignment.Selection)
	if err != nil {
		return nil, err
	}
	if len(selected) == 0 {
		tools.Events.Say("No open issue has the label %q.", job.Assignment.Selection.Label)
		return nil, nil
	}
	batch := tools.Batch(publisher.Upstream, template, job.PublishOptions(), job.Parallel)
	batch.Watch = func(ctx context.Context, issue int, branch string) (context.Context, issues.Watcher, error) {
		sandbox, _, err := s.States.Find(ctx, branch)
		if err != nil {
			return nil, nil, err
		}
		own := job
		own.Assignment.Selection = issues.Selection{Numbers: []int{issue}}
		ctx, work := s.newWork(ctx, own)
		err = s.begin(work.recorder, activity.Record{Sandbox: sandbox.ID, Branch: branch, Agent: template.Agent.Label(), LastMessage: "queued"})
		return ctx, issueWork{work}, err
	}
	return batch.Run(ctx, selected)
}

// skipped is the last message of an issue that needed no work. That is worth no notification.
const skipped = "skipped: the issue is closed, or has a pull request"

// issueWork is the work on one issue of a batch, as an issues.Watcher.
type issueWork struct{ work *work }

func (w issueWork) Adopt(worker *run.Worker) { w.work.Adopt(worker) }

func (w issueWork) Emit(e event.Event) {
	w.work.Emit(e)
	if isUnderWay(e.Body) {
		w.work.supervisor.Events.Emit(event.AgentUnderWay{})
	}
}

func (w issueWork) Ended(outcome issues.Outcome) {
	message := ""
	if outcome.State == "skipped" {
		message = skipped
	}
	result := Result{Summary: outcome.Summary, URL: outcome.URL, NoChecks: outcome.NoChecks, Notices: outcome.Notices}
	w.work.end(result, message)
}

// work keeps the record of a job on one branch, and what --resume needs to know of it.
type work struct {
	supervisor *Supervisor
	ctx        context.Context // ends when the work is stopped
	recorder   *activity.Recorder

	mu    sync.Mutex
	saved savedTask
	// isLastTask is set once this work is the one to resume, and no longer an earlier one.
	isLastTask bool
}

func (s *Supervisor) newWork(ctx context.Context, job Job) (context.Context, *work) {
	ctx, recorder := s.newRecorder(ctx)
	return ctx, &work{supervisor: s, ctx: ctx, recorder: recorder, saved: newSavedTask(job), isLastTask: job.Resumed != nil}
}

// Adopt has the record begin when the worker's sandbox runs, and the task saved before each round.
func (w *work) Adopt(worker *run.Worker) {
	worker.Opened = func(ctx context.Context, link *workspace.Link) error {
		if w.recorder.HasBegun() {
			return nil
		}
		if err := run.RefuseIfAtWork(link.Record()); err != nil && !w.saved.Job.OnlyPublish {
			return err
		}
		record := activity.Record{Agent: worker.Agent.Label(), Cost: w.saved.Cost}
		return w.supervisor.beginIn(ctx, link.Record(), w.recorder, record)
	}
	worker.BeforeRound = func(task run.Task, progress run.Progress) error {
		return w.save(true, func(saved *savedTask) { saved.noteRound(task, progress) })
	}
}

// Emit implements event.Sink.
func (w *work) Emit(e event.Event) {
	w.recorder.Emit(e)
	if stage, ok := e.Body.(event.StageBegan); ok && stage.Name == event.StagePublishing {
		// If this is lost, a resumed run only asks the agent once more.
		_ = w.save(false, func(saved *savedTask) { saved.Publishing = true })
	}
}

// save changes what is remembered. It is stored only for the sandbox's last task, which takeOver makes this one.
func (w *work) save(takeOver bool, change func(*savedTask)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.saved)
	record := w.recorder.Record()
	w.isLastTask = w.isLastTask || takeOver
	if !w.isLastTask || !w.recorder.HasBegun() || !w.supervisor.exists(record.Sandbox) {
		return nil
	}
	w.saved.Cost = record.Cost
	defer w.recorder.MarkResumable()
	return store.Write(w.supervisor.taskFile(record.Sandbox), w.saved)
}

func (w *work) end(result Result, message string) {
	err := w.save(false, func(saved *savedTask) { saved.noteEnd(result.Summary) })
	if w.recorder.HasBegun() {
		err = errors.Join(err, store.Write(w.recorder.Record().ResultFile(), result))
	}
	if err != nil {
		w.supervisor.Events.Warn("could not record how the run ended: %v", err)
	}
	ending := activity.Ending{Reason: result.Reason, Error: result.Error}
	if ending.State() == activity.Failed || result.Reason == incomplete.NeedsPerson {
		message = result.Error
	}
	w.supervisor.end(w.ctx, w.recorder, ending, cmp.Or(message, result.Reply, result.URL), result.URL)
}
