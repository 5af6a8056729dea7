package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Runner runs the scenarios of one checkout.
type Runner struct {
	Checkout *git.Repo
	Repo     *git.Repo // the main checkout
	States   *state.Store
	Starter  *start.Starter
	Remover  *teardown.Remover
	Launcher *launcher.Launcher
	// Open returns the link to a branch's existing sandbox.
	Open func(ctx context.Context, branch string) (*workspace.Link, error)

	Engine  engine.Endpoint // for the sandboxes
	Agent   launcher.Choice
	Timeout time.Duration // for the set-up, and for one arm; 0 is no limit
}

func (r *Runner) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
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
		return SkippedVerdict(scenario.Target, arm.Name, NoMechanism), nil
	}
	var chosen *agent.Adapter
	if arm.Prompt != "" {
		if chosen, err = r.Launcher.Choose(r.Agent, budget); err != nil {
			return Verdict{}, err
		}
	}
	unlock, err := r.States.LockTemporary(ctx, scenario.Branch())
	if err != nil {
		return Verdict{}, err
	}
	defer unlock()
	link, err := r.setUp(ctx, scenario)
	if link != nil {
		defer func() { err = errors.Join(err, r.Remover.Discard(context.WithoutCancel(ctx), link)) }()
	}
	if err != nil {
		return Verdict{}, err
	}
	run, cost, err := r.runArm(ctx, link, arm, chosen, budget)
	switch {
	case agent.IsFailure(err, agent.FailureLogin):
		link.Events().Say("%v", err)
		verdict, err = SkippedVerdict(scenario.Target, arm.Name, Credentials), nil
	case errors.Is(err, agent.ErrOverBudget):
		verdict, err = SkippedVerdict(scenario.Target, arm.Name, Cost), nil
		cost = max(cost, budget)
	case err == nil:
		verdict, err = r.score(ctx, link, scenario, arm, &run)
	}
	verdict.Cost = cost
	return verdict, err
}

// runArm runs an arm's prompt or command. Its error is one that says nothing about the arm itself.
func (r *Runner) runArm(
	parent context.Context, link *workspace.Link, arm Arm, chosen *agent.Adapter, budget float64,
) (run Run, cost float64, err error) {
	var session *launcher.Session
	if arm.Prompt != "" {
		if session, err = r.Launcher.Open(parent, chosen, link, false); err != nil {
			return run, 0, err
		}
	}
	ctx, cancel := r.withTimeout(parent)
	defer cancel()
	if session != nil {
		var reply agent.Reply
		reply, err = session.Ask(ctx, launcher.Request{Prompt: arm.Prompt, Budget: budget})
		run.Reply, run.Turns, cost = reply.Text, reply.Turns, reply.Usage.Cost
	} else {
		output := bounded.Head{Limit: MaxEvidence}
		err = runScript(ctx, link, arm.Command, io.MultiWriter(&output, link.Events()))
		err = cmp.Or(context.Cause(ctx), err)
		run.Reply = output.String()
	}
	gated := agent.IsFailure(err, agent.FailureLogin) || errors.Is(err, agent.ErrOverBudget)
	if err == nil || gated || parent.Err() != nil {
		return run, cost, err
	}
	if exit, exited := errors.AsType[*engine.ExitError](err); exited {
		run.ExitCode = exit.Code
	} else {
		run.ExitCode, run.Error = 1, err.Error()
	}
	return run, cost, nil
}

// runScript runs a scenario's shell text in the workspace.
func runScript(ctx context.Context, link *workspace.Link, script string, output io.Writer) error {
	process := engine.Process{Args: []string{"sh", "-ec", script}, Stdout: output, Stderr: output}
	return link.Exec(ctx, process)
}

// Sweep runs every arm of every scenario, and reports each verdict as it comes.
// Once maxCost is spent, arms that need the agent are skipped; 0 is no limit.
func (r *Runner) Sweep(ctx context.Context, maxCost float64, report func(Verdict)) error {
	scenarios, err := LoadAll(r.Checkout.Root)
	if err != nil {
		return err
	}
	if len(scenarios) == 0 {
		return fmt.Errorf("there are no scenarios to run; write one as %s/<category>/<name>.yaml", Dir)
	}
	spent := 0.0
	for _, scenario := range scenarios {
		for _, arm := range scenario.Arms {
			if maxCost > 0 && spent >= maxCost && arm.Prompt != "" && arm.BadExpect == nil {
				report(SkippedVerdict(scenario.Target, arm.Name, Cost))
				continue
			}
			verdict, err := r.Run(ctx, scenario, arm, max(maxCost-spent, 0))
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				verdict = Verdict{Target: scenario.Target, Arm: arm.Name, State: Fail, Cost: verdict.Cost}
				verdict.fail("run", err.Error())
			}
			spent += verdict.Cost
			report(verdict)
		}
	}
	return nil
}

// Provision starts a scenario's sandbox from the checkout as it stands, in place of any
// earlier one, and runs its set-up. The link may come beside an error, and the caller must close it.
func (r *Runner) Provision(ctx context.Context, scenario Scenario) (*workspace.Link, error) {
	unlock, err := r.States.LockTemporary(ctx, scenario.Branch())
	if err != nil {
		return nil, err
	}
	defer unlock()
	return r.setUp(ctx, scenario)
}

// setUp is Provision for a caller that holds the scenario's lock.
func (r *Runner) setUp(ctx context.Context, scenario Scenario) (*workspace.Link, error) {
	if err := r.Remover.ClearTemporary(ctx, scenario.Branch(), r.Checkout); err != nil {
		return nil, err
	}
	commit, err := gitsync.CommitAll(ctx, r.Checkout)
	if err != nil {
		return nil, err
	}
	started, err := r.Starter.Start(ctx, start.Request{
		Branch: scenario.Branch(), Engine: r.Engine, Yes: true, Mode: config.Copy, From: string(commit), Temporary: true,
	})
	link := started.Link
	if err != nil {
		return link, err
	}
	if scenario.Setup != "" {
		link.Events().Say("Setting up %s", scenario.Target)
		ctx, cancel := r.withTimeout(ctx)
		defer cancel()
		if err := runScript(ctx, link, scenario.Setup, link.Events()); err != nil {
			// Not wrapped, since an error that holds an interrupt is not printed.
			return link, fmt.Errorf("%s: setup failed: %s", scenario.Path, cmp.Or(context.Cause(ctx), err).Error())
		}
	}
	baseline, err := link.PinSnapshot(ctx)
	if err != nil {
		return link, err
	}
	return link, store.Write(baselineFile(link), baseline)
}

// baselineFile holds the snapshot of a sandbox as its set-up left it.
func baselineFile(link *workspace.Link) string {
	return filepath.Join(link.Record().Dir(), "scenario.json")
}

// Verify scores a provisioned sandbox as it stands.
func (r *Runner) Verify(ctx context.Context, scenario Scenario, arm Arm) (Verdict, error) {
	link, err := r.Open(ctx, scenario.Branch())
	if _, missing := errors.AsType[*lookup.NotFoundError](err); missing {
		return Verdict{}, notProvisioned(scenario)
	}
	if err != nil {
		return Verdict{}, err
	}
	defer link.Close()
	return r.score(ctx, link, scenario, arm, nil)
}

func notProvisioned(scenario Scenario) error {
	return fmt.Errorf("scenario %q is not provisioned; run `docker sandbox scenario provision %s`",
		scenario.Target, text.Quote(scenario.Target))
}

func (r *Runner) score(ctx context.Context, link *workspace.Link, scenario Scenario, arm Arm, run *Run) (Verdict, error) {
	baseline, found, err := store.Read[gitsync.Snapshot](baselineFile(link))
	if err != nil || !found {
		return Verdict{}, cmp.Or(err, notProvisioned(scenario))
	}
	evidence, err := gather(ctx, r.Repo, link, arm.Expect, baseline)
	evidence.Run = run
	return judged(scenario, arm, evidence), err
}

func judged(scenario Scenario, arm Arm, evidence Evidence) Verdict {
	verdict := Judge(arm, evidence)
	verdict.Target = scenario.Target
	return verdict
}
