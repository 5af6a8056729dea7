package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

// checkout is a repository with the scenario cli:greet, which is not committed.
type checkout struct {
	*sandboxtest.World
	t        *testing.T
	agents   *workflowtest.Agents
	runner   *Runner
	scenario Scenario
}

func newCheckout(t *testing.T, text string) checkout {
	t.Helper()
	c := checkout{World: sandboxtest.New(t, nil), t: t, agents: &workflowtest.Agents{}}
	c.Repo.Write("scenarios/cli/greet.yaml", text)
	var err error
	c.scenario, err = Find(c.Repo.Path, "cli:greet")
	assert.NilError(t, err)
	ops := c.Operations()
	c.runner = &Runner{
		Checkout: ops.Host.Repo, Repo: ops.Host.Repo, States: ops.States, Starter: ops.Starter, Remover: ops.Remover,
		Launcher: c.agents.Launcher(c.World), Engine: sandboxtest.Endpoint,
		Open: func(ctx context.Context, branch string) (*workspace.Link, error) {
			record, err := ops.Finder.Open(ctx, branch)
			return ops.Links.Open(record), err
		},
	}
	return c
}

func (c checkout) run(ctx context.Context) (Verdict, error) {
	return c.runner.Run(ctx, c.scenario, c.scenario.Arms[0], 0)
}

func (c checkout) assertNothingIsLeft() {
	c.t.Helper()
	assert.Check(c.t, cmp.Equal(c.Repo.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main"))
	assert.Check(c.t, cmp.Equal(c.Repo.Git("status", "--porcelain", "--ignored"), "?? scenarios/"))
	containers, err := c.Engine.AllContainers(c.t.Context())
	assert.NilError(c.t, err)
	assert.Check(c.t, cmp.Len(containers, 0))
}

// onOutput calls react when a script prints something.
func (c checkout) onOutput(react func()) {
	links := c.runner.Starter.Links
	links.Events = links.Events.AlsoTo(event.SinkFunc(func(e event.Event) {
		if _, isOutput := e.Body.(event.Output); isOutput {
			react()
		}
	}))
}

func outline(v Verdict) string {
	return fmt.Sprintf("%s %s %d/%d/%d $%.4f", v.Arm, strings.TrimSpace(string(v.State)+" "+string(v.Gate)), v.Asserted, v.Failed, v.Unchecked, v.Cost)
}

func TestASetUpThatFailsEndsTheRun(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "setup: echo the last words; exit 3\ncommand: echo ran\n")
	_, err := c.run(t.Context())
	assert.Check(t, cmp.Error(err, "scenarios/cli/greet.yaml: setup failed: exit code 3"))
	assert.Check(t, cmp.Regexp(`Setting up cli:greet\nthe last words\n$`, c.Said()))
	c.assertNothingIsLeft()
}

// The command line prints nothing for an error that wraps the interrupt.
func TestAnInterruptedSetUpIsNamed(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "setup: echo under way; exit 130\ncommand: echo ran\n")
	ctx, interrupt := context.WithCancelCause(t.Context())
	signal := errors.New("interrupt signal received")
	c.onOutput(func() { interrupt(signal) })
	_, err := c.run(ctx)
	assert.Check(t, cmp.Error(err, "scenarios/cli/greet.yaml: setup failed: interrupt signal received"))
	assert.Check(t, !errors.Is(err, signal) && !errors.Is(err, context.Canceled), "the line would not be printed")
	c.assertNothingIsLeft()
}

func TestAnArmThatTakesTooLongFails(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "prompt: Work\nexpect: {paths: README.md}\n")
	c.runner.Timeout, c.agents.Act = time.Millisecond, workflowtest.Call.Hang
	verdict, err := c.run(t.Context())
	assert.NilError(t, err)
	assert.Check(t, cmp.Equal(outline(verdict), " fail 1/1/0 $0.0000"))
	assert.Check(t, cmp.Equal(verdict.Results[0].Detail, "it took longer than --timeout 1ms"))
}

func TestASweepGoesPastFailuresAndGates(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, `arms:
  a-works:
    prompt: Paint the shed
    expect: {content: [{path: work.txt, pattern: ^Paint it$}], writeScope: work.txt, commits: 1, reply: All done, maxTurns: 3}
  b-only-claims: {prompt: Paint the shed, expect: {paths: work.txt}}
  c-has-no-login: {prompt: Paint the shed}
  d-is-cut-short: {prompt: Paint the shed}
  e-never-starts: {prompt: Paint the shed}
  f-costs-nothing: {command: echo all tests pass}
  g-has-no-mechanism: {expect: {paths: README.md}}
  h-is-unusable: {prompt: Paint the shed, expect: {path: out}}
`)
	replay := workflowtest.Replaying
	c.agents.Act = workflowtest.InTurn(func(c workflowtest.Call) error {
		c.Code.Commit("work.txt", "Paint it\n")
		return c.Replay("claude")
	}, replay("claude"), replay("claude-no-login"), replay("claude-budget"))

	var verdicts []Verdict
	var outlines []string
	assert.NilError(t, c.runner.Sweep(t.Context(), 0.05, func(v Verdict) {
		verdicts, outlines = append(verdicts, v), append(outlines, outline(v))
	}))
	assert.DeepEqual(t, outlines, []string{
		"a-works pass 5/0/0 $0.0135",
		"b-only-claims fail 1/1/0 $0.0135",
		"c-has-no-login skipped credentials 0/0/0 $0.0000",
		"d-is-cut-short skipped cost 0/0/0 $0.0230",
		"e-never-starts skipped cost 0/0/0 $0.0000",
		"f-costs-nothing unchecked 0/0/0 $0.0000",
		"g-has-no-mechanism skipped no-mechanism 0/0/0 $0.0000",
		"h-is-unusable fail 0/1/0 $0.0000",
	})
	assert.Check(t, cmp.Equal(verdicts[1].Results[0].Detail, "no such file"))
	assert.Check(t, cmp.Contains(verdicts[7].Results[0].Detail, `did you mean "paths"`))
	assert.Check(t, cmp.Contains(c.agents.Calls()[3].Args, "--max-budget-usd=0.023000"))
	c.assertNothingIsLeft()
}

func TestAScenarioLeavesAUsersBranchAlone(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "command: echo ran\n")
	_, err := c.runner.Verify(t.Context(), c.scenario, c.scenario.Arms[0])
	assert.Check(t, cmp.ErrorContains(err, "not provisioned; run `docker sandbox scenario provision cli:greet`"))

	c.Repo.Git("branch", "scenario/cli/greet")
	_, err = c.run(t.Context())
	assert.Check(t, cmp.ErrorContains(err, `"scenario/cli/greet" is needed for a temporary sandbox, but is yours; rename it`))
	assert.Check(t, cmp.Equal(c.Repo.Git("rev-parse", "scenario/cli/greet"), c.Repo.Head()))
}

func TestProvisionWaitsForARun(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "command: echo under way\nexpect: {paths: README.md}\n")
	var waited error
	c.onOutput(func() {
		// It gives up when it is told that it must wait.
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		_, waited = c.runner.Provision(store.WithCaller(ctx, store.Caller{Waiting: func(string) { giveUp() }}), c.scenario)
	})
	verdict, err := c.run(t.Context())
	assert.NilError(t, err)
	assert.Check(t, cmp.Equal(verdict.State, Pass))
	assert.Check(t, cmp.ErrorIs(waited, context.Canceled))
}
