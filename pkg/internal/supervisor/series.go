package supervisor

import (
	"context"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

// Series returns a function that carries out a run in a sandbox which exists.
// The task's --timeout and --max-cost hold for all its calls together.
func (s *Supervisor) Series(
	choice launcher.Choice, task run.Task,
) (work func(ctx context.Context, branch, prompt string) error, _ error) {
	if _, err := s.Tools(nil).Launcher.Choose(choice, task.MaxCost); err != nil {
		return nil, err
	}
	var usage agent.Usage
	var spent time.Duration
	return func(ctx context.Context, branch, prompt string) error {
		rest, err := run.Remainder(task, usage, spent)
		if err != nil {
			return err
		}
		rest.Prompt = prompt
		began := time.Now()
		result, err := s.Run(ctx, Job{Agent: choice, Start: start.Request{Branch: branch, NoFetch: true}, Task: rest})
		usage, spent = agent.AddUsage(usage, result.Usage), spent+time.Since(began)
		return err
	}, nil
}
