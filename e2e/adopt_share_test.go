package e2e

import (
	"net"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAdoptedHostAccessIsRefused(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{
		"privileged":       "privileged: true",
		"host network":     "network_mode: host",
		"socket":           "volumes: ['~/docker.sock:/var/run/docker.sock:ro']",
		"outside bind":     "volumes: ['~/data:/var/lib/postgresql/data']",
		"external volume":  "volumes: ['outside:/data']",
		"external network": "networks: [outside]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// There is no such image, so nothing runs even if the refusal is missing.
			r, _ := newStackRepo(t, `
services: {reacher: {image: "${UNIQUE}", pull_policy: never, `+setting+`}}
volumes: {outside: {external: true, name: "${UNIQUE}"}}
networks: {outside: {external: true, name: "${UNIQUE}"}}
`)
			socket, err := net.Listen("unix", r.home+"/docker.sock")
			assert.NilError(t, err)
			defer func() { _ = socket.Close() }()

			assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "reacher", "--share", "exclude")
			r.assertNoSandbox()
		})
	}
}

func TestAdoptedServicesAreExcludedOrShared(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, idleAnchor+`
services:
  app: {<<: *idle, depends_on: [binder]}
  binder: {<<: *idle, volumes: ["~/outside:/outside"]}
  keeper: {<<: *idle, volumes: ["kept:/kept"], networks: [kept]}
volumes: {kept: {external: true, name: "${UNIQUE}"}}
networks: {kept: {external: true, name: "${UNIQUE}"}}
`)
	r.write(r.home+"/outside/file", "host\n")
	for _, kind := range []string{"volume", "network"} {
		r.run("docker", kind, "create", unique)
		t.Cleanup(func() {
			r.cleanAll()
			r.run("docker", kind, "rm", unique)
		})
	}

	r.configure("exclude: [binder, keeper]\n")
	r.start("without")
	assert.Equal(t, r.runningServices("without"), "app workspace")

	r.configure("share: [keeper]\n")
	assertFails(t, r.sandbox("start", "with", "-d", "-y"), 1, "binder", "--share")
	r.start("with", "--share", "binder")
	assert.Equal(t, r.shIn("with", "binder", "cat /outside/file"), "host")
	r.shIn("with", "keeper", "echo kept >/kept/file")

	// It is confirmed once.
	r.must("stop", "with")
	r.start("with")
	assert.Equal(t, r.runningServices("with"), "app binder keeper workspace")

	r.must("clean", "with")
	assert.Equal(t, r.read(r.home+"/outside/file"), "host")
	assert.Equal(t, r.run("docker", "run", "--rm", "--network", unique, "--volume", unique+":/kept", nodeImage(), "cat", "/kept/file"), "kept")
}

func TestAdoptedBindThroughALinkIsRefused(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {app: {<<: *idle, volumes: ['./files:/files']}}\n")
	r.commit("files/note", "Inside")
	r.write(r.home+"/outside/note", "Outside\n")
	r.start("topic")
	r.must("stop", "topic")

	host := r.worktree("topic")
	host.run("rm", "-r", "files")
	host.run("ln", "-s", r.home+"/outside", "files")
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "app", "files", "symbolic link")
	assert.Equal(t, r.runningServices("topic"), "")
}
