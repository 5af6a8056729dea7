package launcher

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

//go:embed lifeline.sh
var lifelineScript string

const promptFile = "/sandbox/prompt"

// Request is one headless run of the agent.
type Request struct {
	Prompt string
	Idle   time.Duration // the longest silence, or 0 for no limit
	Budget float64       // USD, or 0 for no limit
	Log    io.Writer     // gets the full stream; may be nil
}

// Ask runs the agent on a prompt and reports what it does. It syncs nothing before or after.
// The reply is valid beside an error too. That error is never the agent's *engine.ExitError:
// it holds an *agent.Failure, agent.ErrIdle or agent.ErrOverBudget, if the agent is the cause.
func (s *Session) Ask(ctx context.Context, request Request) (agent.Reply, error) {
	if err := s.bringSetup(ctx); err != nil {
		return agent.Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	var spent agent.Usage
	var retries loginRetries
	for {
		reply, err := s.askOnce(ctx, request)
		cost := reply.Usage.Cost
		spent = agent.AddUsage(spent, reply.Usage)
		reply.Usage = spent
		if !s.shouldRetryLogin(ctx, err, &retries) {
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return reply, err
		}
		if request.Budget > 0 && cost >= request.Budget {
			return reply, agent.ErrOverBudget
		}
		request.Budget = max(request.Budget-cost, 0)
	}
}

func (s *Session) askOnce(parent context.Context, request Request) (_ agent.Reply, err error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	activity, stopWatching := deadline.WatchSilence(request.Idle, func() { stop(agent.ErrIdle) })
	defer stopWatching()

	progress, events, early := &underWay{events: s.events}, s.events, earlyForCustom
	defer func() { progress.settle(err == nil) }()
	if !s.Agent.IsCustom() {
		events, early = events.AlsoTo(progress), earlyAfterStart
	}
	reader := s.Agent.NewStreamReader(agent.StreamOptions{
		Events: events, Log: request.Log, Secrets: s.secrets, Zone: s.zone,
		Idle: request.Idle, Budget: request.Budget, Stop: stop,
	})
	stdout := &bounded.Lines{Activity: activity, Handle: func(line []byte) {
		progress.within(earlyAfterOutput)
		reader.OnOutput(line)
		if reader.Failure() != nil { // a busy engine takes seconds to end the container
			progress.postpone(earlyAfterStart)
		}
	}}
	stderr := &bounded.Lines{Handle: reader.OnError, Activity: activity}
	stdin, stdinWriter := io.Pipe() // lifeline.sh ends the agent when this closes
	defer stdinWriter.Close()
	variables, closeProxy, err := s.openKeyProxy(ctx)
	if err != nil {
		return agent.Reply{}, err
	}
	defer closeProxy()
	how := agent.Invocation{Headless: true, Budget: request.Budget, Variables: variables}
	container, err := s.container(ctx, how, engine.Process{Stdin: stdin, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return agent.Reply{}, err
	}
	container.Args = append([]string{"sh", "-c", lifelineScript, "lifeline", promptFile}, container.Args...)
	prompt := engine.TextFile(promptFile, 0o600, []byte(request.Prompt), container.Owner)
	container.Files = append(container.Files, prompt)
	container.Started = func() { progress.within(early) }

	err = s.runWithControl(ctx, container, nil)
	stdout.Flush()
	stderr.Flush()
	reader.Finish()
	if ctx.Err() != nil && reader.Failure() == nil || parent.Err() != nil {
		return reader.Reply(), context.Cause(ctx)
	}
	return reader.Reply(), s.explain(reader, err)
}

// explain turns what the agent reported, and how its container ended, into one error.
func (s *Session) explain(reader *agent.StreamReader, err error) error {
	if _, lost := errors.AsType[*LostError](err); lost {
		return err
	}
	name, failure := s.Agent.Name(), reader.Failure()
	if exit, ok := errors.AsType[*engine.ExitError](err); ok && (failure == nil || exit.OutOfMemory) {
		failure = &agent.Failure{Message: strings.TrimSpace(reader.Stderr())}
		if !s.Agent.IsCustom() && !exit.OutOfMemory {
			failure = agent.ClassifyStderr(failure.Message)
		}
		ending := exit.Error()
		if exit.Killed() && !exit.OutOfMemory { // the engine can lose that reason when a container ends at once
			ending += ": it was killed, perhaps by `docker kill`, or for lack of memory (see limits.memory in sandbox.yaml)"
		}
		failure.Message = strings.TrimSuffix(ending+"\n"+text.Indent(failure.Message), "\n  ")
	}
	switch {
	case failure == nil && err != nil:
		return fmt.Errorf("%s failed: %w", name, err)
	case failure == nil:
		return nil
	case failure.Kind == agent.FailureBudget:
		return agent.ErrOverBudget
	case failure.Kind == agent.FailureLogin:
		return fmt.Errorf("%s is not logged in; %s. It said: %w", name, s.Agent.LoginHint(s.credentials), failure)
	}
	return fmt.Errorf("%s failed: %w", name, failure)
}
