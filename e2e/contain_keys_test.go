package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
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

// assertWorksWithoutTheKey runs a real agent in the contained sandbox "topic". It searches for the key,
// waits while the host looks too, and then runs the script more.
func assertWorksWithoutTheKey(r user, m model, agent realAgent, more string) {
	t := r.t
	t.Helper()
	project, worktree := r.inspect("topic").Project, r.worktree("topic")
	earlier := len(m.requests())
	m.script(shellStep(searchForKey()+"\n"+more), commitStep("By "+agent.model), completeStep())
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
	assert.Equal(t, r.shIn("topic", "sandbox-gateway", "ls /tmp | grep -c pass || true"), "0")
	r.try("grep", "-rl", modelKey, r.path(".git")).Assert(t, icmd.Expected{ExitCode: 1})
}

// tryOtherWays shows that the way to the API takes no other key, and that the proxy does not lead there.
const tryOtherWays = `for key in other "$ANTHROPIC_API_KEY"; do curl -so /dev/null -w '%{http_code} ' -H "x-api-key: $key" "$ANTHROPIC_BASE_URL/absent"; done >codes
curl -sko /dev/null -w '%{http_connect}' https://keys.outside.test >>codes`

func TestTheGatewayHoldsTheKeyAndServesLogins(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs().trustingOutside()
	r.configure("network: {allow: []}")
	r, m := r.outsideModel("keys")
	r.start("topic")

	assertWorksWithoutTheKey(r.with("ANTHROPIC_API_KEY="+modelKey), m, realAgent{name: "claude", model: "claude-sonnet-4-5"}, tryOtherWays)
	assertContains(t, r.worktree("topic").read("held"), "placeholder")
	assert.Equal(t, r.worktree("topic").read("codes"), "401 404 403")

	// The certificate is not for this name, so the key must not be sent.
	var asked atomic.Bool
	outside(t).sites.Store("impostor.test", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	keyed := r.with("CODEX_API_KEY="+modelKey, "OPENAI_BASE_URL=https://impostor.test/v1").
		background("run", "topic", "--agent", "codex", "--prompt", "Work")
	keyed.expect("502")
	assert.NilError(t, keyed.cmd.Process.Kill())
	keyed.wait()
	assert.Check(t, !asked.Load())

	// With no key, the agent's own API is open at the proxy for as long as it runs.
	r = r.with("OPENAI_BASE_URL=http://login.test:8080/v1")
	waiting := r.terminal("agent", "topic", "--agent", "codex")
	eventually(t, "the API is open", func() bool { return len(r.reached("topic", "workspace", "login.test:8080")) == 1 })
	r.configure("network: {allow: [more.test]}")
	r.start("topic")
	eventually(t, "the new gateway has it open", func() bool { return len(r.reached("topic", "workspace", "login.test:8080", "more.test")) == 2 })
	r.killSupervisor()
	waiting.wait()
	eventually(t, "the API is closed", func() bool { return len(r.reached("topic", "workspace", "login.test:8080")) == 0 })

	r.must("stop", "topic")
	assertContains(t, r.must("network", "log", "topic"), "keys.outside.test:443", "more.test:80")
}
