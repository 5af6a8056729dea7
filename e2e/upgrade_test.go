package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const upgradeStack = idleAnchor + `
services:
  store:
    <<: *idle
    env_file: store.env
    ports: ["8000:80"]
    volumes: ["data:/data"]
volumes: {data: {}}
`

// released runs a command of the last release, which must succeed, and returns its trimmed output.
func (u user) released(args ...string) string {
	u.t.Helper()
	binary := os.Getenv("E2E_RELEASED")
	assert.Assert(u.t, binary != "", "E2E_RELEASED must name the last release's binary; `make e2e` sets it")
	return u.run(append([]string{binary}, args...)...)
}

// oldSandbox is the sandbox of the branch "topic", as the last release left it.
type oldSandbox struct {
	info       sandboxInfo
	containers []string
	work       string // what describeCheckout printed in it
}

// newOldSandbox has the last release start a sandbox. It then gets data in two volumes, and
// a commit, a staged edit and an untracked file that no sync has seen.
func newOldSandbox(t *testing.T, mode string) (user, oldSandbox) {
	t.Helper()
	r, _ := newStackRepo(t, upgradeStack)
	r.commitFiles(map[string]string{"store.env": "WORD=file\n", "sandbox.yaml": "limits: {memory: 1g}\n"})
	r.released("start", "topic", "-d", "-y", "--mode", mode)
	r.released("exec", "topic", "--service", "store", "--", "sh", "-ec", "echo record >/data/file")

	old := oldSandbox{info: decode[sandboxInfo](t, r.released("inspect", "topic"))}
	old.containers = r.resources("container", old.info.Project)
	assert.Assert(t, cmp.Len(old.info.Ports, 1))
	old.work = r.run("docker", "exec", old.info.Project+"-workspace-1",
		"sh", "-ec", "echo note >~/file\n"+unsyncedWork+describeCheckout)
	assert.Assert(t, r.tip("topic") != old.commit())
	return r, old
}

func (s oldSandbox) commit() string { return strings.Fields(s.work)[0] }

// assertListed checks that today's plugin describes the sandbox as the last release did.
func (u user) assertListed(old oldSandbox, state string) {
	u.t.Helper()
	want := old.info
	want.State = state
	assert.Check(u.t, cmp.DeepEqual(u.list(), []sandboxInfo{want}))
	assert.Check(u.t, cmp.DeepEqual(u.inspect("topic"), want))
}

// startTimes returns when each container was last started.
func (u user) startTimes(containers []string) string {
	u.t.Helper()
	return u.run(slices.Concat([]string{"docker", "inspect", "--format", "{{.State.StartedAt}}"}, containers)...)
}

func TestUpgradeGoesOnWithASandboxOfTheLastRelease(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ mode, state string }{
		{"mount", "running"}, {"mount", "stopped"}, {"copy", "running"}, {"copy", "stopped"},
	} {
		t.Run(c.mode+" "+c.state, func(t *testing.T) {
			t.Parallel()
			r, old := newOldSandbox(t, c.mode)
			host := r.worktree("topic")
			started := r.startTimes(old.containers)
			if c.state == "stopped" {
				r.released("stop", "topic")
			}
			r.assertListed(old, c.state)

			r.start("topic")
			r.assertListed(old, "running")
			if c.state == "running" {
				assert.Check(t, cmp.DeepEqual(r.resources("container", old.info.Project), old.containers))
				assert.Check(t, cmp.Equal(r.startTimes(old.containers), started), "a container was restarted")
			}
			published := r.run("docker", "port", old.info.Project+"-store-1", "80")
			assert.Check(t, cmp.Equal(published, fmt.Sprint("127.0.0.1:", old.info.Ports[0].Published)))
			assert.Check(t, cmp.Equal(r.shIn("topic", "store", "echo $WORD $(cat /data/file)"), "file record"))
			assert.Equal(t, r.sh("topic", "cat ~/file\n"+describeCheckout), "note\n"+old.work)

			r.must("sync-out", "topic")
			assert.Equal(t, r.tip("topic"), old.commit())
			if c.mode == "copy" { // in mount mode each side has an index of its own
				assert.Equal(t, host.checkout(), old.work)
			}
			later := host.commit("later.txt", "After the upgrade")
			r.must("sync-in", "topic", "--uncommitted")
			assert.Equal(t, r.sh("topic", "git rev-parse HEAD; cat loose.txt"), later+"\nloose")

			r.must("stop", "topic")
			r.must("clean", "topic")
			r.assertRemoved(old.info.Project)
			assert.Equal(t, r.git("rev-parse", "topic", "topic^"), later+"\n"+old.commit())
			assert.Equal(t, host.read("README.md")+" "+host.read("loose.txt"), "staged loose")
		})
	}
}

// No start has brought this sandbox's records up to date.
func TestUpgradeCleanSavesTheWorkOfASandboxOfTheLastRelease(t *testing.T) {
	t.Parallel()
	r, old := newOldSandbox(t, "copy")
	// Plain docker, as after a reboot: `docker sandbox stop` would save the work itself.
	r.run(append([]string{"docker", "kill"}, old.containers...)...)

	cleaned := r.sandbox("clean", "topic")
	assertFails(t, cleaned, 0, "Saved")
	r.assertRemoved(old.info.Project)
	r.assertRecovers(lastRef(t, cleaned.Stderr()), old.work)
}
