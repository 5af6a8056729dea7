package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// siteStack is a page and its API on two ports. Its health check calls its own public URL.
const siteStack = idleAnchor + `
name: ${UNIQUE}
services:
  web:
    <<: *idle
    command: [node, /app/site.js, "--origin=http://localhost:${WEB_PORT}"]
    environment: {API_URL: "http://localhost:${API_PORT}"}
    ports: ["${WEB_PORT}:80", "${API_PORT}:81"]
    volumes: [".:/app"]
    healthcheck: {test: [CMD-SHELL, "case $$API_URL in *:${API_PORT}) exit;; esac; curl -fsS $$API_URL/me"], interval: 1s}
`

const siteScript = `
const http = require('http'), fs = require('fs'), sessions = new Map(), origin = process.argv[2].split('=')[1];
http.createServer((_, r) => r.setHeader('Content-Type', 'text/html').end('<script>const api = "' + process.env.API_URL + '";' +
  'function ask(path) { return fetch(api + path, {credentials: "include"}).then((r) => r.text()) }' +
  'new EventSource(api + "/changes").onmessage = (e) => { document.title = e.data }</script>')).listen(80);
http.createServer((q, r) => {
  r.setHeader('Access-Control-Allow-Origin', origin).setHeader('Access-Control-Allow-Credentials', 'true');
  if (q.url === '/changes') {
    r.setHeader('Content-Type', 'text/event-stream');
    return setInterval(() => r.write('retry: 100\ndata: ' + fs.readFileSync('/app/title.txt') + '\n\n'), 200);
  }
  if (!q.url.startsWith('/login/')) return r.end(sessions.get(q.headers.cookie) ?? 'nobody');
  const cookie = 'session=' + Math.random();
  sessions.set(cookie, q.url.slice(7));
  r.setHeader('Set-Cookie', cookie + '; Path=/; SameSite=Lax').end('welcome');
}).listen(81);
`

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestTwoSandboxesAndTheUsersOwnStackInOneBrowser(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, siteStack)
	web, api := freePort(t), freePort(t)
	r = r.with(fmt.Sprint("WEB_PORT=", web), fmt.Sprint("API_PORT=", api))
	r.commitFiles(map[string]string{
		"site.js": siteScript, "title.txt": "first", "sandbox.yaml": "network: {hostnames: true}\n",
		".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": fmt.Sprintf("TESTED_API=localhost:%d\n", api),
	})
	r.stockCompose("up", "--detach", "--wait")
	t.Cleanup(func() { r.stockCompose("down") })
	a, b := unique+"-a", unique+"-b"
	printed := r.start(a).Stdout()
	r.start(b)
	urls := map[string]string{"own": fmt.Sprint("http://localhost:", web), a: r.must("open", a, "--print"), b: r.must("open", b, "--print")}
	assertContains(t, printed, urls[a], "http://"+a+".localhost:")

	chromium, tabs := r.newBrowser(), map[string]tab{}
	for name, url := range urls {
		tabs[name] = chromium.open(url, "ask")
		assert.Equal(t, tabs[name].await("ask('/login/"+name+"')"), "welcome")
	}
	r.worktree(a).write("title.txt", "edited")
	tabs[a].await("document.title === 'edited' ? 'yes' : ''")
	for name, page := range tabs {
		assert.Equal(t, page.await("ask('/me')"), name)
		assert.Equal(t, page.await("document.title") == "edited", name == a, name)
	}

	// In a shell that has loaded `env`, the host's tools and a plain Compose reach the sandbox, and a new start is not misled.
	script := `set -a; eval "$(docker sandbox env "$1")"; set +a
		curl -fsS "$TESTED_API/me"; echo; "$2" exec web cat /app/title.txt; echo; docker sandbox config other`
	loaded := r.worktree(a).run("sh", "-ec", script, "sh", a, os.Getenv("E2E_COMPOSE"))
	assert.Assert(t, strings.HasPrefix(loaded, "nobody\nedited\n") && !strings.Contains(loaded, a), loaded)
	assertContains(t, r.worktree(a).read(".env"), "TESTED_API="+a+".localhost:2")
	assert.Assert(t, !strings.Contains(r.start(a).Stderr(), "definition differs"))
}
