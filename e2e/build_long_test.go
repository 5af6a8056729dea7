//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestImageIsBuiltOnceWithoutBuildx(t *testing.T) {
	t.Parallel()
	assertImageIsBuiltOnce(t, hideBuildx)
}

// hideBuildx shadows a buildx that is installed for the whole machine.
func hideBuildx(r user) {
	r.t.Helper()
	if r.try("docker", "buildx", "version").ExitCode == 0 {
		r.write(buildxPlugin, "")
	}
	assert.Assert(r.t, r.try("docker", "buildx", "version").ExitCode != 0)
}
