//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// manyCommits makes 20 commits of 10 files each, which do not compress: 2 MB in all.
const manyCommits = `for n in $(seq 20); do
	head -c 100000 /dev/urandom | split -b 10000 - "$(git rev-parse --short HEAD)-"; git add .; git commit -qm "$n"
done`

func TestSyncCostFollowsTheChange(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"mount", "copy"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r, proxy := newMeasuredSandbox(t, mode)
			host, inside := r.worktree("topic"), r.unsyncedShell("topic")
			sync := func(command string) int64 {
				execs, bytes := proxy.measure(func() { r.must(command, "topic") })
				t.Logf("%s: %d execs, %d bytes", command, execs, bytes)
				assert.Check(t, execs == 1 || execs == 2, "%s made %d execs", command, execs)
				assert.Equal(t, inside(describeCheckout), host.checkout())
				return bytes
			}
			host.run("sh", "-ec", manyCommits)
			sync("sync-in")
			inside(manyCommits)
			assert.Check(t, sync("sync-out") < 3e6, "the host's own objects came back")
			assert.Check(t, sync("sync-out") < 1e5, "a sync with nothing new sent objects")
			assert.Check(t, sync("sync-in") < 1e5, "a sync with nothing new sent objects")
		})
	}
}
