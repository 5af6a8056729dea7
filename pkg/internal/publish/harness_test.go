package publish

import (
	"context"
	"os"
	"testing"
	"testing/synctest"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

// topic is a sandbox on the branch topic, in a repository with a remote and a forge.
type topic struct {
	*sandboxtest.World
	t      *testing.T
	forge  *workflowtest.Forge // nil for none that is known
	agents workflowtest.Agents
	link   *workspace.Link
	work   gittest.Dir // its worktree

	// fix is what the agent does with each of the prompts.
	fix     func()
	prompts []string
}

func newTopic(t *testing.T) *topic {
	t.Helper()
	return newTopicIn(t, config.Mount)
}

func newTopicIn(t *testing.T, mode config.Mode) *topic {
	t.Helper()
	w := sandboxtest.New(t, map[string]string{"sandbox.yaml": "env: [KEY]\nforge: {bots: [review-bot]}\n"})
	b := &topic{World: w, t: t, forge: workflowtest.NewForge(t, w)}
	b.work = w.Worktree(w.Start("topic", mode))
	b.link = w.Open("topic")
	return b
}

// Work makes the topic its own Fixer.
func (b *topic) Work(_ context.Context, prompt string) error {
	b.prompts = append(b.prompts, prompt)
	b.fix()
	return nil
}

func (b *topic) Open(context.Context) (*workspace.Link, error) { return b.link, nil }

func (*topic) RenameCommits(map[git.ID]git.ID) {}

func findUpstream(t *testing.T, w *sandboxtest.World, options Options) (*Upstream, error) {
	ops := w.Operations()
	return UpstreamFinder{Trust: ops.Trust, Host: ops.Host}.Find(t.Context(), "topic", options)
}

func (b *topic) publisher() *Publisher {
	b.t.Helper()
	upstream, err := findUpstream(b.t, b.World, Options{})
	assert.NilError(b.t, err)
	if b.forge != nil {
		upstream.Forge = b.forge
	}
	l := b.agents.Launcher(b.World)
	return &Publisher{Upstream: upstream, Repo: l.Trust.Repo, Secrets: l.Secrets, Events: l.Starter.Events}
}

func (b *topic) try(options Options) (Result, error) {
	b.t.Helper()
	return b.publisher().Publish(b.t.Context(), b.link, b, options)
}

// publish must succeed, and leave one pull request, which it returns.
func (b *topic) publish(options Options) forge.Pull {
	b.t.Helper()
	pull, err := b.try(options)
	assert.NilError(b.t, err)
	assert.Assert(b.t, cmp.Len(b.forge.PullRequests, 1))
	assert.Equal(b.t, pull.URL, b.forge.PullRequests[0].URL)
	assert.Equal(b.t, b.forge.Tip("topic"), b.work.Head())
	return b.forge.PullRequests[0]
}

func (b *topic) assertRefused(options Options, words ...string) {
	b.t.Helper()
	_, err := b.try(options)
	for _, word := range words {
		assert.Check(b.t, cmp.ErrorContains(err, word))
	}
}

// wait runs the wait for the one pull request, with a clock that moves only while everything waits.
// A publish must have started the link's shell, which would hold that clock if it were started later.
func (b *topic) wait(limits WaitLimits) (err error) {
	b.t.Helper()
	p, pull := b.publisher(), b.forge.PullRequests[0]
	pull.Head = b.work.Head()
	loop := p.newLoop(b, Options{Wait: true, Limits: limits}, p.Events)
	loop.useSandbox(b.link)
	synctest.Test(b.t, func(t *testing.T) { _, err = loop.run(t.Context(), pull) })
	return err
}
