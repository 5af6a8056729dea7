package issues

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

// hosted is a repository on a forge, with an agent that commits its prompt.
type hosted struct {
	*sandboxtest.World
	t      *testing.T
	forge  *workflowtest.Forge
	agents *workflowtest.Agents
}

func commitPrompt(c workflowtest.Call) error {
	c.Code.Commit("prompt.txt", c.Prompt())
	return c.Finish()
}

// newHosted numbers the issues from 1, and has them open.
func newHosted(t *testing.T, issues ...forge.Issue) hosted {
	t.Helper()
	w := sandboxtest.New(t, map[string]string{"sandbox.yaml": "agent: {command: [my-agent]}\nforge: {bots: [review-bot]}\n"})
	h := hosted{World: w, t: t, forge: workflowtest.NewForge(t, w), agents: &workflowtest.Agents{Act: commitPrompt}}
	for i, issue := range issues {
		issue.Number, issue.Open = i+1, true
		h.forge.Issues = append(h.forge.Issues, issue)
	}
	return h
}

func (h hosted) operations() Operations {
	h.t.Helper()
	ops, l := h.Operations(), h.agents.Launcher(h.World)
	upstream, err := publish.UpstreamFinder{Trust: ops.Trust, Host: ops.Host}.Find(h.t.Context(), "", publish.Options{})
	assert.NilError(h.t, err)
	upstream.Forge = h.forge
	chosen, err := l.Choose(launcher.Choice{}, 0)
	assert.NilError(h.t, err)
	return Operations{
		Worker: &run.Worker{
			Launcher: l, Agent: chosen, Start: start.Request{Yes: true, Engine: sandboxtest.Endpoint},
			Task: run.Task{Iterations: 1, MustCommit: true}, LogDir: ops.States.LogDir(), Events: ops.Starter.Events,
		},
		Publisher: &publish.Publisher{Upstream: upstream, Repo: ops.Host.Repo, Secrets: l.Secrets, Events: ops.Starter.Events},
		Remover:   ops.Remover,
	}
}

func (h hosted) newBatch(options publish.Options) *Batch {
	ops := h.operations()
	return &Batch{
		Upstream: ops.Publisher.Upstream, States: ops.Remover.States, Options: options, Parallel: 1,
		OperationsFor: func(log io.Writer, observer event.Sink) Operations {
			ops := h.operations()
			ops.Worker.Events = event.Reporter{}.ToLog(log).AlsoTo(observer)
			ops.Publisher.Events = ops.Worker.Events
			return ops
		},
	}
}

// batch runs all the issues, and checks the states in which they end.
func (h hosted) batch(ctx context.Context, options publish.Options, states string) []Outcome {
	h.t.Helper()
	outcomes, err := h.newBatch(options).Run(ctx, h.forge.Issues)
	assert.NilError(h.t, err)
	var got []string
	for _, outcome := range outcomes {
		got = append(got, outcome.State)
	}
	assert.Equal(h.t, strings.Join(got, " "), states, "%+v", outcomes)
	return outcomes
}

// worktrees returns the names of the sandboxes' worktrees.
func (h hosted) worktrees() string {
	entries, _ := os.ReadDir(h.Repo.Join(".worktrees"))
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return strings.Join(names, " ")
}

// assign works on the branch backlog. openErr, if set, is why the forge cannot be found.
func (h hosted) assign(assignment Assignment, openErr error) (url string, _ error) {
	ops := h.operations()
	defer ops.Worker.Close()
	ops.Worker.Start.Branch = "backlog"
	open := func(context.Context, string, publish.Options) (*publish.Publisher, error) {
		return ops.Publisher, openErr
	}
	assigner := Assigner{Worker: ops.Worker, States: ops.Remover.States, OpenPublisher: open, Events: ops.Worker.Events}
	result, err := assigner.Run(h.t.Context(), assignment)
	return result.URL, err
}
