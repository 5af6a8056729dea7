package gitsync

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestHostWithAReftable(t *testing.T) {
	gittest.UseReftables(t)
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		t.Run(name, func(t *testing.T) { roundTrip(t, attach(t, newMain(t), shared)) })
	}
}

func TestSyncPausesForAnOperationInAReftable(t *testing.T) {
	gittest.UseReftables(t)
	for _, operation := range []string{"cherry-pick", "revert"} {
		t.Run(operation, func(t *testing.T) {
			p := attach(t, newMain(t), false)
			first := p.host.Commit("lines.txt", "first\n")
			p.host.Commit("lines.txt", "second\n")
			p.started()
			before := p.Glance(t.Context())
			_, err := p.host.Try(operation, first)
			assert.ErrorContains(t, err, "exit status 1")
			p.host.Git("add", "lines.txt") // resolved, and not yet continued
			assert.Assert(t, p.Glance(t.Context()) != before)

			p.box.Commit("a", "a")
			assert.ErrorContains(t, stopped[*PausedError](p), "in the middle of a "+operation)
			p.host.Git(operation, "--abort")
			p.out()
			assert.Equal(t, p.host.Head(), p.box.Head())
		})
	}
}
