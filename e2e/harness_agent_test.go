package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// runSummary is what `run --format json` promises to scripts.
type runSummary struct {
	Branch, Agent, Reason, Error, Reply, Log string
	Completed                                bool
	Rounds, InputTokens, OutputTokens        int
	Cost                                     float64
	Commits                                  []struct{ ID, Subject string }
}

// runOutcome is a finished `run`. View is what it showed on stderr.
type runOutcome struct {
	runSummary
	View string
}

// nodeImage is the image that the workspace is built on.
func nodeImage() string { return cmp.Or(os.Getenv("SANDBOX_NODE_IMAGE"), "node:22.22.0-bookworm-slim") }

// agentScript configures a shell script as the agent. It may call `commit SUBJECT`, and
// `finish` to give the signal. More holds further lines of sandbox.yaml.
func (u user) agentScript(script string, more ...string) {
	u.t.Helper()
	const functions = `commit() { echo "$1" >>work.txt; git add work.txt; git commit -qm "$1"; }
finish() { echo '` + completeSignal + `'; }
`
	command, err := json.Marshal([]string{"sh", "-ec", functions + script, "agent"})
	assert.NilError(u.t, err)
	u.configure("agent:\n  command: " + string(command) + "\n" + strings.Join(more, "\n") + "\n")
}

// runAgent runs the loop, and checks its exit code and its reason for ending.
func (u user) runAgent(branch string, code int, reason string, flags ...string) runOutcome {
	u.t.Helper()
	if !slices.Contains(flags, "--prompt") && !slices.Contains(flags, "--prompt-file") {
		flags = append(flags, "--prompt", "Do the task")
	}
	result := u.sandbox(slices.Concat([]string{"run", branch, "-y", "--format", "json"}, flags)...)
	result.Assert(u.t, icmd.Expected{ExitCode: code})
	summary := decode[runSummary](u.t, result.Stdout())
	assert.Equal(u.t, summary.Reason, reason, result.Stderr())
	assert.Equal(u.t, summary.Completed, code == 0)
	return runOutcome{runSummary: summary, View: result.Stderr()}
}

// lastSubject returns the subject of a branch's newest commit on the host.
func (u user) lastSubject(branch string) string {
	u.t.Helper()
	return u.git("log", "-1", "--format=%s", "refs/heads/"+branch)
}

// agents returns the ids of a sandbox's agent containers.
func (u user) agents(branch string) []string {
	u.t.Helper()
	return strings.Fields(u.run("docker", "ps", "--all", "--quiet",
		"--filter", "label=com.docker.compose.project="+u.inspect(branch).Project, "--filter", "label=com.docker.compose.oneoff=True"))
}

// during returns the same user for a subtest.
func (u user) during(t *testing.T) user {
	u.t = t
	return u
}

func (u user) awaitAgentState(branch, state string) {
	u.t.Helper()
	eventually(u.t, "the agent is "+state, func() bool { return u.inspect(branch).AgentState == state })
}

// supervisors returns the ids of the background processes that this user has started.
func (u user) supervisors() (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		command, _ := os.ReadFile(dir + "/cmdline")
		environment, _ := os.ReadFile(dir + "/environ")
		if bytes.HasSuffix(command, []byte("\x00supervise\x00")) && bytes.Contains(environment, []byte("HOME="+u.home+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (u user) killSupervisor() {
	u.t.Helper()
	pids := u.supervisors()
	assert.Equal(u.t, len(pids), 1)
	assert.NilError(u.t, syscall.Kill(pids[0], syscall.SIGKILL))
}

func (u user) awaitNoAgentLeft(branch string) {
	u.t.Helper()
	eventually(u.t, "no supervisor and no agent's container is left", func() bool {
		return len(u.supervisors())+len(u.agents(branch)) == 0
	})
}
