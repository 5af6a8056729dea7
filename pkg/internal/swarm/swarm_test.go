package swarm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob"
)

func TestACapIsANumberOfJobs(t *testing.T) {
	three := []Issue{{Number: 1}, {Number: 2}, {Number: 3}}
	assert.DeepEqual(t, deal(three, 0), [][]Issue{three[:1], three[1:2], three[2:]})
	assert.DeepEqual(t, deal(three, 9), deal(three, 0))
	assert.DeepEqual(t, deal(three, 2), [][]Issue{{three[0], three[2]}, three[1:2]})
}

func TestAJobMustFitOneNodeThatTakesJobs(t *testing.T) {
	small := engine.Node{Name: "small", TakesJobs: true, Size: engine.Share{Cores: 2, Memory: 4 << 30}}
	drained := engine.Node{Name: "large", Size: engine.Share{Cores: 64, Memory: 1 << 40}}
	assert.NilError(t, checkFit(reservation(config.Limits{}), []engine.Node{drained, small}))
	assert.NilError(t, checkFit(reservation(config.Limits{CPUs: 2, Memory: 4 << 30}), []engine.Node{small}))
	assert.ErrorContains(t, checkFit(reservation(config.Limits{CPUs: 2.1}), []engine.Node{drained, small}), "reserves 2.1 CPUs and 1GiB: small has 2 CPUs")
	assert.ErrorContains(t, checkFit(reservation(config.Limits{Memory: 8 << 30}), []engine.Node{small}), "1 CPU and 8GiB")
	assert.ErrorContains(t, checkFit(reservation(config.Limits{}), []engine.Node{drained}), "no Linux node")
}

func TestStateOf(t *testing.T) {
	working := heard{}.with(swarmjob.Report{Issue: 1, State: "working"})
	published := working.with(swarmjob.Report{Issue: 1, State: "published", Outcome: &issues.Outcome{}})
	for want, c := range map[string]struct {
		tasks []engine.TaskState
		said  heard
	}{
		"queued":     {nil, heard{}},
		"pulling":    {[]engine.TaskState{engine.TaskPreparing}, heard{}},
		"cloning":    {[]engine.TaskState{engine.TaskRunning}, heard{}},
		"working":    {[]engine.TaskState{engine.TaskRunning}, working},
		"restarting": {[]engine.TaskState{engine.TaskFailed, engine.TaskQueued}, heard{}},
		"failed":     {[]engine.TaskState{engine.TaskFailed}, working},
		"ended":      {[]engine.TaskState{engine.TaskDone}, working},
		"published":  {[]engine.TaskState{engine.TaskDone}, published.with(swarmjob.Report{Issue: 1, State: "working"})},
	} {
		var j job
		for _, state := range c.tasks {
			j.Tasks = append(j.Tasks, engine.Task{State: state})
		}
		assert.Equal(t, stateOf(Issue{Number: 1}, j, c.said).State, want)
	}
}

func TestAnOutcomeSurvivesARestartWithItsKindOfError(t *testing.T) {
	said := func(state string, err error) heard {
		return heard{}.with(swarmjob.Report{Issue: 1, Outcome: &issues.Outcome{State: state, Summary: run.Ended(t.Context(), run.Summary{}, err)}})
	}
	outcome, _ := reportedOutcome(Issue{Number: 1}, []heard{said("green", nil), {}, said("published", nil)})
	assert.Equal(t, outcome.State, "green")
	assert.NilError(t, outcome.Err)

	limit := incomplete.AtLimit("iterations", 3)
	outcome, _ = reportedOutcome(Issue{Number: 1}, []heard{said("failed", errors.New("first")), said("failed", limit)})
	assert.Error(t, outcome.Err, limit.Error())
	assert.Equal(t, run.ReasonOf(t.Context(), outcome.Err), "iterations")

	_, isKnown := reportedOutcome(Issue{Number: 2}, []heard{said("published", nil)})
	assert.Assert(t, !isKnown)
}

func TestRefusal(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "")
	t.Setenv("CLAUDE_CODE_USE_VERTEX", "")
	claude, err := agent.Choose(config.Agent{}, "", "")
	assert.NilError(t, err)
	order := swarmjob.Order{Keys: agent.Variables{"ANTHROPIC_API_KEY": "key"}, Forge: forge.Access{TokenVariables: []string{"GH_TOKEN"}}}
	assert.NilError(t, refusal(order, claude, config.Config{Env: config.Env{"NPM_TOKEN", "OPENAI_API_KEY=a-dummy"}}))
	assert.ErrorContains(t, refusal(order, claude, config.Config{Env: config.Env{"GH_TOKEN"}}), "lists GH_TOKEN")
	assert.ErrorContains(t, refusal(order, claude, config.Config{Env: config.Env{"OPENAI_API_KEY"}}), "lists OPENAI_API_KEY")
	assert.ErrorContains(t, refusal(swarmjob.Order{}, claude, config.Config{}), "needs a key")
	assert.ErrorContains(t, refusal(swarmjob.Order{Forge: forge.Access{IsFork: true}}, claude, config.Config{}), "a fork")
	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "1")
	assert.ErrorContains(t, refusal(order, claude, config.Config{}), "Bedrock")
}

func TestTheUsersConfigTravelsWithoutThisMachinesKeys(t *testing.T) {
	home := t.TempDir()
	t.Setenv("DOCKER_SANDBOX_HOME", home)
	const saved = "\ufeffnotify: &tool curl\r\nagent: {version: 1.10}\r\nworkspace:\r\n  packages: [*tool]\r\nswarm: {image: worker}\r\n"
	assert.NilError(t, os.WriteFile(filepath.Join(home, config.UserFileName), []byte(saved), 0o600))
	content, err := portableUserConfig()
	assert.NilError(t, err)
	var user config.User
	assert.NilError(t, config.Decode(content, &user))
	assert.Equal(t, user.Agent.Version, "1.10")
	assert.DeepEqual(t, user.Workspace.Packages, config.Packages{"curl"})
	assert.Assert(t, user.Notify == nil && user.Swarm.Image == "")
}
