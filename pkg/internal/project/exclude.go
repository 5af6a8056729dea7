package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// exclude leaves services out, along with what only they used.
func (m *Model) exclude() error {
	known := slices.Concat(m.project.ServiceNames(), m.project.DisabledServiceNames())
	for key, names := range map[string][]string{"exclude": m.Config.Exclude, "share": m.Config.Share} {
		for _, name := range names {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%s: %s: there is no service %q; did you mean %q?", config.FileName, key, name, config.Nearest(name, known))
			}
		}
	}
	if slices.Contains(m.Config.Exclude, names.Workspace) {
		return fmt.Errorf("%s: exclude: every sandbox needs its %s", config.FileName, names.Workspace)
	}
	excluded := func(name string) bool { return slices.Contains(m.Config.Exclude, name) }
	maps.DeleteFunc(m.project.Services, func(name string, _ types.ServiceConfig) bool { return excluded(name) })
	m.addons = slices.DeleteFunc(m.addons, excluded)
	for name, service := range m.project.Services {
		if other, ok := strings.CutPrefix(service.NetworkMode, types.ServicePrefix); ok && excluded(other) {
			return fmt.Errorf("service %q uses the network of %q, which is excluded; exclude both, or neither", name, other)
		}
		maps.DeleteFunc(service.DependsOn, func(other string, _ types.ServiceDependency) bool { return m.project.Services[other].Name == "" })
		namesExcluded := func(reference string) bool { return excluded(strings.Split(reference, ":")[0]) }
		service.Links, service.VolumesFrom = slices.DeleteFunc(service.Links, namesExcluded), slices.DeleteFunc(service.VolumesFrom, namesExcluded)
		service.Profiles = nil
		m.project.Services[name] = service
	}
	m.project.DisabledServices = nil
	m.project = m.project.WithoutUnnecessaryResources()
	return nil
}
