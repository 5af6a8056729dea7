package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestRestartHooksInAServiceAndStopAll(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, `
services:
  app:
    build: {context: ., args: [IDLE_IMAGE]}
    command: [sh, -c, "echo >>/starts; exec tail -f /dev/null"]
    stop_signal: SIGKILL
`)
	r.commitFiles(map[string]string{
		"Dockerfile":   "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nCOPY baked /baked\n",
		"baked":        "old",
		"sandbox.yaml": "hooks:\n  postCreate: {run: cp /baked /hooked, service: app}\n",
	})
	t.Cleanup(func() { r.must("clean", "topic", "--images") })
	r.start("topic")
	assert.Equal(t, r.shIn("topic", "app", "cat /hooked"), "old")
	workspaceStart := func() string {
		return r.run("docker", "inspect", "--format", "{{.State.StartedAt}}", r.container("topic", "workspace"))
	}
	before := workspaceStart()

	r.must("restart", "topic")
	eventually(t, "the app has started twice", func() bool { return r.shIn("topic", "app", "wc -l </starts") == "2" })
	assert.Equal(t, workspaceStart(), before)
	assertFails(t, r.sandbox("restart", "topic", "ap"), 1, `no service "ap"`)
	r.worktree("topic").write("baked", "new")
	r.must("restart", "topic", "app", "--build")
	assert.Equal(t, r.shIn("topic", "app", "cat /baked"), "new")

	assertFails(t, r.sandbox("stop", "--all", "topic"), 125, "unexpected argument")
	r.must("stop", "--all")
	assert.Equal(t, r.inspect("topic").State, "stopped")
}

func TestAnAmbiguousStackIsAskedOnce(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {production: *idle}")
	r.commitFiles(map[string]string{"compose.dev.yaml": idleAnchor + "services: {development: *idle}"})
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "[compose.dev.yaml]", "set `compose`")

	term := r.terminal("start", "topic", "-d")
	term.expect("2) [compose.dev.yaml]")
	term.send("2\n")
	term.expect("[Y/n]")
	term.send("\n")
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, r.runningServices("topic"), "development workspace")
	assertContains(t, r.must("config", "other"), "development:")
}

func TestAnIgnoredBuildContextAndAdvice(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, `
x-built: &built
  build: {context: vendor/runtime, args: [IDLE_IMAGE]}
  command: [tail, -f, /dev/null]
  stop_signal: SIGKILL
services:
  app: {<<: *built, volumes: [".:/app", /app/packages], environment: {ROLE: app}}
  worker: *built
`)
	r.commitFiles(map[string]string{".gitignore": "vendor/\npackages/\n", "vendor/runtime/Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nRUN mkdir -p /app/packages && echo baked >/app/packages/first\n"})
	assertContains(t, r.start("topic").Stderr(), "taken from the main checkout, read-only: vendor/runtime", "`workspace: {service: app}`", "The code of worker is baked")
	r.must("clean", "topic", "--images")

	r.configure("workspace: {service: app, mode: copy}")
	r.start("copied")
	assert.Equal(t, r.sh("copied", "echo added >packages/second; echo $ROLE; cat packages/first; git status --porcelain"), "app\nbaked")
	assert.Equal(t, r.shIn("copied", "app", "cat /app/packages/second"), "added")
	r.must("clean", "copied", "--images")
}
