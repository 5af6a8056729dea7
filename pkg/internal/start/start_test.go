package start_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

const shop = `
services:
  db:
    image: postgres
    ports: ["5432:5432"]
    volumes: [data:/var/lib/data]
  api:
    image: node
    volumes: [".:/app"]
    depends_on: [db]
volumes:
  data: {}
`

// The hooks count their runs in files that git ignores.
const countingHooks = "hooks:\n  postSyncIn: echo sync >>hooks.log\n  postCreate: echo create >>hooks.log\n"

func newShop(t *testing.T) *sandboxtest.World {
	t.Helper()
	return sandboxtest.New(t, map[string]string{"compose.yaml": shop, "sandbox.yaml": countingHooks, ".gitignore": "hooks.log\n"})
}

func TestAStartNeedsNoTerminalAndNoEngine(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := newShop(t)
			w.User.Answers = map[string]int{"create-branch": sandboxtest.Yes}
			record, err := w.TryStart(start.Request{Branch: "topic", Mode: mode})
			assert.NilError(t, err)

			assert.DeepEqual(t, w.User.Asked, []string{"create-branch"})
			assert.Equal(t, w.Worktree(record).Git("branch", "--show-current"), "topic")
			assert.Equal(t, w.Inside(record).Head(), w.Repo.Head())
			assert.Equal(t, w.Inside(record).Read("hooks.log"), "sync\ncreate\n")
			assert.DeepEqual(t, w.Running(record), slices.Sorted(slices.Values(record.Services)))
			assert.Assert(t, slices.Contains(record.Services, "db") && record.Ports[0].Published != 5432)

			stored := w.Open("topic").Record()
			assert.DeepEqual(t, stored.Pending, state.Pending{})
			assert.Assert(t, stored.ProjectDigest != "" && stored.Mode == mode && stored.Base == "main")

			steps := map[uint64]bool{}
			for _, e := range w.Events() {
				switch body := e.Body.(type) {
				case event.StepBegan:
					assert.Equal(t, e.Sandbox, record.ID, body.Text)
					steps[body.ID] = true
				case event.StepEnded:
					steps[body.ID] = false
				}
			}
			assert.Assert(t, len(steps) > 0 && !slices.Contains(slices.Collect(maps.Values(steps)), true), "each step ends")
		})
	}
}

func TestARefusedStartMakesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answers map[string]int
		request start.Request
		refusal string
	}{
		"nobody to ask":       {refusal: "no terminal to ask"},
		"declined":            {answers: map[string]int{"create-branch": sandboxtest.No}, refusal: "cancelled"},
		"an unknown --from":   {request: start.Request{Yes: true, From: "nowhere"}, refusal: "names no commit"},
		"an unknown --share":  {request: start.Request{Yes: true, Share: []string{"nope"}}, refusal: `there is no service "nope"`},
		"--port and no nREPL": {request: start.Request{Yes: true, Port: 9000}, refusal: "no service publishes"},
		"no source of data":   {request: start.Request{Yes: true, DataFrom: "other"}, refusal: `--data-from: branch "other" has no sandbox`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newShop(t)
			w.User.Answers, c.request.Branch = c.answers, "topic"
			_, err := w.TryStart(c.request)
			assert.ErrorContains(t, err, c.refusal)
			assert.Equal(t, w.Repo.Git("branch", "--list", "topic"), "")
			assert.Assert(t, !w.Operations().States.Exists(t.Context(), "topic"))
		})
	}
}

func TestASecondStartOnlyRefreshesTheCode(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	first := w.Start("topic", config.Mount)
	assert.Assert(t, strings.Contains(w.Said(), "Running a private copy"))
	commit := w.Worktree(first).Commit("new.txt", "new\n")

	second := w.Start("topic", "")
	assert.Equal(t, w.Said(), "")
	assert.Equal(t, w.Inside(second).Head(), commit)
	assert.DeepEqual(t, second.Ports, first.Ports)
}

func TestAFailedStartIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	w.Engine.Crashing = []string{"api"}
	record, err := w.TryStart(start.Request{Branch: "topic", Yes: true})
	assert.ErrorContains(t, err, "Correct the cause and start again, or remove the sandbox with `docker sandbox clean topic`")
	assert.Assert(t, record.ProjectDigest == "" && record.PostCreateDue)

	w.Engine.Crashing = nil
	record = w.Start("topic", "")
	assert.Equal(t, w.Inside(record).Read("hooks.log"), "sync\ncreate\n")
}

func TestAPortThatTheEngineRefusesMoves(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	before := w.Start("topic", "").Ports[0].Published
	w.Stop("topic")
	w.Engine.HiddenPorts = []int{before}

	after := w.Start("topic", "").Ports[0].Published
	assert.Assert(t, after != before)
	assert.Assert(t, strings.Contains(w.Said(), fmt.Sprintf("port %d is taken now, so db has moved to %d", before, after)))
	assert.Equal(t, w.Open("topic").Record().Ports[0].Published, after)
}

func TestDataFromAnotherSandboxSkipsPostCreate(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	source := w.Start("source", "")
	gittest.Dir{T: t, Path: w.Engine.VolumeDir(source.Project + "_data")}.Write("rows", "seeded")

	record, err := w.TryStart(start.Request{Branch: "topic", Yes: true, DataFrom: "source"})
	assert.NilError(t, err)
	assert.Equal(t, gittest.Dir{T: t, Path: w.Engine.VolumeDir(record.Project + "_data")}.Read("rows"), "seeded")
	assert.Equal(t, w.Inside(record).Read("hooks.log"), "sync\n")
}

func TestALostVolumeIsNamedAndTheHooksRunAgain(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	record := w.Start("topic", "")
	w.Stop("topic")
	assert.NilError(t, os.RemoveAll(w.Engine.VolumeDir(record.Project+"_data")))

	w.Start("topic", "")
	assert.Assert(t, strings.Contains(w.Said(), `the data of sandbox "topic" is gone from the engine, in data;`))
	assert.Equal(t, w.Inside(record).Read("hooks.log"), "sync\ncreate\nsync\ncreate\n")
}

func TestTheEngineIsAskedAgainAboutTheFilesOnceItHasRestarted(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	assert.Equal(t, w.Start("seen", "").Mode, config.Mount)
	w.Engine.Blind = true
	assert.Equal(t, w.Start("remembered", "").Mode, config.Mount)
	w.Engine.ID = "restarted"
	assert.Equal(t, w.Start("unseen", "").Mode, config.Copy)
	assert.Assert(t, strings.Contains(w.Said(), "Using copy mode, because the engine does not see the files in"))
}
