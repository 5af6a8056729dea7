package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// apiStack has an API that answers with its branch, published on ${API_PORT}.
const apiStack = idleAnchor + `
services:
  api:
    <<: *idle
    command: [node, -e, "require('http').createServer((_, r) => r.end(process.env.FEATURE_NAME)).listen(80)"]
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/80"], interval: 1s, retries: 120}
    ports: ["${API_PORT:-8000}:80"]
    environment: {API_URL: "http://localhost:${API_PORT:-8000}/v1", API_PORT_ON_HOST: "${SANDBOX_PORT_API_80}"}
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
	const appPort = 13000 // --original-ports takes this one on the host too
	r, _ := newStackRepo(t, apiStack)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	original := listener.Addr().(*net.TCPAddr).Port
	r = r.with(fmt.Sprint("API_PORT=", original))
	fetch := fmt.Sprint("curl -fsS localhost:", original)
	r.agentScript(fetch, fmt.Sprintf("workspace: {ports: %d}", appPort))
	assert.NilError(t, listener.Close())

	r.start("topic", "--original-ports")
	assert.Equal(t, get(original), "topic")

	r.start("topic", "--original-ports=false")
	port := r.publishedPort("topic", "api")
	assert.Assert(t, port != original)
	assert.Equal(t, get(port), "topic")
	assert.Equal(t, r.shIn("topic", "api", "echo $API_URL $API_PORT_ON_HOST"), fmt.Sprintf("http://localhost:%d/v1 %[1]d", port))
	assertContains(t, r.must("env", "topic"), fmt.Sprint("SANDBOX_PORT_API_80=", port))
	r.sandbox("agent", "topic").Assert(t, icmd.Expected{Out: "topic"})

	r.must("restart", "topic", "workspace")
	assert.Equal(t, r.sh("topic", fmt.Sprint(fetch, " localhost:", port)), "topictopic")

	r.background("exec", "topic", "--", "node", "-e", `require('http').createServer((_, r) => r.end('from loopback')).listen(+process.argv[1], '127.0.0.1')`, fmt.Sprint(appPort))
	app := r.publishedPort("topic", "workspace")
	eventually(t, "the workspace's app answers on the host", func() bool { return get(app) == "from loopback" })
}
