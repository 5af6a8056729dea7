package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// apiStack has an API that answers with its branch, published on ${API_PORT}.
const apiStack = idleAnchor + `
services:
  api:
    <<: *idle
    command: [node, -e, "require('http').createServer((_, r) => r.end(process.env.FEATURE_NAME)).listen(80)"]
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/80"], interval: 1s, retries: 120}
    ports: ["${API_PORT:-8000}:80"]
  web:
    <<: *idle
    environment:
      API_URL: http://localhost:${API_PORT:-8000}/v1
      OTHER_URL: http://localhost:81
      API_PORT_ON_HOST: ${SANDBOX_PORT_API_80}
`

func get(port int) string {
	response, err := http.Get("http://" + loopback(port))
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (u user) publishedPort(branch, service string) int {
	u.t.Helper()
	for _, port := range u.inspect(branch).Ports {
		if port.Service == service {
			return port.Published
		}
	}
	u.t.Fatalf("%s publishes no port", service)
	return 0
}

func TestLocalhostMeansThisSandbox(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, apiStack)
	r.agentScript(`commit "$(curl -fsS localhost:8000)"; finish`, "workspace: {ports: 3000}")
	assertContains(t, r.start("one").Stderr(), "rewritten localhost URLs: web API_URL")
	r.start("two")

	for _, branch := range []string{"one", "two"} {
		port := r.publishedPort(branch, "api")
		assert.Equal(t, get(port), branch)
		assert.Equal(t, r.sh(branch, fmt.Sprintf("curl -fsS localhost:8000 localhost:%d", port)), branch+branch)
		assert.Equal(t, r.shIn(branch, "web", "echo $API_URL $OTHER_URL $API_PORT_ON_HOST"), fmt.Sprintf("http://localhost:%d/v1 http://localhost:81 %[1]d", port))
		assertContains(t, r.must("env", branch), fmt.Sprintf("SANDBOX_PORT_API_80=%d", port))
	}
	r.runAgent("two", 0, "complete")
	assert.Equal(t, r.lastSubject("two"), "two")

	r.background("exec", "one", "--", "node", "-e", `require('http').createServer((_, r) => r.end('from loopback')).listen(3000, '127.0.0.1')`)
	app := r.publishedPort("one", "workspace")
	eventually(t, "the workspace's app answers on the host", func() bool { return get(app) == "from loopback" })

	r.must("restart", "two", "workspace")
	assert.Equal(t, r.sh("two", "curl -fsS localhost:8000"), "two")
}

func TestOriginalPorts(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, apiStack)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	r = r.with(fmt.Sprint("API_PORT=", port))
	assertFails(t, r.sandbox("start", "one", "-d", "-y", "--original-ports"), 1, fmt.Sprint("port ", port), "in use")
	r.assertNoSandbox()
	assert.NilError(t, listener.Close())

	assert.Assert(t, !strings.Contains(r.start("one", "--original-ports").Stderr(), "rewritten"))
	assert.Equal(t, get(port), "one")
	assertFails(t, r.sandbox("start", "two", "-d", "-y", "--original-ports"), 1, "another sandbox")
	r.start("one", "--original-ports=false")
	assert.Assert(t, r.publishedPort("one", "api") != port)
	assert.Equal(t, get(r.publishedPort("one", "api")), "one")
}

func TestLocalhostInTheREPL(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, apiStack)
	r.configure("template: clojure\n")
	r.start("topic")
	assertContains(t, r.eval("topic", `(slurp "http://127.0.0.1:8000")`), "topic")
}
