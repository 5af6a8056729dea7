package alloc

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Hostname returns the plainest DNS label for a sandbox that is not among those taken.
func Hostname(repository string, sandbox state.Record, taken []string) string {
	branch := names.Slug(sandbox.Branch, 40)
	for _, label := range []string{branch, branch + "-" + names.Slug(filepath.Base(repository), 20)} {
		if !slices.Contains(taken, label) {
			return label
		}
	}
	return sandbox.ID
}

// ClaimHostname chooses a label that none of the user's other sandboxes has, and reserves it.
func (r *Registry) ClaimHostname(ctx context.Context, sandbox state.Record) (label string, err error) {
	err = r.updateClaim(ctx, sandbox, func(own *Claim, others []Claim) error {
		var taken []string
		for _, other := range others {
			taken = append(taken, other.Hostname)
		}
		label = cmp.Or(sandbox.Chosen().Hostname, Hostname(r.States.Repo.Root, sandbox, taken))
		own.Hostname = label
		return nil
	})
	return label, err
}
