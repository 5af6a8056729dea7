package supervisor

import (
	"cmp"
	"context"
	"errors"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Interactive is an agent that the user talks to.
type Interactive struct {
	Args []string // after the agent's own
	Env  []string
	// Height and Width are the size of its screen until a terminal attaches.
	Height, Width uint
	// Detached means that no terminal is about to attach.
	Detached bool
}

// Interact runs an interactive job on a screen of its own, to which terminals can attach.
func (s *Supervisor) Interact(ctx context.Context, job Job) (agentErr, err error) {
	terminal, err := listen(*job.Interactive, func() { s.Events.Emit(event.AgentUnderWay{}) })
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	process := engine.Process{Args: job.Interactive.Args, Env: job.Interactive.Env, TTY: terminal}
	return s.interact(ctx, job, process, terminal)
}

// InteractThrough runs an interactive job on the streams of process, and ends with this process.
func (s *Supervisor) InteractThrough(ctx context.Context, job Job, process engine.Process) (agentErr, err error) {
	return s.interact(ctx, job, process, nil)
}

// interact takes a nil screen for an agent that has none.
func (s *Supervisor) interact(ctx context.Context, job Job, process engine.Process, screen *terminal) (agentErr, err error) {
	ctx, recorder := s.newRecorder(ctx)
	agents := s.Tools(recorder).Launcher
	chosen, err := agents.Choose(job.Agent, 0)
	if err != nil {
		return nil, err
	}
	session, err := agents.Start(ctx, chosen, job.Start)
	if err != nil {
		return nil, err
	}
	sandbox := session.Link.Record()
	if others := activity.Live(s.Activities.Of(sandbox.ID)); len(others) > 0 {
		s.Events.Say("This is one more agent: %s already, and `docker sandbox attach %s` leads there.",
			activity.Describe(sandbox.Branch, others, 0), text.Quote(sandbox.Branch))
	}
	record := activity.Record{Agent: chosen.Label(), Interactive: true}
	if screen != nil {
		record.Socket = screen.socket
	}
	if err = s.beginIn(ctx, sandbox, recorder, record); err == nil {
		agentErr, err = session.Interact(ctx, process, job.Interactive.Detached)
	}
	// It may say why the agent has ended.
	if screen != nil && ctx.Err() == nil && screen.unseenText() != "" {
		session.Link.Events().Say("The agent has ended. Its screen showed:\n%s", text.Indent(session.Secrets().Hide(screen.unseenText())))
	}
	session.Link.Close()
	failure := session.Secrets().HideError(cmp.Or(agentErr, err))
	ending, message := activity.Ending{Reason: run.ReasonOf(ctx, failure)}, ""
	if failure != nil {
		ending.Error = failure.Error()
	}
	if ending.State() == activity.Failed {
		message = ending.Error
	}
	if exit, ok := errors.AsType[*engine.ExitError](agentErr); ok {
		if ending.ExitCode = exit.Code; !exit.OutOfMemory {
			ending.Error = "" // the agent has said why itself
		}
	}
	s.end(ctx, recorder, ending, message, "")
	return agentErr, err
}
