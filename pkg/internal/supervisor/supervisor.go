// Package supervisor serves an agent from the host. It carries out a Job, keeps the record and the
// journal that other commands read, and notifies the user. It does the same in the foreground and,
// as this program run again, in the background.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/notify"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Job is what the user has asked an agent to do. It is plain data, so it can be sent to another process and saved.
type Job struct {
	Agent launcher.Choice
	// Start names the branch, except for a batch.
	Start start.Request

	// Interactive, if set, takes the place of all the fields below.
	Interactive *Interactive `json:",omitempty"`

	Task       run.Task
	Assignment issues.Assignment
	// OnlyPublish leaves out the work on the task and on issues.
	OnlyPublish bool
	Parallel    int // issues at once, in a batch
	// Resumed is what is remembered of the task, if this job goes on with one.
	Resumed *Memory `json:",omitempty"`
}

// IsBatch reports whether each issue gets a branch of its own.
func (j Job) IsBatch() bool { return j.Start.Branch == "" }

// PublishOptions returns those of the Assignment, with the flags that publishing shares with the task.
func (j Job) PublishOptions() publish.Options {
	options := j.Assignment.Options
	options.Verify, options.VerifyIdle = j.Task.Verify, j.Task.IdleTimeout
	options.Check.Agent, options.Check.Model = j.Agent.Name, j.Agent.Model
	return options
}

// needsForge is false for a prompt alone, which works without a remote.
func (j Job) needsForge() bool {
	return j.Interactive == nil && (j.Task.Prompt == "" || j.Assignment.Publish || !j.Assignment.Selection.Empty())
}

// Tools are the workflows that one job uses.
type Tools struct {
	Events        event.Reporter
	Launcher      *launcher.Launcher
	Open          func(ctx context.Context, branch string) (*workspace.Link, error)
	OpenPublisher func(ctx context.Context, branch string, options publish.Options) (*publish.Publisher, error)
	// Batch returns one in which each issue gets a copy of template.
	Batch func(upstream *publish.Upstream, template *run.Worker, options publish.Options, parallel int) *issues.Batch
}

// Supervisor carries out jobs in one repository.
type Supervisor struct {
	States     *state.Store
	Activities activity.Store
	Notify     config.Notify
	// Tools returns workflows whose events also go to observer, unless that is nil.
	Tools func(observer event.Sink) Tools
	// Began, if set, is called with each record that the supervisor makes.
	Began  func(activity.Record)
	Events event.Reporter
}

// Prepare does what may need the user's terminal, before a job goes to the background: it
// starts the sandbox, builds the agent's image and fetches. It returns the job that is left.
func (s *Supervisor) Prepare(ctx context.Context, job Job) (Job, error) {
	// In the background, nobody would see this fail.
	if err := notify.Check(s.Notify); err != nil {
		s.Events.Warn("%v", err)
	}
	tools := s.Tools(nil)
	chosen, err := tools.Launcher.Choose(job.Agent, job.Task.MaxCost)
	if err != nil || job.IsBatch() || job.OnlyPublish {
		return job, err
	}
	if job.needsForge() {
		if _, err := tools.OpenPublisher(ctx, job.Start.Branch, job.Assignment.Options); err != nil {
			return job, job.Assignment.Explain(err)
		}
	}
	link, err := tools.Launcher.Prepare(ctx, chosen, job.Start)
	if err != nil {
		return job, err
	}
	defer link.Close()
	if job.Interactive == nil && !job.Start.NoFetch {
		err = link.Tree().RefreshBase(ctx)
	}
	job.Start = start.Request{
		Branch: link.Record().Branch, Engine: job.Start.Engine, Yes: job.Start.Yes, Share: job.Start.Share, NoFetch: true,
	}
	return job, err
}

// newRecorder returns a recorder that notifies when its agent waits.
func (s *Supervisor) newRecorder(parent context.Context) (context.Context, *activity.Recorder) {
	ctx, recorder := activity.NewRecorder(parent)
	recorder.Waiting = func(record activity.Record) { s.notify(parent, s.Events.To(recorder), record) }
	return ctx, recorder
}

func (s *Supervisor) begin(recorder *activity.Recorder, record activity.Record) error {
	if err := recorder.Begin(s.Activities, record); err != nil {
		return fmt.Errorf("record the agent's work: %w", err)
	}
	if s.Began != nil {
		s.Began(recorder.Record())
	}
	return nil
}

// beginIn takes the sandbox's lock, so that a clean either sees the record or has ended before it.
func (s *Supervisor) beginIn(ctx context.Context, sandbox state.Record, recorder *activity.Recorder, record activity.Record) error {
	unlock, err := s.States.LockSandbox(ctx, sandbox.Branch)
	if err != nil {
		return err
	}
	defer unlock()
	if !s.exists(sandbox.ID) {
		return fmt.Errorf("sandbox %q has just been removed; run this again", sandbox.Branch)
	}
	record.Sandbox, record.Branch = sandbox.ID, sandbox.Branch
	return s.begin(recorder, record)
}

func (s *Supervisor) exists(sandboxID string) bool {
	return state.HasFiles(s.States.Repo.CommonDir, sandboxID)
}

// end stores how the work ended and, unless the user has stopped it, notifies.
func (s *Supervisor) end(ctx context.Context, recorder *activity.Recorder, ending activity.Ending, message, pullRequest string) {
	wasStopped := ctx.Err() != nil
	if errors.Is(context.Cause(ctx), activity.ErrStopped) {
		s.Events.Say("Another command has stopped the agent.")
	}
	if ending.Reason == "interrupted" {
		ending.Error = "it was stopped"
	}
	ending.SandboxRemoved = recorder.HasBegun() && !s.exists(recorder.Record().Sandbox)
	record, err := recorder.End(ending, message, pullRequest)
	if err != nil {
		s.Events.Warn("could not record how the agent ended: %v", err)
	}
	if recorder.HasBegun() && !wasStopped && message != skipped {
		s.notify(ctx, s.Events.AlsoTo(event.SinkFunc(recorder.EmitAfterEnd)), record)
	}
}

func (s *Supervisor) notify(ctx context.Context, events event.Reporter, record activity.Record) {
	if s.Notify == nil {
		return
	}
	sandboxes, _ := s.States.All(context.WithoutCancel(ctx))
	if at := slices.IndexFunc(sandboxes, func(sandbox state.Record) bool { return sandbox.ID == record.Sandbox }); at >= 0 {
		record.Branch = sandboxes[at].Branch // it may have been renamed
	}
	e := notify.Event{
		Time: time.Now(), Repository: s.States.Repo.Root, Branch: record.Branch, Agent: record.Agent,
		AgentState: string(record.State), LastMessage: record.LastMessage, Cost: record.Cost, PullRequest: record.PullRequest,
	}
	if record.Ending != nil {
		e.Reason, e.Error = record.Ending.Reason, record.Ending.Error
	}
	if err := notify.Send(ctx, s.Notify, e); err != nil {
		events.Warn("%v", err)
	}
}
