package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// registry is the per-user record of what sandboxes hold: by engine, then by id.
type registry map[string]map[string]claim

type claim struct {
	Root      string         `json:"root"`
	CommonDir string         `json:"commonDir"`
	EngineID  string         `json:"engineId,omitempty"`
	Ports     []int          `json:"ports,omitempty"`
	Subnets   []netip.Prefix `json:"subnets,omitempty"`
}

func registryFile() (string, error) {
	dir, err := store.UserDir()
	return filepath.Join(dir, "registry.json"), err
}

// claimOf returns the engine's address and the claim of a sandbox, if the registry can tell them.
func claimOf(id string) (host string, held claim) {
	file, _ := registryFile()
	known, _, _ := store.Read[registry](file)
	for host, claims := range known {
		if held, found := claims[id]; found {
			return host, held
		}
	}
	return "", claim{}
}

func (r *registry) put(host, id string, held claim) {
	if *r == nil {
		*r = registry{}
	}
	if (*r)[host] == nil {
		(*r)[host] = map[string]claim{}
	}
	(*r)[host][id] = held
}

func (m *Manager) readRegistry(ctx context.Context) (known registry, err error) {
	file, err := registryFile()
	if err != nil {
		return nil, err
	}
	if known, _, err = store.Read[registry](file); errors.Is(err, store.ErrDamaged) {
		err = m.updateRegistry(ctx, func(rebuilt *registry) error {
			known = *rebuilt
			return nil
		})
	}
	return known, err
}

// updateRegistry changes the registry under its lock. It holds nothing that the
// sandboxes' own records lack, so a damaged or missing one is rebuilt from those.
func (m *Manager) updateRegistry(ctx context.Context, change func(*registry) error) error {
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
	known, found, err := store.ReadOrSetAside[registry](file, func(notice string) {
		m.Events.Warn("%s; it is rebuilt, and a stopped sandbox of another repository may be missing from it until its next start", notice)
		commonDirs = m.traceRepositories(ctx, file)
	})
	if err != nil {
		return err
	}
	if !found {
		known = m.rebuildRegistry(ctx, commonDirs)
		if err := store.Write(file, known); err != nil {
			return err
		}
	}
	if err := change(&known); err != nil {
		return err
	}
	return store.Write(file, known)
}

var storedCommonDir = regexp.MustCompile(`"commonDir":\s*("(?:[^"\\]|\\.)+")`)

// traceRepositories returns the git directories that the remains of the registry and the current engine's containers name.
func (m *Manager) traceRepositories(ctx context.Context, file string) (commonDirs []string) {
	remains, _ := os.ReadFile(file + store.AsideSuffix)
	for _, match := range storedCommonDir.FindAllSubmatch(remains, -1) {
		var dir string
		if json.Unmarshal(match[1], &dir) == nil {
			commonDirs = append(commonDirs, dir)
		}
	}
	byProject, _ := m.containersByProject(ctx, m.Engines.Current())
	for _, containers := range byProject {
		commonDirs = append(commonDirs, filepath.Dir(filepath.Dir(containers[0].StateDir)))
	}
	return slices.Compact(slices.Sorted(slices.Values(commonDirs)))
}

func (m *Manager) rebuildRegistry(ctx context.Context, commonDirs []string) (known registry) {
	repos := []*git.Repo{m.Repo}
	for _, dir := range commonDirs {
		if repo, err := git.Open(ctx, dir); err == nil {
			repos = append(repos, repo)
		}
	}
	for _, repo := range repos {
		if repo == nil {
			continue
		}
		for _, state := range readStates(ctx, repo) {
			if state.Problem != nil {
				continue
			}
			held := claim{Root: repo.Root, CommonDir: repo.CommonDir, EngineID: state.EngineID, Subnets: slices.SortedFunc(maps.Values(state.Subnets), netip.Prefix.Compare)}
			for _, port := range state.Ports {
				held.Ports = append(held.Ports, port.Published)
			}
			known.put(state.Engine.Host, state.ID, held)
		}
	}
	return known
}

// updateClaim changes the sandbox's entry. others are the entries of every engine,
// since two addresses may lead to the same one.
func (s *Sandbox) updateClaim(ctx context.Context, change func(own *claim, others []claim) error) error {
	return s.updateRegistry(ctx, func(known *registry) error {
		var others []claim
		for _, claims := range *known {
			for id, other := range claims {
				if _, err := os.Stat(other.CommonDir); id != s.ID && err == nil {
					others = append(others, other)
				}
			}
		}
		own := (*known)[s.Engine.Host][s.ID]
		own.Root, own.CommonDir, own.EngineID = s.Repo.Root, s.Repo.CommonDir, s.EngineID
		if err := change(&own, others); err != nil {
			return err
		}
		known.put(s.Engine.Host, s.ID, own)
		return nil
	})
}

func (s *Sandbox) releaseClaim(ctx context.Context) error {
	return s.updateRegistry(ctx, func(known *registry) error {
		delete((*known)[s.Engine.Host], s.ID)
		return nil
	})
}
