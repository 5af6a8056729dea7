package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestWorkOutlivesADamagedRecordAndThenTheLossOfAllState(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"\nservices:\n  app: {<<: *idle, ports: [\"80\"]}\n")
	r.write("sandbox.yaml", "hooks:\n  postCreate: echo seeded >>\"$HOME/seeds\"\n")
	r.start("topic", "--mode", "copy")
	before := r.inspect("topic")
	work := r.sh("topic", unsyncedWork+describeCheckout)

	r.write(".git/sandbox/"+before.ID+"/state.json", "")
	assertFails(t, r.sandbox("stop", "--all"), 0, "rebuilt", "copy mode")
	r.start("topic")
	assert.DeepEqual(t, r.inspect("topic"), before)
	assert.Equal(t, r.sh("topic", `cat "$HOME/seeds"; `+describeCheckout), "seeded\n"+work)

	later := r.sh("topic", "git commit -qm Later; echo later >README.md; git add README.md; "+describeCheckout)
	r.run("docker", "rm", "--force", before.Project+"-workspace-1")
	r.run("rm", "-r", ".git/sandbox")
	cleaned := r.sandbox("clean", "topic").Assert(t, icmd.Success)
	r.assertRemoved(before.Project)
	assert.Assert(t, cmp.Len(r.list(), 0))
	r.assertRecovers(lastRef(t, cleaned.Stderr()), later)
}

// secondEngine starts another engine, which has no images, and returns its address.
func secondEngine(t *testing.T, u user) string {
	t.Helper()
	needThrowawayEngine(t)
	name := filepath.Base(u.home)
	script := func(action string) {
		icmd.RunCmd(icmd.Command("env/engine.sh", action), icmd.WithEnv(append(os.Environ(), "E2E_ENGINE="+name, "XDG_CACHE_HOME="+u.home)...)).Assert(t, icmd.Success)
	}
	script("up")
	t.Cleanup(func() {
		script("down")
		_ = os.RemoveAll("/run/docker-sandbox-dev-" + name)
	})
	return "unix:///run/docker-sandbox-dev-" + name + "/docker.sock"
}

func TestAnotherEngineBehindTheSameContextIsRefused(t *testing.T) {
	t.Parallel()
	home := newRepo(t)
	other := secondEngine(t, home)
	home.run("docker", "context", "create", "work", "--docker", "host="+os.Getenv("DOCKER_HOST"))
	r := home.with("DOCKER_HOST=", "DOCKER_CONTEXT=work")
	// Docker's global flag wins over its variable, and the sandbox remembers the context.
	misled := home.elsewhere()
	misled.run("docker", "--context", "work", "sandbox", "start", "topic", "-d", "-y", "--mode", "copy")
	work := misled.sh("topic", unsyncedWork+describeCheckout)

	r.run("docker", "context", "update", "work", "--docker", "host="+other)
	for _, command := range [][]string{{"clean", "topic", "--worktree"}, {"start", "topic", "-d"}, {"stop", "topic"}, {"sync-out", "topic"}} {
		assertFails(t, r.sandbox(command...), 1, `context "work" now leads to another`, "DOCKER_HOST="+os.Getenv("DOCKER_HOST"))
	}
	assert.Equal(t, r.list()[0].State, "unknown")
	assert.Equal(t, home.sh("topic", describeCheckout), work)
	assert.Equal(t, misled.run("docker", "--host", os.Getenv("DOCKER_HOST"), "sandbox", "exec", "topic", "--", "pwd"), "/workspace")
}
