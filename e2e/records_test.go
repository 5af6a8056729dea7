package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// stateFolder is the path of a sandbox's state, relative to the main checkout.
func (u user) stateFolder(branch string) string { return ".git/sandbox/" + u.inspect(branch).ID }

func TestADamagedRecordBlocksNothingAndIsRebuilt(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"\nservices:\n  app: {<<: *idle, ports: [\"80\"]}\n")
	r.write("sandbox.yaml", "hooks:\n  postCreate: echo seeded >>\"$HOME/seeds\"\n")
	r.start("topic", "--mode", "copy")
	r.start("other")
	before, state := r.inspect("topic"), r.stateFolder("topic")
	work := r.sh("topic", unsyncedWork+describeCheckout)
	r.write(state+"/state.json", "")

	listed := r.list()
	assert.Assert(t, cmp.Len(listed, 2))
	assert.Equal(t, listed[0].State, "running")
	assert.Equal(t, listed[1].Branch+" "+listed[1].State, "topic damaged")
	assertContains(t, listed[1].Problem, "state.json is damaged", "start -d topic")
	assertFails(t, r.sandbox("prune", "-y"), 0, `passing over sandbox "topic"`)

	assertFails(t, r.sandbox("stop", "--all"), 0, "rebuilt", "copy mode")
	r.start("topic")
	assert.DeepEqual(t, r.inspect("topic"), before)
	assert.Equal(t, r.sh("topic", describeCheckout), work)
	assert.Equal(t, r.sh("topic", `cat "$HOME/seeds"`), "seeded")
}

func TestCleanSavesTheWorkWhateverBecameOfTheRecord(t *testing.T) {
	t.Parallel()
	const newer = `{"version": 99, "data": {}}`
	for name, c := range map[string]struct {
		damage func(r user, state string)
		flags  []string
	}{
		"all state is deleted": {damage: func(r user, _ string) { r.run("rm", "-r", ".git/sandbox") }},
		"it is from a newer release": {flags: []string{"--force"}, damage: func(r user, state string) {
			r.write(state+"/state.json", newer)
			r.write(state+"/sync.json", newer)
			assertContains(r.t, r.list()[0].Problem, "upgrade")
			assertFails(r.t, r.sandbox("start", "topic", "-d", "-y"), 1, "upgrade")
			assertFails(r.t, r.sandbox("clean", "topic"), 1, "upgrade")
			assert.Equal(r.t, r.read(state+"/state.json"), newer)
		}},
		"it names the other mode": {damage: func(r user, state string) {
			r.run("sed", "-i", `s/"mode": "copy"/"mode": "mount"/`, state+"/state.json")
			r.run("rm", state+"/sync.json")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := newCopySandbox(t)
			project, state := r.inspect("topic").Project, r.stateFolder("topic")
			work := r.sh("topic", unsyncedWork+describeCheckout)
			r.run("docker", "rm", "--force", r.container("topic", "workspace"))
			c.damage(r, state)
			cleaned := r.sandbox(append([]string{"clean", "topic"}, c.flags...)...).Assert(t, icmd.Success)
			r.assertRemoved(project)
			assert.Assert(t, cmp.Len(r.list(), 0))
			r.assertRecovers(lastRef(t, cleaned.Stderr()), work)
		})
	}
}

func TestADamagedRegistryIsRebuilt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	registry := u.path("state/registry.json")
	u = u.with("DOCKER_SANDBOX_HOME=" + filepath.Dir(registry)).install()
	first, second := u.initRepo("first"), u.initRepo("second")
	first.start("topic")
	u.write(registry, "{")
	assertContains(t, second.start("topic").Stderr(), "registry.json.damaged", "rebuilt")
	assertContains(t, u.must("list", "--all-repos", "--format", "{{.Repository}}"), first.dir, second.dir)
	u.write(registry, "")
	assertFails(t, second.sandbox("clean", "topic"), 0, "rebuilt")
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
	r.start("topic", "--mode", "copy")
	work := r.sh("topic", unsyncedWork+describeCheckout)

	r.run("docker", "context", "update", "work", "--docker", "host="+other)
	for _, command := range [][]string{{"clean", "topic", "--worktree"}, {"start", "topic", "-d"}, {"stop", "topic"}, {"sync-out", "topic"}} {
		assertFails(t, r.sandbox(command...), 1, `context "work" now leads to another`, "DOCKER_HOST="+os.Getenv("DOCKER_HOST"))
	}
	assert.Equal(t, r.list()[0].State, "unknown")
	assert.Equal(t, home.sh("topic", describeCheckout), work)
}

func TestStartSaysThatTheVolumesAreGone(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("hooks:\n  postSyncIn: echo installed >>\"$HOME/hooks\"\n  postCreate: echo seeded >>\"$HOME/hooks\"\n")
	r.start("topic", "--mode", "copy")
	commit := r.sh("topic", unsyncedWork+"git rev-parse HEAD")
	ref := lastRef(t, r.sandbox("stop", "topic").Stderr())
	r.run(append([]string{"docker", "volume", "rm"}, r.resources("volume", r.inspect("topic").Project)...)...)

	said := r.start("topic").Stderr()
	assertContains(t, said, "is gone", "sandbox-code", ref)
	assert.Equal(t, r.sh("topic", `cat "$HOME/hooks"`), "installed\nseeded")
	for _, command := range printedCommand.FindAllStringSubmatch(said, -1) {
		r.run("sh", "-c", command[1])
	}
	assert.Equal(t, r.sh("topic", "git rev-parse HEAD; cat README.md loose.txt"), commit+"\nstaged\nloose")
	assert.Assert(t, !strings.Contains(r.start("topic").Stderr(), "gone"))
}
