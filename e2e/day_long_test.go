//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestDevelopWatchCatchesUpWithAServiceThatWasDown(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    build: {context: ., args: [IDLE_IMAGE]}
    develop:
      watch: [{path: ., action: sync+exec, target: /app, exec: {command: [sh, -c, "ls -A /app | xargs >/listed"]}}]
  logger: {<<: *idle, volumes: [./empty:/empty]}
`)
	r.commitFiles(map[string]string{
		"Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nCOPY deleted /app/\n", "deleted": "", "empty": "", ".env": "SECRET=1\n",
		".dockerignore": ".*\nDockerfile\n*.yaml\n*.md\n",
	})
	t.Cleanup(func() { r.must("clean", "topic", "--images") })
	attached := r.background("start", "topic", "-y")
	attached.expect("Streaming logs")
	app, host := r.container("topic", "app"), r.worktree("topic")
	eventually(t, "the first copy has arrived", func() bool { return r.try("docker", "exec", app, "ls", "/app/empty").ExitCode == 0 })

	r.run("docker", "stop", app)
	host.run("sh", "-c", "rm deleted; touch added~ added")
	attached.expect("will arrive when it is back")
	r.run("docker", "start", app)
	eventually(t, "the changes have arrived", func() bool { return r.try("docker", "exec", app, "cat", "/listed").Stdout() == "added empty\n" })

	r.shIn("topic", "logger", "echo written >/empty")
	assert.Equal(t, host.read("empty"), "written")
}

func TestLocalhostInTheREPL(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, apiStack)
	r.configure("template: clojure\nworkspace: {ports: 3000}\n")
	r.start("topic")
	assertContains(t, r.eval("topic", `(slurp "http://127.0.0.1:8000")`), "topic")

	r.eval("topic", `(doto (com.sun.net.httpserver.HttpServer/create (java.net.InetSocketAddress. "127.0.0.1" 3000) 0)
		(.createContext "/" (reify com.sun.net.httpserver.HttpHandler
			(handle [_ x] (.sendResponseHeaders x 200 0) (spit (.getResponseBody x) "from the REPL")))) .start)`)
	assert.Equal(t, get(r.publishedPort("topic", "workspace")), "from the REPL")
}

func TestAServiceReachesItselfAgainAfterACrash(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, apiStack+"    restart: always\n    init: true\n")
	r.start("topic")
	const call = `curl -fsS "$API_URL"`
	assert.Equal(t, r.shIn("topic", "api", call), "topic")

	started := r.startTimes([]string{r.container("topic", "api")})
	r.sandbox("exec", "topic", "--service", "api", "--", "pkill", "node")
	eventually(t, "it answers at its own URL", func() bool {
		return r.sandbox("exec", "topic", "--service", "api", "--", "sh", "-c", call).Stdout() == "topic"
	})
	assert.Assert(t, r.startTimes([]string{r.container("topic", "api")}) != started)

	r.must("compose", "topic", "--", "up", "--detach", "--wait", "--force-recreate", "api")
	eventually(t, "its new container does too", func() bool {
		return r.sandbox("exec", "topic", "--service", "api", "--", "sh", "-c", call).Stdout() == "topic"
	})
	r.must("compose", "topic", "--", "up", "--wait")
}
