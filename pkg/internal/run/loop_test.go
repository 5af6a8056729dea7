package run

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

type call = workflowtest.Call

const customAgent = "agent:\n  command: [my-agent]\n"

// topic is a worker on the branch topic. That is in copy mode, where only the loop's own syncs bring work to the host.
type topic struct {
	*sandboxtest.World
	t         *testing.T
	worker    *Worker
	agents    *workflowtest.Agents
	interrupt func() // ends the run that is under way
}

func newTopic(t *testing.T, settings string) *topic {
	t.Helper()
	b := &topic{World: sandboxtest.New(t, map[string]string{"sandbox.yaml": settings}), t: t, agents: &workflowtest.Agents{}}
	l := b.agents.Launcher(b.World)
	chosen, err := l.Choose(launcher.Choice{}, 0)
	assert.NilError(t, err)
	b.worker = &Worker{
		Launcher: l, Agent: chosen, LogDir: t.TempDir(), Events: l.Starter.Events, Task: Task{Iterations: 3},
		Start: start.Request{Branch: "topic", Mode: config.Copy, Yes: true, Engine: sandboxtest.Endpoint},
	}
	t.Cleanup(b.worker.Close)
	return b
}

// run runs one task, with a clock that moves only while everything waits.
func (b *topic) run(task Task) (summary Summary) {
	b.t.Helper()
	// This starts the link's shell, which would hold that clock if it were started later.
	_, err := b.worker.Open(b.t.Context())
	assert.NilError(b.t, err)
	loop := &Loop{Session: b.worker.session, Task: task, LogDir: b.worker.LogDir, Events: b.worker.Events}
	synctest.Test(b.t, func(t *testing.T) {
		var ctx context.Context
		ctx, b.interrupt = context.WithCancel(t.Context())
		summary, _ = loop.Run(ctx)
	})
	return summary
}

func TestTheLoopKeepsWorkHoweverItEnds(t *testing.T) {
	t.Parallel()
	b := newTopic(t, customAgent)
	chatter := func(c call) error {
		for {
			select {
			case <-c.Stopped:
				return context.Canceled
			case <-time.After(time.Second):
				_ = c.Say("Busy")
			}
		}
	}
	for _, c := range []struct {
		reason, message string
		end             func(call) error
	}{
		{"complete", "", call.Finish},
		{"iterations", "--iterations 1", func(c call) error { return c.Say("Thinking") }},
		{"failed", "exit code 7", func(call) error { return &engine.ExitError{Code: 7} }},
		{"timeout", "--timeout 8s", chatter},
		{"idle-timeout", "--idle-timeout 6s", call.Hang},
		{"interrupted", "canceled", func(c call) error { b.interrupt(); return c.Hang() }},
	} {
		b.agents.Act = func(agent call) error {
			agent.Code.Commit(c.reason, "committed")
			agent.Code.Write("draft.txt", c.reason)
			return c.end(agent)
		}
		summary := b.run(Task{Iterations: 1, Timeout: 8 * time.Second, IdleTimeout: 6 * time.Second})
		assert.Check(t, cmp.Equal(summary.Reason, c.reason), summary.Error)
		assert.Check(t, cmp.Contains(summary.Error, c.message))
		assert.Check(t, cmp.Len(summary.Commits, 1), c.reason)
		assert.Check(t, cmp.Equal(b.Repo.Git("log", "-1", "--format=%s", "topic"), "Write "+c.reason))
		assert.Check(t, cmp.Equal(b.Repo.Read(".worktrees/topic/draft.txt"), c.reason))
	}
}

func TestTheLoopTakesOnlyItsOwnSignalAsTheEnd(t *testing.T) {
	t.Parallel()
	b := newTopic(t, customAgent+"  signal: SHIP IT\n")
	b.agents.Act = func(c call) error {
		fmt.Fprintln(c.Stderr, "SHIP IT")
		_ = c.Say(c.Prompt() + "I will say SHIP IT later.")
		return c.Finish()
	}
	summary := b.run(Task{Prompt: "Paint the shed", Iterations: 3})
	assert.Check(t, cmp.Equal(summary.Reason, "no-change"))
	assert.Check(t, cmp.Equal(summary.Rounds, 2))
	assert.Check(t, cmp.Contains(b.Said(), "Round 2 of 3"))
	assert.Check(t, cmp.Regexp(`(?s)^Paint the shed\n.*round 2 .*SHIP IT.*Your surroundings`, b.agents.Calls()[1].Prompt()))

	b.agents.Act = func(c call) error { return c.Say("SHIP IT\nGoodbye") }
	assert.Check(t, cmp.Equal(b.run(Task{Iterations: 1}).Reason, "complete"))
}

func TestTheLoopVerifiesAClaimAndHidesSecrets(t *testing.T) {
	t.Parallel()
	b := newTopic(t, customAgent+"env: [KEY]\n")
	const key = "dummy-secret"
	b.agents.Environment = []string{"KEY=" + key} // the host no longer has it
	b.agents.Act = workflowtest.InTurn(call.Finish, func(c call) error {
		c.Code.Commit(key, "")
		return c.Say("It is " + key + "\n" + defaultSignal)
	})
	verify := "test -f " + key + ` || { echo "$((6 * 7)) failures, for ` + key + `"; exit 1; }`
	summary := b.run(Task{Iterations: 3, Verify: verify})
	assert.Equal(t, summary.Reason, "complete", summary.Error)
	assert.Check(t, cmp.Equal(summary.Rounds, 2))
	assert.Check(t, cmp.Contains(b.agents.Calls()[1].Prompt(), "42 failures"))
	assert.Check(t, cmp.Equal(summary.Commits[0].Subject, "Write [hidden]"))

	log, err := os.ReadFile(summary.Log)
	assert.NilError(t, err)
	for _, text := range []string{b.Said(), string(log)} {
		assert.Check(t, cmp.Contains(text, "42 failures, for [hidden]"))
		assert.Check(t, !strings.Contains(text+summary.Reply, key), text)
	}
}

func TestTheLoopWaitsOutARateLimitAndCountsTheCost(t *testing.T) {
	t.Parallel()
	b := newTopic(t, "")
	var onHost string
	b.worker.Events = b.worker.Events.AlsoTo(event.SinkFunc(func(e event.Event) {
		if _, waiting := e.Body.(event.RateLimitBegan); waiting {
			onHost = b.Repo.Git("log", "-1", "--format=%s", "topic")
		}
	}))
	b.agents.Act = workflowtest.InTurn(func(c call) error {
		c.Code.Commit("before.txt", "")
		return c.Say(`{"type": "result", "is_error": true, "result": "API Error: 429", "total_cost_usd": 0.25}`)
	}, workflowtest.Replaying("claude"))
	summary := b.run(Task{Iterations: 1, MaxCost: 1})
	assert.Equal(t, summary.Reason, "complete", summary.Error)
	assert.Check(t, cmp.Equal(onHost, "Write before.txt"))
	assert.Check(t, cmp.Contains(b.Said(), "claude hit a rate limit; trying again in 5s"))
	assert.Check(t, cmp.Equal(fmt.Sprintf("%d %d %.4f", summary.Rounds, summary.InputTokens, summary.Cost), "1 3000 0.2635"))
	assert.Check(t, cmp.Contains(b.agents.Calls()[1].Args, "--max-budget-usd=0.750000"))

	b.agents.Act = workflowtest.Replaying("claude-budget")
	assert.Check(t, cmp.Equal(b.run(Task{Iterations: 3, MaxCost: 0.01}).Reason, "max-cost"))
}

func TestAFailedHookIsRepeatedAndASecondRunIsRefused(t *testing.T) {
	t.Parallel()
	const hook = `hooks: {postSyncIn: 'test -f tried || { touch tried; echo "error $((6 * 7))"; exit 1; }; touch ready'}`
	b := newTopic(t, customAgent+hook)
	assert.ErrorContains(t, b.worker.Work(t.Context(), "Work"), "postSyncIn")
	assert.Check(t, cmp.Contains(b.Said(), "error 42"))

	b.agents.Act = func(c call) error {
		c.Code.Read("ready")
		_, err := (&Loop{Session: b.worker.session}).Run(t.Context())
		assert.Check(t, cmp.ErrorContains(err, `another run is at work on branch "topic"`))
		return c.Finish()
	}
	assert.NilError(t, b.worker.Work(t.Context(), "Work"))
	assert.Check(t, cmp.Len(b.agents.Calls(), 1))
}

func TestAnAgentGetsToFinishAConflictedRebase(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Copy, config.Mount} {
		b := newTopic(t, customAgent)
		b.worker.Start.Mode, b.worker.Task.Iterations = mode, 1
		_, err := b.worker.Open(t.Context())
		assert.NilError(t, err)
		b.Repo.Commit("both.txt", "main's")
		b.agents.Act = workflowtest.InTurn(func(c call) error {
			c.Code.Commit("both.txt", "topic's")
			_, _ = c.Code.Try("rebase", "main")
			return c.Finish()
		}, func(c call) error {
			assert.Check(t, cmp.Contains(c.Prompt(), "Finish or abort"))
			c.Code.Write("both.txt", "of both")
			c.Code.Git("add", "both.txt")
			c.Code.Git("-c", "core.editor=true", "rebase", "--continue")
			return c.Finish()
		})
		assert.ErrorContains(t, b.worker.Work(t.Context(), "Rebase"), "sync is paused")
		assert.NilError(t, b.worker.Work(t.Context(), "Finish the rebase"))
		assert.Check(t, cmp.Equal(b.Repo.Git("show", "topic:both.txt"), "of both"))
		assert.Check(t, cmp.Equal(b.Repo.Git("rev-parse", "topic^"), b.Repo.Head()))
	}
}

func TestARunFetchesFirst(t *testing.T) {
	t.Parallel()
	for _, noFetch := range []bool{false, true} {
		b := newTopic(t, customAgent)
		remote := gittest.Dir{T: t, Path: t.TempDir()}
		remote.Git("clone", "--quiet", b.Repo.Path, ".")
		b.Repo.Git("remote", "add", "origin", remote.Path)
		b.Start("topic", config.Copy)
		newest := remote.Commit("today.txt", "")

		b.worker.Launcher, b.worker.Start.NoFetch = b.agents.Launcher(b.World), noFetch
		b.agents.Act = func(c call) error {
			assert.Check(t, cmp.Equal(c.Code.Git("rev-parse", "origin/main") == newest, !noFetch))
			return c.Finish()
		}
		assert.NilError(t, b.worker.Work(t.Context(), "Rebase on origin/main"))
	}
}
