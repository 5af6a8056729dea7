package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// drive takes one pull request to green.
type drive struct {
	*Upstream
	Options
	sandbox *sandbox.Sandbox
	worker  *Worker
	// answered are the comments handled so far. An app's token writes as no
	// collaborator, so its own markers would not count.
	answered []string
	trial    trialMerge // the latest
}

// Ship publishes the worker's branch and, with Wait, hands failed checks and
// unanswered review comments to its agent until there are none. A pull request that
// conflicts with its base is an error.
func (u *Upstream) Ship(ctx context.Context, s *sandbox.Sandbox, worker *Worker, options Options) (forge.Pull, error) {
	pull, err := u.publish(ctx, s, options)
	if err != nil || !options.Wait || pull.Merged {
		return pull, err
	}
	s.Events.Say("Pull request: %s", pull.URL)
	if worker.onPull != nil {
		worker.onPull(pull)
	}
	d := &drive{Upstream: u, Options: options, sandbox: s, worker: worker}
	var checks []forge.Check
	for fixes := 0; ; fixes++ {
		worker.report("waiting for checks")
		checks, err = d.awaitChecks(ctx, pull, checks)
		if errors.Is(err, errMerged) {
			s.Events.Say("Pull request #%d has been merged.", pull.Number)
			pull.Merged = true
			return pull, nil
		} else if err != nil {
			return pull, err
		}
		failed := slices.DeleteFunc(slices.Clone(checks), func(check forge.Check) bool { return check.State != forge.Failed })
		comments, err := d.unanswered(ctx, pull.Number)
		switch {
		case err != nil:
			return pull, err
		case len(failed)+len(comments) == 0:
			return pull, d.confirmGreen(ctx, pull, checks)
		case fixes == options.Limits.Fixes:
			return pull, agent.Incomplete("fixes", fmt.Sprintf("%s after --fixes %d; see %s", problems(failed, comments), fixes, pull.URL))
		}
		if pull, err = d.fix(ctx, pull, failed, comments); err != nil {
			return pull, err
		}
	}
}

// confirmGreen is for a pull request whose checks have all passed.
func (d *drive) confirmGreen(ctx context.Context, pull forge.Pull, checks []forge.Check) error {
	if err := d.awaitMergeable(ctx, pull); err != nil {
		return err
	}
	if len(checks) == 0 {
		d.sandbox.Events.Say("No check started within %s, so the repository seems to have none.", d.Limits.Grace)
	} else {
		d.sandbox.Events.Say("Green: %s passed.", text.Count(len(checks), "check"))
	}
	return nil
}

func problems(failed []forge.Check, comments []forge.Comment) string {
	var parts []string
	for _, check := range failed {
		parts = append(parts, fmt.Sprintf("check %q fails", check.Name))
	}
	if len(comments) > 0 {
		parts = append(parts, text.Count(len(comments), "review comment")+" to answer")
	}
	return text.List(parts)
}

func (d *drive) fix(ctx context.Context, pull forge.Pull, failed []forge.Check, comments []forge.Comment) (forge.Pull, error) {
	d.sandbox.Events.Say("Handing to the agent: %s", problems(failed, comments))
	d.worker.report("fixing")
	logs := make([]string, len(failed))
	for i, check := range failed {
		var err error
		if logs[i], err = d.forge.CheckLog(ctx, check); err != nil {
			logs[i] = check.Description
			d.sandbox.Events.Warn("cannot read the log of %q: %v", check.Name, err)
		}
	}
	if err := d.worker.work(ctx, fixPrompt(failed, logs, comments)); err != nil {
		return pull, err
	}
	fixed, err := d.publish(ctx, d.sandbox, d.Options)
	if err != nil {
		return pull, err
	}
	for _, comment := range comments {
		d.answered = append(d.answered, comment.ID)
	}
	if len(comments) > 0 {
		if err := d.forge.AddComment(ctx, pull.Number, answer(comments, pull.Head, fixed.Head)); err != nil {
			return fixed, err
		}
	}
	if fixed.Head == pull.Head && len(failed) > 0 {
		return fixed, agent.Incomplete("no-change", fmt.Sprintf("%s, and the agent changed nothing; see %s", problems(failed, nil), pull.URL))
	}
	return fixed, nil
}
