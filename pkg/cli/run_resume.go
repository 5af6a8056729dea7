package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// resumed returns the job that goes on with the last task of given's branch. Of given, the flags that are set count.
func resumed(ctx context.Context, ops *operations, flags *pflag.FlagSet, given supervisor.Job) (supervisor.Job, error) {
	sandbox, err := ops.finder.Open(ctx, given.Start.Branch)
	if err != nil {
		return given, err
	}
	s, err := ops.supervisor()
	if err != nil {
		return given, err
	}
	job, err := s.Resume(sandbox, given.Task.Prompt)
	if errors.Is(err, supervisor.ErrComplete) && given.Assignment.Publish {
		job.OnlyPublish, err = true, nil
	}
	if err == nil && job.Assignment.Publish && flags.Changed("publish") && !given.Assignment.Publish {
		return job, fmt.Errorf("the last task publishes its branch, so it cannot go on with --publish=false; "+
			"go on with `docker sandbox run %s --resume`, or begin a new task", text.Quote(sandbox.Branch))
	}
	return withFlags(job, given, flags.Changed), err
}

func withFlags(job, given supervisor.Job, isSet func(flag string) bool) supervisor.Job {
	task, options, givenOptions := &job.Task, &job.Assignment.Options, given.Assignment.Options
	replaceIf(isSet("agent"), &job.Agent, given.Agent) // one agent's model means nothing to another
	replaceIf(isSet("model"), &job.Agent.Model, given.Agent.Model)
	replaceIf(isSet("iterations"), &task.Iterations, given.Task.Iterations)
	replaceIf(isSet("timeout"), &task.Timeout, given.Task.Timeout)
	replaceIf(isSet("idle-timeout"), &task.IdleTimeout, given.Task.IdleTimeout)
	replaceIf(isSet("idle-timeout"), &task.IdleBoundsRetries, true)
	replaceIf(isSet("max-cost"), &task.MaxCost, given.Task.MaxCost)
	replaceIf(isSet("verify"), &task.Verify, given.Task.Verify)
	replaceIf(isSet("draft"), &options.Draft, givenOptions.Draft)
	replaceIf(isSet("wait"), &options.Wait, givenOptions.Wait)
	replaceIf(isSet("check"), &options.Check, givenOptions.Check)
	replaceIf(isSet("fixes"), &options.Limits.Fixes, givenOptions.Limits.Fixes)
	replaceIf(isSet("wait-timeout"), &options.Limits.Timeout, givenOptions.Limits.Timeout)
	replaceIf(isSet("check-grace"), &options.Limits.Grace, givenOptions.Limits.Grace)
	job.Assignment.Publish = job.Assignment.Publish || given.Assignment.Publish
	task.MustCommit = task.MustCommit || job.Assignment.Publish
	job.Start = given.Start
	return job
}

func replaceIf[T any](condition bool, target *T, value T) {
	if condition {
		*target = value
	}
}
