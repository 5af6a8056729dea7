package sandbox

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// registry is the per-user record of what sandboxes hold: by engine, then by id.
type registry map[string]map[string]claim

type claim struct {
	Root      string         `json:"root"`
	CommonDir string         `json:"commonDir"`
	Ports     []int          `json:"ports,omitempty"`
	Subnets   []netip.Prefix `json:"subnets,omitempty"`
}

func registryFile() (string, error) {
	dir, err := store.UserDir()
	return filepath.Join(dir, "registry.json"), err
}

func readRegistry() (registry, error) {
	file, err := registryFile()
	if err != nil {
		return nil, err
	}
	known, _, err := store.Read[registry](file)
	return known, err
}

// updateClaim changes the sandbox's entry under the registry's lock. others are
// the entries of every engine, since two addresses may lead to the same one.
func (s *Sandbox) updateClaim(ctx context.Context, change func(own *claim, others []claim) error) error {
	file, err := registryFile()
	if err != nil {
		return err
	}
	return store.Update(ctx, file, func(known *registry) error {
		var others []claim
		for _, claims := range *known {
			for id, other := range claims {
				if _, err := os.Stat(other.CommonDir); id != s.ID && err == nil {
					others = append(others, other)
				}
			}
		}
		own := (*known)[s.Engine.Host][s.ID]
		own.Root, own.CommonDir = s.Repo.Root, s.Repo.CommonDir
		if err := change(&own, others); err != nil {
			return err
		}
		if *known == nil {
			*known = registry{}
		}
		if (*known)[s.Engine.Host] == nil {
			(*known)[s.Engine.Host] = map[string]claim{}
		}
		(*known)[s.Engine.Host][s.ID] = own
		return nil
	})
}

func (s *Sandbox) releaseClaim(ctx context.Context) error {
	file, err := registryFile()
	if err != nil {
		return err
	}
	return store.Update(ctx, file, func(known *registry) error {
		delete((*known)[s.Engine.Host], s.ID)
		return nil
	})
}
