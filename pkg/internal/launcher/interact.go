package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Interact hands the user's streams to the agent, with process.Args after its own.
// Work is synced both ways first, and out however the agent ends.
// agentErr is how the agent's container ended, and err is a failure before or after it.
// An agent that is unwatched has no terminal to show an early error, so that ends it.
func (s *Session) Interact(ctx context.Context, process engine.Process, unwatched bool) (agentErr, err error) {
	if _, err := s.Link.SyncBothWays(ctx); workspace.PausedBySandbox(err) != nil {
		s.events.Warn("%v", err)
	} else if err != nil {
		return nil, err
	}
	if err := s.Link.PostSyncInIfAlone(ctx); err != nil {
		return nil, err
	}
	if _, err := s.Checkpoint(ctx, "before the agent"); err != nil && ctx.Err() != nil {
		return nil, err
	}
	if err := s.bringSetup(ctx); err != nil {
		return nil, err
	}
	denied := s.Link.Stack().WatchDenials(ctx)
	variables, closeProxy, err := s.openKeyProxy(ctx)
	if err != nil {
		return nil, err
	}
	defer closeProxy()
	agentErr = s.runInteractive(ctx, variables, process, unwatched)
	if _, lost := errors.AsType[*LostError](agentErr); lost {
		return nil, agentErr
	}
	if advice := gateway.Advice(denied()); advice != "" {
		s.events.Say("%s", advice)
	}
	_, err = s.Link.SyncOut(context.WithoutCancel(ctx))
	if agentErr != nil && err != nil {
		s.events.Warn("%v", err)
		return agentErr, nil
	}
	return agentErr, err
}

func (s *Session) runInteractive(parent context.Context, variables agent.Variables, process engine.Process, unwatched bool) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	how := agent.Invocation{Variables: variables, Reports: process.TTY != nil && s.Agent.ReportsStatus(process.Args)}
	container, err := s.container(ctx, how, process)
	if err != nil {
		return err
	}
	progress, early := &underWay{events: s.events, over: !unwatched}, earlyWithoutPrompt
	defer progress.settle(false)
	var report func([]byte)
	if how.Reports {
		s.addReporting(&container)
		events := s.events
		if slices.ContainsFunc(process.Args, mayBePrompt) {
			events, early = events.AlsoTo(progress), earlyAfterStart
		}
		status := newStatusReader(events, s.secrets, process.Args)
		status.failed = func(message string) {
			if progress.settle(false) {
				stop(fmt.Errorf("%s got no answer to its prompt, and was ended; if its key or login is at fault, %s. It said: %s",
					s.Agent.Name(), s.Agent.LoginHint(s.credentials), text.OneLine(message, 500)))
			}
		}
		defer status.close()
		report = status.read
	}
	container.Started = func() { progress.within(early) }
	err = s.runWithControl(ctx, container, report)
	if parent.Err() == nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
