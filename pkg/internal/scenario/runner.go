package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Runner runs the scenarios of one checkout.
type Runner struct {
	Manager  *sandbox.Manager
	Checkout *git.Repo
	Config   config.Check
	Agent    agent.Options
	Timeout  time.Duration // for the set-up, and for one arm
}

// NewRunner returns the runner of the checkout that holds the working folder.
func NewRunner(ctx context.Context, m *sandbox.Manager, options agent.Options, timeout time.Duration) (*Runner, error) {
	cfg, err := m.Config()
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	checkout, err := m.Repo.Containing(ctx, dir)
	return &Runner{Manager: m, Checkout: checkout, Config: cfg.Check, Agent: options, Timeout: timeout}, err
}

func (r *Runner) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it took longer than --timeout %s", r.Timeout))
}

// Run runs one arm in a throwaway sandbox. budget is in USD, and 0 is no limit.
func (r *Runner) Run(ctx context.Context, scenario Scenario, arm Arm, budget float64) (verdict Verdict, err error) {
	if arm.BadExpect != nil {
		return judged(scenario, arm, Evidence{}), nil
	}
	if arm.Prompt == "" && arm.Command == "" {
		return skipped(scenario.Target, arm.Name, NoMechanism), nil
	}
	var chosen agent.Agent
	if arm.Prompt != "" {
		if chosen, err = r.Agent.Choose(r.Manager, agent.Task{MaxCost: budget}); err != nil {
			return Verdict{}, err
		}
	}
	unlock, err := r.Manager.LockTemporary(ctx, scenario.Branch())
	if err != nil {
		return Verdict{}, err
	}
	defer unlock()
	s, err := r.setUp(ctx, scenario)
	if s != nil {
		defer func() { err = errors.Join(err, s.Discard(context.WithoutCancel(ctx))) }()
	}
	if err != nil {
		return Verdict{}, err
	}
	run, cost, err := r.exercise(ctx, s, arm, chosen, budget)
	switch {
	case agent.IsNotLoggedIn(err):
		s.Events.Say("%v", err)
		verdict, err = skipped(scenario.Target, arm.Name, Credentials), nil
	case agent.IsOverBudget(err):
		verdict, err = skipped(scenario.Target, arm.Name, Cost), nil
		cost = max(cost, budget)
	case err == nil:
		verdict, err = score(ctx, s, scenario, arm, &run)
	}
	verdict.Cost = cost
	return verdict, err
}

// exercise runs an arm. Its error is one that says nothing about the arm itself.
func (r *Runner) exercise(parent context.Context, s *sandbox.Sandbox, arm Arm, chosen agent.Agent, budget float64) (run Run, cost float64, err error) {
	var session *agent.Session
	if arm.Prompt != "" {
		if session, err = chosen.Open(parent, s, false); err != nil {
			return run, 0, err
		}
	}
	ctx, cancel := r.limit(parent)
	defer cancel()
	if session != nil {
		var outcome agent.Outcome
		outcome, err = session.Ask(ctx, agent.Ask{Prompt: arm.Prompt, Budget: budget})
		run.Reply, run.Turns, cost = outcome.Reply, outcome.Turns, outcome.Usage.Cost
	} else {
		output := bounded.Head{Limit: maxEvidence}
		both := io.MultiWriter(&output, s.Events)
		err = s.Exec(ctx, names.Workspace, engine.Process{Args: []string{"sh", "-ec", arm.Command}, Stdout: both, Stderr: both})
		if run.Reply = output.String(); ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	switch exit, exited := errors.AsType[*engine.ExitError](err); {
	case err == nil, parent.Err() != nil, agent.IsNotLoggedIn(err), agent.IsOverBudget(err):
		return run, cost, err
	case exited:
		run.ExitCode = exit.Code
	default:
		run.ExitCode, run.Error = 1, err.Error()
	}
	return run, cost, nil
}

func score(ctx context.Context, s *sandbox.Sandbox, scenario Scenario, arm Arm, run *Run) (Verdict, error) {
	baseline, found, err := store.Read[gitsync.Snapshot](baselineFile(s))
	if err != nil || !found {
		return Verdict{}, cmp.Or(err, notProvisioned(scenario))
	}
	evidence, err := gather(ctx, s, arm.Expect, baseline)
	evidence.Run = run
	return judged(scenario, arm, evidence), err
}

func judged(scenario Scenario, arm Arm, evidence Evidence) Verdict {
	verdict := Judge(arm, evidence)
	verdict.Target = scenario.Target
	return verdict
}
