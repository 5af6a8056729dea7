// Package alloc gives each sandbox ports and subnets that no other has, in any of the user's repositories.
package alloc

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Registry is the user's record of what sandboxes hold, in registry.json. It holds nothing
// that the sandboxes' own records lack, so a damaged or missing one is rebuilt from those.
type Registry struct {
	States *state.Store // its Repo may be nil
	// Containers lists the sandboxes' containers on the current engine. They name repositories for a rebuild.
	Containers func(context.Context) ([]engine.Container, error)
	Events     event.Reporter
}

// Claims are the registry's entries: by engine address, then by sandbox id.
type Claims map[string]map[string]Claim

// Claim is what one sandbox holds.
type Claim struct {
	Root      string         `json:"root"`
	CommonDir string         `json:"commonDir"`
	EngineID  string         `json:"engineId,omitempty"`
	Ports     []int          `json:"ports,omitempty"`
	Subnets   []netip.Prefix `json:"subnets,omitempty"`
	Hostname  string         `json:"hostname,omitempty"`
}

// IsStale reports whether the sandbox that made the claim is gone.
func (c Claim) IsStale(id string) bool { return !state.HasFiles(c.CommonDir, id) }

func (c *Claims) put(host, id string, claim Claim) {
	if *c == nil {
		*c = Claims{}
	}
	if (*c)[host] == nil {
		(*c)[host] = map[string]Claim{}
	}
	(*c)[host][id] = claim
}

func registryFile() (string, error) {
	dir, err := store.UserDir()
	return filepath.Join(dir, "registry.json"), err
}

// Locate returns where a sandbox was last started, if the registry can tell.
func Locate(id string) (_ state.Location, known bool) {
	file, _ := registryFile()
	all, _, _ := store.Read[Claims](file)
	for host, claims := range all {
		if claim, found := claims[id]; found {
			return state.Location{EngineHost: host, EngineID: claim.EngineID, GitCommonDir: claim.CommonDir}, host != ""
		}
	}
	return state.Location{}, false
}

// Claims returns every entry.
func (r *Registry) Claims(ctx context.Context) (Claims, error) {
	file, err := registryFile()
	if err != nil {
		return nil, err
	}
	all, _, err := store.Read[Claims](file)
	if errors.Is(err, store.ErrDamaged) {
		err = r.update(ctx, func(rebuilt *Claims) error {
			all = *rebuilt
			return nil
		})
	}
	return all, err
}

// Release gives up all that a sandbox holds.
func (r *Registry) Release(ctx context.Context, sandbox state.Record) error {
	return r.update(ctx, func(all *Claims) error {
		delete((*all)[sandbox.Engine.Host], sandbox.ID)
		return nil
	})
}

// ReleaseIfStale removes an entry, unless its sandbox has come back.
func (r *Registry) ReleaseIfStale(ctx context.Context, host, id string) error {
	return r.update(ctx, func(all *Claims) error {
		if (*all)[host][id].IsStale(id) {
			delete((*all)[host], id)
		}
		return nil
	})
}

// updateClaim changes a sandbox's entry. others are the entries of every engine,
// since two addresses may lead to the same one.
func (r *Registry) updateClaim(ctx context.Context, sandbox state.Record, change func(own *Claim, others []Claim) error) error {
	return r.update(ctx, func(all *Claims) error {
		var others []Claim
		for _, claims := range *all {
			for id, other := range claims {
				if _, err := os.Stat(other.CommonDir); id != sandbox.ID && err == nil {
					others = append(others, other)
				}
			}
		}
		own := (*all)[sandbox.Engine.Host][sandbox.ID]
		own.Root, own.CommonDir, own.EngineID = r.States.Repo.Root, r.States.Repo.CommonDir, sandbox.EngineID
		if err := change(&own, others); err != nil {
			return err
		}
		all.put(sandbox.Engine.Host, sandbox.ID, own)
		return nil
	})
}

// update changes the registry under its lock.
func (r *Registry) update(ctx context.Context, change func(*Claims) error) error {
	file, err := registryFile()
	if err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	var commonDirs []string
	all, found, err := store.ReadOrSetAside[Claims](file, func(notice string) {
		r.Events.Warn("%s; it is rebuilt, and a stopped sandbox of another repository may be missing from it until its next start", notice)
		commonDirs = r.findRepositories(ctx, file)
	})
	if err != nil {
		return err
	}
	if !found {
		all = r.rebuild(ctx, commonDirs)
		if err := store.Write(file, all); err != nil {
			return err
		}
	}
	if err := change(&all); err != nil {
		return err
	}
	return store.Write(file, all)
}

var storedCommonDir = regexp.MustCompile(`"commonDir":\s*("(?:[^"\\]|\\.)+")`)

// findRepositories returns the git directories that the damaged registry and the current engine's containers name.
func (r *Registry) findRepositories(ctx context.Context, file string) (commonDirs []string) {
	remains, _ := os.ReadFile(file + store.AsideSuffix)
	for _, match := range storedCommonDir.FindAllSubmatch(remains, -1) {
		var dir string
		if json.Unmarshal(match[1], &dir) == nil {
			commonDirs = append(commonDirs, dir)
		}
	}
	containers, _ := r.Containers(ctx)
	for _, c := range containers {
		if c.StateDir != "" {
			commonDirs = append(commonDirs, filepath.Dir(filepath.Dir(c.StateDir)))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(commonDirs)))
}

func (r *Registry) rebuild(ctx context.Context, commonDirs []string) (all Claims) {
	var repos []*git.Repo
	if r.States.Repo != nil {
		repos = append(repos, r.States.Repo)
	}
	for _, dir := range commonDirs {
		if repo, err := git.Open(ctx, dir); err == nil {
			repos = append(repos, repo)
		}
	}
	for _, repo := range repos {
		for _, record := range r.States.In(repo).Stored(ctx) {
			if record.Problem == nil {
				all.put(record.Engine.Host, record.ID, Claim{
					Root: repo.Root, CommonDir: repo.CommonDir, EngineID: record.EngineID,
					Ports: published(record.Ports), Subnets: sorted(record.Subnets), Hostname: record.Chosen().Hostname,
				})
			}
		}
	}
	return all
}
