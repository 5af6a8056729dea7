//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestScriptsRunWithWindowsLineEnds(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commitFiles(map[string]string{"run.sh": "set -e\necho ran\n"})
	r.git("config", "--global", "core.autocrlf", "true")
	for _, mode := range []string{"mount", "copy"} {
		r.start(mode, "--mode", mode)
		assert.Equal(t, r.sh(mode, "sh run.sh; git status --porcelain"), "ran")
		r.sh(mode, "echo 'echo more' >>run.sh; git commit -qam More")
		r.must("sync-out", mode)
		host := r.worktree(mode)
		assert.Equal(t, host.read("run.sh"), "set -e\necho ran\necho more")
		assert.Equal(t, host.git("status", "--porcelain"), "")
	}
}
