package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// realAgent is a CLI from npm, with a model that it knows.
type realAgent struct {
	name, model string
	reportsCost bool
}

var realAgents = []realAgent{
	{"claude", "claude-sonnet-4-5", true},
	{"codex", "scripted", false},
	{"gemini", "gemini-2.5-pro", false},
	{"opencode", "anthropic/claude-sonnet-4-5", true},
}

const (
	appToken = "dummy-token-named-under-env"
	loginKey = "sk-dummy-key-given-to-login"
)

func TestRunWithEachAgent(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().with("APP_TOKEN=" + appToken)
	r.configure("env: [APP_TOKEN]\n")
	r.writeAgentSetups()
	r.start("topic")
	m := r.model("topic")
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			assertCompletesATask(r.during(t), m, agent)
			m := m
			m.user = r.during(t)
			m.assertHas(m.last(), agent.name+"-instruction", agent.name+"-skill")
		})
	}
	assert.Equal(t, r.git("diff", "--name-only", "main", "topic"), "work.txt")
	assert.Equal(t, r.sh("topic", "git status --porcelain --ignored"), "")

	t.Run("the user's set-up", func(t *testing.T) { assertClaudeFeelsAtHome(r.during(t), m) })
	t.Run("keys stay out of sight", func(t *testing.T) { assertKeysAreOutOfSight(r.during(t), m) })

	r.logInToCodex()
	m.script(completeStep())
	r.runAgent("topic", 0, "complete", "--agent", "codex", "--model", "scripted")
	assert.Equal(t, m.last().Key, loginKey)
	assert.Check(t, !r.exists("../.codex/auth.json"), "the login reached the host")
	m.close()
	r.must("clean", "topic", "--force")
	assertContains(t, r.inLogin("codex", "cat auth.json"), loginKey)
}

// logInToCodex gives loginKey to Codex's own login, outside any repository.
func (u user) logInToCodex() {
	u.t.Helper()
	login := u.in(u.home).command(dockerSandbox("login", "codex", "--", "--with-api-key")...)
	icmd.RunCmd(login, icmd.WithStdin(strings.NewReader(loginKey+"\n"))).Assert(u.t, icmd.Success)
}

func assertCompletesATask(r user, m model, agent realAgent) {
	t, subject := r.t, "By "+agent.name
	m.user = r
	m.script(shellStep("echo '"+completeSignal+"'; env | grep _API_KEY"), commitStep(subject), completeStep())
	run := r.runAgent("topic", 0, "complete", "--agent", agent.name, "--model", agent.model, "--timeout", "3m", "--prompt", "Paint the shed")
	assert.Equal(t, r.lastSubject("topic"), subject)
	assert.Check(t, cmp.Len(run.Commits, 1))
	assert.Check(t, cmp.DeepEqual([]int{run.Rounds, run.InputTokens, run.OutputTokens}, []int{1, 3000, 300}))
	assert.Check(t, cmp.Equal(run.Cost > 0, agent.reportsCost))
	assertContains(t, run.View, "git commit", "All done.")
	assertContains(t, r.read(run.Log), "All done.")
	assert.Check(t, !strings.Contains(r.read(run.Log)+run.View, modelKey), "the key was shown or logged")

	requests := m.requests()
	first := requests[len(requests)-3]
	assert.Equal(t, first.Key, modelKey)
	assert.Check(t, strings.HasSuffix(agent.model, first.Model), "it asked for %s", first.Model)
	m.assertHas(first, "Paint the shed", "Your surroundings", "COMPLETE")
}

func assertKeysAreOutOfSight(r user, m model) {
	m.user = r
	earlier := len(m.requests())
	m.script(shellStep(`echo "$ANTHROPIC_API_KEY $APP_TOKEN"`), step{Stall: true})
	workspace := r.container("topic", "workspace")
	run := r.background("run", "topic", "--prompt", "Show the keys")
	eventually(r.t, "the agent has printed the keys", func() bool { return len(m.requests()) >= earlier+2 })
	m.assertHas(m.last(), modelKey+" "+appToken)

	agent := r.agents("topic")[0]
	for _, secret := range []string{modelKey, appToken} {
		for _, text := range []string{
			r.run("docker", "inspect", "--format", "{{.Path}} {{.Args}} {{.Config.Labels}}", agent, workspace),
			r.run("docker", "top", agent),
			r.run("ps", "-A", "-ww", "-o", "args"),
			r.try("docker", "logs", agent).Combined(),
			r.must("inspect", "topic"),
		} {
			assert.Check(r.t, !strings.Contains(text, secret), "%s is in %s", secret, text)
		}
	}
	assert.NilError(r.t, syscall.Kill(-run.cmd.Process.Pid, syscall.SIGTERM))
	run.wait()
	r.write("../secrets", modelKey+"\n"+appToken+"\n")
	found := r.try("grep", "-rlF", "-D", "skip", "-f", "../secrets", r.dir, stateDir, r.path("../.docker"))
	assert.Equal(r.t, found.Stdout(), "")
	r.try("grep", "-rqF", "[hidden] [hidden]", ".git/sandbox/logs").Assert(r.t, icmd.Success)
}
