package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestAChosenStackReachesTheHostOnlyWhenShared(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, idleAnchor+"services: {production: *idle}")
	r.commitFiles(map[string]string{"compose.dev.yaml": idleAnchor + `
services: {keeper: {<<: *idle, volumes: ["~/outside:/outside", "kept:/kept"], networks: [kept]}}
volumes: {kept: {external: true, name: "${UNIQUE}"}}
networks: {kept: {external: true, name: "${UNIQUE}"}}
`})
	r.write(r.home+"/outside/file", "host\n")
	for _, kind := range []string{"volume", "network"} {
		r.run("docker", kind, "create", unique)
		t.Cleanup(func() {
			r.cleanAll()
			r.run("docker", kind, "rm", unique)
		})
	}

	term := r.terminal("start", "topic", "-d")
	term.expect("2) [compose.dev.yaml]")
	term.send("2\n")
	term.expect("Start it anyway")
	term.send("n\n")
	assert.Assert(t, term.wait() != 0)
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "keeper", "--share", "exclude")
	r.assertNoSandbox()

	r.start("topic", "--share", "keeper")
	assert.Equal(t, r.shIn("topic", "keeper", "echo kept >/kept/file; cat /outside/file"), "host")

	r.must("clean", "topic")
	assert.Equal(t, r.read(r.home+"/outside/file"), "host")
	assert.Equal(t, r.run("docker", "run", "--rm", "--network", unique, "--volume", unique+":/kept", nodeImage(), "cat", "/kept/file"), "kept")
}

func TestASandboxOfTheMainCheckoutCannotDefineItself(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assertContains(t, r.start("main").Stderr(), "copy mode", "main checkout")
	assert.Equal(t, r.inspect("main").Worktree, r.dir)

	commit := r.sh("main", "echo 'addons: redis' >sandbox.yaml; git add .; git commit -qm Inside; git rev-parse HEAD")
	assert.Assert(t, !r.exists("sandbox.yaml"))
	r.must("sync-out", "main")
	assert.Equal(t, r.checkout(), commit)
	assertFails(t, r.sandbox("start", "other", "-d", "-y"), 1, "sandbox.yaml", "--branch-definition")

	r.must("clean", "main", "--worktree")
	assert.Equal(t, r.checkout(), commit)
}
