package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

const (
	completeSignal = "<promise>COMPLETE</promise>"
	modelKey       = "sk-dummy-key-for-the-scripted-model-api"
	modelURL       = "http://model:8080"
)

// step is the model's answer to one request. Each counts 1000 tokens in and 100 out.
type step struct {
	Shell   string // a call of the shell tool
	Tool    string // a call of another tool, for Claude only
	Input   string // its arguments, as JSON
	When    string // text that the request must hold, where several agents share the model
	Text    string // a final message, or an error's
	Status  int    // an HTTP error
	Headers map[string]string
	Stall   bool // no answer at all
	Forever bool // the answer to all later requests too
}

func shellStep(command string) step { return step{Shell: command} }
func textStep(text string) step     { return step{Text: text} }
func completeStep() step            { return textStep("All done.\n" + completeSignal) }

func commitStep(subject string) step {
	return shellStep("echo '" + subject + "' >>work.txt && git add work.txt && git commit -qm '" + subject + "'")
}

// modelRequest is a request that took a step. Side requests, such as for a title, take none.
type modelRequest struct{ Key, Model, Body string }

// model is a scripted API, for every agent, at modelURL on one sandbox's network.
type model struct {
	user
	container string
}

// withModelKeys returns the user with every agent's variables set for the scripted API.
func (u user) withModelKeys() user {
	return u.withModelURLs().with("ANTHROPIC_API_KEY="+modelKey, "CODEX_API_KEY="+modelKey, "GEMINI_API_KEY="+modelKey)
}

// withModelURLs returns a user whose agents reach the scripted API, and have no key for it.
// The user has login volumes of their own, so that no test touches a real login.
func (u user) withModelURLs() user {
	u.t.Cleanup(func() {
		for _, volume := range u.loginVolumes() {
			u.try("docker", "volume", "rm", volume)
		}
	})
	return u.with("DOCKER_SANDBOX_LOGIN="+filepath.Base(u.home), "ANTHROPIC_BASE_URL="+modelURL, "OPENAI_BASE_URL="+modelURL+"/v1", "GOOGLE_GEMINI_BASE_URL="+modelURL)
}

func (u user) loginVolumes() []string {
	u.t.Helper()
	return strings.Fields(u.run("docker", "volume", "ls", "--quiet", "--filter", "name=^docker-sandbox-login-.*-"+filepath.Base(u.home)+"$"))
}

// model starts a scripted API beside a running sandbox. It must be closed before that
// sandbox is stopped, which the end of the test sees to.
func (u user) model(branch string, steps ...step) model {
	u.t.Helper()
	return u.modelOn("name="+u.resources("network", u.inspect(branch).Project)[0]+",alias=model", steps...)
}

func (u user) modelOn(network string, steps ...step) model {
	u.t.Helper()
	return u.modelWith([]string{"--network", network}, steps...)
}

// modelWith starts a scripted API in a container that has the given flags of `docker create`.
func (u user) modelWith(flags []string, steps ...step) model {
	u.t.Helper()
	m := model{user: u, container: u.run(slices.Concat([]string{"docker", "create"}, flags, []string{nodeImage(), "node", "/model/server.js"})...)}
	u.t.Cleanup(m.close)
	source, err := filepath.Abs("testdata/model")
	assert.NilError(u.t, err)
	owner := u
	owner.launcher = nil // the checkout may be closed to other users
	owner.run("docker", "cp", source, m.container+":/model")
	u.run("docker", "start", m.container)
	eventually(u.t, "the model answers", func() bool { return m.call("/requests", nil).ExitCode == 0 })
	m.script(steps...)
	return m
}

func (m model) close() { m.try("docker", "rm", "--force", m.container) }

// script adds steps. A request that finds none left gets HTTP 400.
func (m model) script(steps ...step) {
	m.t.Helper()
	body, err := json.Marshal(append([]step{}, steps...))
	assert.NilError(m.t, err)
	m.call("/script", body).Assert(m.t, icmd.Success)
}

func (m model) requests() []modelRequest {
	m.t.Helper()
	return decode[[]modelRequest](m.t, m.call("/requests", nil).Assert(m.t, icmd.Success).Stdout())
}

// last returns the latest request, which holds the whole conversation.
func (m model) last() modelRequest {
	m.t.Helper()
	requests := m.requests()
	assert.Assert(m.t, len(requests) > 0, "the model got no request")
	return requests[len(requests)-1]
}

// call sends a request to the model from inside its container. Input is attached only when there is a body to send.
func (m model) call(path string, body []byte) *icmd.Result {
	const client = `const request = http.request('http://127.0.0.1:8080' + process.argv[1], {method: 'POST'}, (response) => response.pipe(process.stdout));
		process.stdin.pipe(request)`
	command := m.command("docker", "exec", fmt.Sprint("--interactive=", body != nil), m.container, "node", "-e", client, path)
	return icmd.RunCmd(command, icmd.WithStdin(bytes.NewReader(body)))
}

// assertHas is assertContains for a request, which is too long to print.
func (m model) assertHas(request modelRequest, words ...string) {
	m.t.Helper()
	for _, word := range words {
		assert.Check(m.t, strings.Contains(request.Body, word), "the request lacks %q", word)
	}
}

// withSharedModel returns a user whose agents reach one scripted API from every sandbox, even one that is yet to be made.
// The API is on a port of the engine's machine, at its address on the default network.
func (u user) withSharedModel(steps ...step) (user, model) {
	u.t.Helper()
	gateway := u.run("docker", "network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Gateway}}")
	m := u.modelWith([]string{"--publish", gateway + "::8080"}, steps...)
	return u.withModelKeys().with("ANTHROPIC_BASE_URL=http://" + u.run("docker", "port", m.container, "8080")), m
}

// when returns the steps for the conversation that holds text.
func when(text string, steps ...step) []step {
	for i := range steps {
		steps[i].When = text
	}
	return steps
}
