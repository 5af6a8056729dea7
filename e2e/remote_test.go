package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// inHiddenFolder moves to a tmpfs in a private mount namespace, where the engine sees an empty folder.
// So does the test itself: only commands reach the files, and they all start in this folder.
func (u user) inHiddenFolder(name string) user {
	u.t.Helper()
	u = u.in(name)
	assert.NilError(u.t, os.Mkdir(u.dir, 0o755))
	return u.inMountNamespace(`mount -t tmpfs tmpfs "$0"`)
}

// inMountNamespace runs all later commands in the present folder, in a namespace that script has set up.
func (u user) inMountNamespace(script string) user {
	u.t.Helper()
	unshare, enter := []string{"--mount"}, []string{"nsenter", "--mount"}
	if os.Getuid() != 0 {
		unshare, enter = append(unshare, "--map-root-user"), append(enter, "--user", "--preserve-credentials")
	}
	holder := exec.Command("unshare", append(unshare, "sh", "-ec", script+"; echo; exec cat", u.dir)...)
	holder.Stderr = os.Stderr
	stdin, err := holder.StdinPipe()
	assert.NilError(u.t, err)
	stdout, err := holder.StdoutPipe()
	assert.NilError(u.t, err)
	assert.NilError(u.t, holder.Start())
	u.t.Cleanup(func() { _, _ = stdin.Close(), holder.Wait() })
	_, err = bufio.NewReader(stdout).ReadByte()
	assert.NilError(u.t, err, "this test needs root, or user namespaces")

	u.launcher = slices.Concat(enter, []string{"--target", strconv.Itoa(holder.Process.Pid), "env", "--chdir", u.dir})
	return u
}

// newRemoteRepo returns a repository that the engine cannot see, and a tcp address of that engine.
func newRemoteRepo(t *testing.T) (r user, host string) {
	t.Helper()
	proxy := newEngineProxy(t, "tcp", "127.0.0.1:0")
	r = newUser(t).install().inHiddenFolder("app").initRepo(".")
	r.configure("addons: [redis]\n") // for its port
	return r, proxy.host
}

// assertWorksRemotely starts a sandbox as remote, and then uses it as r, who has chosen another engine.
func assertWorksRemotely(r, remote user, branch, host string) {
	t := r.t
	t.Helper()
	assertFails(t, remote.sandbox("start", branch, "-d", "-y", "--mode", "mount"), 1, "the engine is remote", "--mode copy")
	started := remote.start(branch)
	assertContains(t, started.Stderr(), "copy mode", "the engine is remote")
	port := remote.inspect(branch).Ports[0].Published
	assertContains(t, started.Stdout(), "on the engine's machine", fmt.Sprintf("ssh -N -L %d:%s 127.0.0.1", port, loopback(port)))
	assertContains(t, remote.sandbox("port", branch).Stderr(), "on the engine's machine")

	image := remote.runningImage(branch)
	bind := remote.try("docker", "run", "--rm", "--mount", "type=bind,target=/git,source="+r.path(".git"), image, "true")
	assertFails(t, bind, 125, "source path does not exist")

	type placement struct{ Engine, Mode, State string }
	assert.Equal(t, decode[placement](t, r.must("inspect", branch)), placement{Engine: host, Mode: "copy", State: "running"})
	worktree := ".worktrees/" + branch
	r.git("-C", worktree, "commit", "--allow-empty", "--message", "Outside")
	r.must("sync-in", branch)
	r.sh(branch, unsyncedWork)
	r.must("stop", branch)
	r.must("sync-out", branch)
	assert.Equal(t, r.git("log", "--format=%s", "main.."+branch), "Inside\nOutside")

	occupy(t, port) // on the engine's machine, so only the engine can find that out
	assertContains(t, r.start(branch).Stderr(), fmt.Sprint("port ", port, " is taken"))
	assert.Equal(t, r.sh(branch, describeCheckout), r.run("env", "--chdir", worktree, "sh", "-ec", describeCheckout))
	moved := r.inspect(branch)
	assert.Assert(t, moved.Ports[0].Published != port)
	r.must("clean", branch)
	remote.assertRemoved(moved.Project)
	assert.Assert(t, cmp.Len(r.list(), 0))
}

// elsewhere chooses an engine that does not exist, so that only a remembered one can answer.
func (u user) elsewhere() user { return u.with("DOCKER_HOST=unix://" + u.home + "/no-engine.sock") }

func TestRemoteEngineOverTCP(t *testing.T) {
	t.Parallel()
	r, host := newRemoteRepo(t)
	assertWorksRemotely(r.elsewhere(), r.with("DOCKER_HOST="+host), "over-tcp", host)
}
