package gitsync

import (
	"os"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// hideFromUntrackedCache writes a file as if within the second in which git looked at its folder.
func hideFromUntrackedCache(t *testing.T, d gittest.Dir, name string) {
	t.Helper()
	for key, value := range map[string]string{"core.untrackedCache": "true", "core.trustctime": "false"} {
		d.Git("config", key, value)
	}
	then := time.Now().Add(-time.Hour)
	assert.NilError(t, os.Chtimes(d.Path, then, then))
	d.Git("status")
	d.Write(name, "precious")
	assert.NilError(t, os.Chtimes(d.Path, then, then))
	assert.Equal(t, d.Git("status", "--porcelain"), "", "git's cache has noticed the file")
}

func TestSnapshotDoesNotTrustTheUntrackedCache(t *testing.T) {
	p := copied(t)
	hideFromUntrackedCache(t, p.box, "new")
	p.out()
	assert.Equal(t, p.host.Read("new"), "precious")
}

func TestSnapshotSurvivesDamageToItsKeptIndex(t *testing.T) {
	p := copied(t)
	p.out()
	assert.NilError(t, os.Truncate(p.box.Join(".git/sandbox-seen"), 0))
	p.box.Write("new", "precious")
	p.out()
	p.assertSame()
}
