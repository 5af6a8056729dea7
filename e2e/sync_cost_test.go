package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
)

func newMeasuredSandbox(t *testing.T, mode string) (user, *engineProxy) {
	t.Helper()
	u := newUser(t).install()
	proxy := newEngineProxy(t, "unix", u.path("engine.sock"))
	r := u.with("DOCKER_HOST=" + proxy.host).initRepo("app")
	r.start("topic", "--mode", mode)
	return r, proxy
}

func TestLargeFileIsStreamed(t *testing.T) {
	t.Parallel()
	assertStreamed(t, 200<<20)
}

// assertStreamed syncs a file in and another out, each larger than the plugin's memory may be.
func assertStreamed(t *testing.T, size int) {
	const memoryLimit = 150e6
	r, proxy := newMeasuredSandbox(t, "copy")
	host := r.worktree("topic")
	sync := func(command string) {
		var peak int64
		execs, bytes := proxy.measure(func() { peak = r.background(command, "topic").pluginPeakMemory() })
		t.Logf("%s: %d MB crossed, and the plugin's memory peaked at %d MB", command, bytes/1e6, peak/1e6)
		assert.Check(t, execs == 1 || execs == 2, "%s made %d execs", command, execs)
		assert.Check(t, bytes >= int64(size), "%s moved only %d bytes", command, bytes)
		assert.Check(t, peak > 0 && peak < memoryLimit, "%s took %d bytes of memory", command, peak)
	}
	// Compressed, these zeros would fit in memory and prove nothing.
	commitZeros := func(name string, size int) string {
		return fmt.Sprintf("git config core.compression 0; truncate -s %d %s; git add .; git commit -qm Zeros", size, name)
	}

	host.run("sh", "-ec", commitZeros("in.bin", size))
	sync("sync-in")
	assert.Equal(t, r.sh("topic", "stat -c %s in.bin; rm in.bin"), strconv.Itoa(size))

	r.sh("topic", commitZeros("out.bin", size+1))
	sync("sync-out")
	assert.Equal(t, host.run("stat", "-c", "%s", "out.bin"), strconv.Itoa(size+1))
}
