package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

type call = workflowtest.Call

// topic is the branch of that name, in copy mode, with a supervisor for it.
type topic struct {
	*sandboxtest.World
	t      *testing.T
	agents *workflowtest.Agents
}

const settings = "agent: {command: [my-agent]}\nworkspace: {mode: copy}\n"

func newTopic(t *testing.T) topic {
	t.Parallel()
	return topic{World: sandboxtest.New(t, map[string]string{"sandbox.yaml": settings}), t: t, agents: &workflowtest.Agents{}}
}

func (b topic) supervisor() *Supervisor {
	ops := b.Operations()
	return &Supervisor{States: ops.States, Activities: ops.Guard.Store, Tools: func(observer event.Sink) Tools {
		return Tools{Events: event.Reporter{Sink: observer}, Launcher: b.agents.Launcher(b.World)}
	}}
}

func (b topic) run(job Job) Result {
	job.Start = start.Request{Branch: "topic", Yes: true, Engine: sandboxtest.Endpoint}
	result, _ := b.supervisor().Run(b.t.Context(), job)
	return result
}

func (b topic) resume(words string) (Job, error) {
	return b.supervisor().Resume(b.Open("topic").Record(), words)
}

func (b topic) info() inventory.Info {
	infos, err := b.Operations().Lister.List(b.t.Context(), false)
	assert.NilError(b.t, err)
	return infos[0]
}

var paint = Job{Task: run.Task{Prompt: "Paint the shed", Iterations: 2}}

// work starts a run whose agent commits, and then works until it is stopped.
func (b topic) work() <-chan Result {
	working, ended := make(chan struct{}), make(chan Result, 1)
	b.agents.Act = func(c call) error {
		c.Code.Commit("half.txt", time.Now().String())
		close(working)
		return c.Hang()
	}
	go func() { ended <- b.run(paint) }()
	select {
	case <-working:
	case result := <-ended:
		b.t.Fatal(result.Error)
	}
	return ended
}

func TestABlockedRunIsResumedWithTheAnswer(t *testing.T) {
	b := newTopic(t)
	b.Start("topic", "")
	_, err := b.resume("")
	assert.ErrorContains(t, err, "no task to resume")

	b.agents.Act = func(c call) error { return c.Say("Red or blue?\n<promise>BLOCKED</promise>") }
	result := b.run(paint)
	assert.Equal(t, fmt.Sprint(result.Reason, result.Rounds), "blocked1")
	assert.Check(t, cmp.Contains(result.Reply, "Red or blue?"))
	assert.Equal(t, fmt.Sprint(b.info().Agent, " ", b.info().AgentState, " ", b.info().LastMessage), "command blocked Red or blue?")

	// The answer outlasts a run that fails.
	b.agents.Act = workflowtest.InTurn(func(call) error { return &engine.ExitError{Code: 1} }, call.Finish)
	for _, words := range []string{"Blue, please", ""} {
		job, err := b.resume(words)
		assert.NilError(t, err)
		b.run(job)
	}
	assert.Check(t, cmp.Regexp(`(?s)^Paint the shed.*at most 2.*Red or blue\?.*Blue, please`, b.agents.Calls()[2].Prompt()))
	assert.Equal(t, b.info().AgentState, activity.Done)
	_, err = b.resume("")
	assert.ErrorIs(t, err, ErrComplete)
}

func TestResumeGoesOnWhereTheTaskStopped(t *testing.T) {
	issue := Job{Assignment: issues.Assignment{Selection: issues.Selection{Numbers: []int{7}}, Publish: true}}
	for name, c := range map[string]struct {
		saved       savedTask
		words, want string
	}{
		"in its rounds":         {savedTask{}, "", "false [7] "},
		"while publishing":      {savedTask{Publishing: true}, "", "true [7] "},
		"publishing, and words": {savedTask{Publishing: true}, "Use tabs", "false [] The last prompt"},
		"complete, and words":   {savedTask{Complete: true}, "Use tabs", "false [] The last prompt"},
	} {
		c.saved.Job, c.saved.LastPrompt = issue, "The last prompt"
		job, err := c.saved.resume(c.words)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(fmt.Sprintf("%v %v %s", job.OnlyPublish, job.Assignment.Selection.Numbers, job.Task.Prompt), c.want), name)
		assert.Check(t, cmp.Contains(job.Task.Earlier, c.words), name)
	}
}

func TestCommandsThatWouldCutOffAnAgentNeedForce(t *testing.T) {
	b := newTopic(t)
	ctx := t.Context()
	for _, c := range []struct {
		name    string
		command func(force bool) error
	}{
		{"sync-in", func(force bool) error {
			_, err := b.Open("topic").SyncIn(ctx, workspace.SyncInOptions{Force: force})
			return err
		}},
		{"restart", func(force bool) error {
			_, err := b.TryStart(start.Request{Branch: "topic", Yes: true, Force: force, Restart: []string{"workspace"}})
			return err
		}},
		{"start", func(force bool) error {
			b.Repo.Write("sandbox.yaml", settings+"env: [NEW=1]\n")
			_, err := b.TryStart(start.Request{Branch: "topic", Yes: true, Force: force})
			return err
		}},
		{"clean", func(force bool) error { return b.Clean("topic", teardown.Options{Force: force, Yes: true}) }},
	} {
		ended := b.work()
		b.Start("topic", "") // which changes nothing
		before := b.Open("topic").Record()
		assert.Check(t, cmp.ErrorContains(c.command(false), "`docker sandbox stop topic --agent`, or pass --force"), c.name)
		assert.Check(t, cmp.Equal(b.info().AgentState, activity.Working), c.name)
		assert.Check(t, cmp.Equal(b.Open("topic").Record().ProjectDigest, before.ProjectDigest), c.name)

		assert.NilError(t, c.command(true), c.name)
		result := <-ended
		assert.Check(t, cmp.Equal(result.Reason, "interrupted"), c.name)
		assert.Assert(t, cmp.Len(result.Commits, 1), c.name)
		assert.Check(t, cmp.Equal(b.Repo.Git("rev-parse", "topic"), string(result.Commits[0].ID)), c.name)
	}
	b.Start("topic", "")
	assert.Equal(t, b.info().AgentState, activity.State(""), "a new sandbox has had no agent")
}

func TestStopAsksAndPrunePassesOver(t *testing.T) {
	b := newTopic(t)
	ended := b.work()
	assert.Check(t, cmp.Contains(b.run(paint).Error, "another run is at work"))
	b.User.Answers = map[string]int{"end-work": sandboxtest.No}
	assert.ErrorIs(t, b.Operations().Remover.Stop(t.Context(), b.Open("topic"), false), event.ErrCancelled)

	folder := b.Open("topic").Record().Worktree()
	assert.NilError(t, os.Rename(folder, folder+".away"))
	candidates, err := b.Operations().Remover.Candidates(t.Context())
	assert.NilError(t, err)
	assert.Check(t, !slices.ContainsFunc(candidates, func(c teardown.Candidate) bool { return strings.Contains(c.What, "sandbox \"") }))
	assert.Check(t, cmp.Contains(b.Said(), `Passing over sandbox "topic" (its worktree is gone), since the agent is at work`))
	assert.NilError(t, os.Rename(folder+".away", folder))

	b.User.Answers["end-work"] = sandboxtest.Yes
	b.Stop("topic")
	assert.Check(t, cmp.Len((<-ended).Commits, 1))
	assert.Equal(t, fmt.Sprintf("%s %s", b.info().State, b.info().AgentState), "stopped interrupted")
}

func TestStartAllTakesOnlyWhatNobodyStopped(t *testing.T) {
	b := newTopic(t)
	b.Start("running", "")
	b.Start("stopped", "")
	b.Stop("stopped")
	assert.NilError(t, b.Engine.KillAll(t.Context(), b.Start("cut-off", "").Project))
	down, err := b.Operations().Starter.WereRunning(t.Context())
	assert.NilError(t, err)
	assert.Assert(t, cmp.Len(down, 1))
	assert.Equal(t, down[0].Branch, "cut-off")
}
