package inventory_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

// watch returns a function that waits until the rows are as described.
func watch(t *testing.T, w *sandboxtest.World) (await func(rows ...string)) {
	var latest atomic.Pointer[string]
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	lister := w.Operations().Lister
	go func() {
		defer close(ended)
		lister.Watch(ctx, false, func(overview inventory.Overview) {
			lines := overview.Problems
			for _, row := range overview.Rows {
				line := fmt.Sprintf("%s +%d -%d %s %s", row.Branch, row.Ahead, row.Behind, row.AgentState, row.LastMessage)
				for _, overlap := range row.Overlaps {
					line += " with " + overlap.Branch
				}
				lines = append(lines, strings.Join(strings.Fields(line), " "))
			}
			latest.Store(new(strings.Join(lines, "; ")))
		})
	}()
	return func(rows ...string) {
		t.Helper()
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			if seen := latest.Load(); seen == nil {
				return poll.Continue("nothing is shown")
			} else if *seen != strings.Join(rows, "; ") {
				return poll.Continue("the rows are %q", *seen)
			}
			return poll.Success()
		}, poll.WithTimeout(time.Minute))
	}
}

func TestAWatchFollowsOtherProcesses(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{"shared.txt": "base\n"})
	await := watch(t, w)
	await()
	one, two := w.Start("fix/one", config.Mount), w.Start("two", config.Copy)
	await("fix/one +0 -0", "two +0 -0")

	w.Worktree(one).Commit("shared.txt", "one\n")
	w.Worktree(two).Commit("shared.txt", "two\n")
	w.Repo.Git("pack-refs", "--all")
	w.Repo.Commit("other.txt", "")
	await("fix/one +1 -1 with two", "two +1 -1 with fix/one")

	_, agent := activity.NewRecorder(t.Context())
	assert.NilError(t, agent.Begin(activity.In(w.Repo.Join(".git")), activity.Record{Sandbox: two.ID, Agent: "claude"}))
	event.Reporter{Sink: agent}.Emit(event.AgentText{Text: "Reading"})
	w.Repo.Git("branch", "--move", "fix/one", "first")
	await("first +1 -1 with two", "two +1 -1 working Reading with first")

	_, err := agent.End(activity.Ending{Reason: "blocked"}, "Which?", "")
	assert.NilError(t, err)
	assert.NilError(t, w.Clean("first", teardown.Options{}))
	await("two +1 -1 blocked Which?")
}

func TestAHelperDoesNotMakeAStoppedSandboxRun(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", config.Copy)
	w.Stop("topic")
	_, err := w.Engine.StartHelper(t.Context(), sandbox.Project, engine.Helper{})
	assert.NilError(t, err)
	infos, err := w.Operations().Lister.List(t.Context(), false)
	assert.NilError(t, err)
	assert.Equal(t, infos[0].State, "stopped")
}
