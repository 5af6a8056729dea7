package gittest

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

// UseReftables makes new repositories keep their refs in a reftable, until the end of a test that
// is not parallel. It runs the git that E2E_REFTABLE_GIT names, or else the installed one.
func UseReftables(t *testing.T) {
	t.Helper()
	if git := os.Getenv("E2E_REFTABLE_GIT"); git != "" {
		// Only git itself, as its folder may have other programs.
		dir := t.TempDir()
		assert.NilError(t, os.Symlink(git, filepath.Join(dir, filepath.Base(git))))
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	assert.Equal(t, Empty(t, t.TempDir()).Git("rev-parse", "--show-ref-format"), "reftable",
		"this git has no reftables; run `make unit`, which fetches a newer one")
}
