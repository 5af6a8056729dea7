package e2e

import (
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// outsideModel starts a scripted API at https://NAME.outside.test, and points every agent at it.
func (u user) outsideModel(name string, steps ...step) (user, model) {
	u.t.Helper()
	m, host := u.modelOn("bridge", steps...), name+".outside.test"
	address := u.run("docker", "inspect", "--format", "{{.NetworkSettings.Networks.bridge.IPAddress}}", m.container)
	outside(u.t).sites.Store(host, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address + ":8080"}))
	return u.with("ANTHROPIC_BASE_URL=https://"+host, "OPENAI_BASE_URL=https://"+host+"/v1", "GOOGLE_GEMINI_BASE_URL=https://"+host), m
}

// trustingOutside returns a user whose gateways know the outside world's certificate.
func (u user) trustingOutside() user {
	u.t.Helper()
	const image = "docker-sandbox-test/trusting"
	u.write("../trusting/outside.crt", string(outside(u.t).certificate))
	u.write("../trusting/Dockerfile", "FROM "+debianImage()+"\nCOPY outside.crt /usr/local/share/ca-certificates/\n")
	u.with("DOCKER_BUILDKIT=0").run("docker", "build", "--tag", image, "../trusting")
	return u.with("SANDBOX_DEBIAN_IMAGE=" + image)
}

// searchForKey looks in every environment and every file that was not in the image. The key
// is written backwards, so that the command itself does not hold it.
func searchForKey() string {
	backwards := ""
	for _, char := range modelKey {
		backwards = string(char) + backwards
	}
	return `node -p "[...'` + backwards + `'].reverse().join('')" | grep -rlsf - /proc/[0-9]*/environ /proc/[0-9]*/cmdline /home /sandbox /workspace /tmp /etc /run /usr/local/bin >found
touch found; env | grep _API_KEY >held; curl -s other.test >/dev/null; touch searched; until [ -e inspected ]; do sleep 0.1; done`
}

func TestRealAgentsWorkThroughTheGatewayWithoutTheKey(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().trustingOutside()
	r.configure("network: {allow: []}")
	r, m := r.outsideModel("keys")
	r.start("topic")
	project, worktree := r.inspect("topic").Project, r.worktree("topic")
	for _, agent := range append(realAgents, realAgent{name: "opencode", model: "google/gemini-2.5-pro"}) {
		earlier := len(m.requests())
		m.script(shellStep(searchForKey()), commitStep("By "+agent.model), completeStep())
		run := r.background("run", "topic", "--agent", agent.name, "--model", agent.model, "--prompt", "Work", "--timeout", "2m")
		eventually(t, agent.name+" has searched", func() bool { return worktree.exists("searched") })
		containers := r.resources("container", project)
		assert.Check(t, cmp.Len(containers, 3))
		assert.Check(t, !strings.Contains(r.run(append([]string{"docker", "inspect"}, containers...)...), modelKey))
		assert.Check(t, cmp.Equal(worktree.read("found"), ""), agent.name)
		worktree.write("inspected", "")
		run.expect("Denied: ")
		run.expect("\n  - other.test\n")
		assert.Equal(t, run.wait(), 0)
		assert.Equal(t, r.lastSubject("topic"), "By "+agent.model)
		for _, request := range m.requests()[earlier:] {
			assert.Check(t, cmp.Equal(request.Key, modelKey), agent.name)
		}
		worktree.run("rm", "searched", "inspected")
	}
	assertContains(t, worktree.read("held"), "placeholder")
	assertContains(t, r.must("network", "log", "topic"), "keys.outside.test:443")
	assert.Equal(t, r.shIn("topic", "sandbox-gateway", "ls /tmp | grep -c pass || true"), "0")
	r.try("grep", "-rl", modelKey, r.path(".git")).Assert(t, icmd.Expected{ExitCode: 1})

	// The way to the API takes no other key, and the proxy does not lead there.
	m.script(shellStep(`for key in other "$ANTHROPIC_API_KEY"; do curl -so /dev/null -w '%{http_code} ' -H "x-api-key: $key" "$ANTHROPIC_BASE_URL/absent"; done >codes
curl -sko /dev/null -w '%{http_connect}' https://keys.outside.test >>codes`), completeStep())
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, worktree.read("codes"), "401 404 403")
}

func TestTheGatewayServesLoginsAndChecksCertificates(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs()
	r.configure("network: {allow: []}")
	r, m := r.outsideModel("untrusted", completeStep())
	keyed := r.with("CODEX_API_KEY="+modelKey).background("run", "topic", "-y", "--agent", "codex", "--prompt", "Work")
	keyed.expect("502")
	assert.NilError(t, keyed.cmd.Process.Kill())
	keyed.wait()
	assert.Check(t, cmp.Len(m.requests(), 0))

	// With no key, the agent's own API is open at the proxy for as long as it runs.
	r = r.with("OPENAI_BASE_URL=http://login.test:8080/v1")
	waiting := r.terminal("agent", "topic", "--agent", "codex")
	eventually(t, "the API is open", func() bool { return len(r.reached("topic", "workspace", "login.test:8080")) == 1 })
	r.configure("network: {allow: [more.test]}")
	r.start("topic")
	eventually(t, "the new gateway has it open", func() bool { return len(r.reached("topic", "workspace", "login.test:8080", "more.test")) == 2 })
	assert.NilError(t, waiting.cmd.Process.Kill())
	eventually(t, "the API is closed", func() bool { return len(r.reached("topic", "workspace", "login.test:8080")) == 0 })
}

func TestAContainedAgentCannotUseTheGatewayOrABuild(t *testing.T) {
	t.Parallel()
	outside(t)
	r, _ := newStackRepo(t, idleAnchor+"services: {app: *idle}")
	r.agentScript("curl -fs other.test || echo cut off")
	r.sandbox("agent", "topic", "-y").Assert(t, icmd.Expected{Out: "reached"})

	// A new allowlist applies even to a sandbox that is running.
	r.agentScript(`curl -fs other.test || echo cut off
for command in 'exec sandbox-gateway true' 'restart sandbox-gateway' 'logs sandbox-gateway' 'restart --build app'; do sandbox $command && exit 1; done
sandbox restart app`, "network: {allow: []}", "env: ANTHROPIC_API_KEY")
	result := r.sandbox("agent", "topic").Assert(t, icmd.Success)
	assertContains(t, result.Stdout(), "cut off", "not a service that you can reach", "only the user may rebuild")
	assertContains(t, result.Stderr(), "- other.test", "the real key is in the sandbox")
	assert.Check(t, cmp.Len(r.reached("topic", "app", "other.test", "--noproxy * "+publicAddress), 0))
}
