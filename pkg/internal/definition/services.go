package definition

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// NoServiceError means that every service of the user's stack has a profile, and none of those is on.
type NoServiceError struct {
	Files    []string
	Profiles []string
}

func (e *NoServiceError) Error() string {
	return fmt.Sprintf("every service of %s has a profile, so none would run; choose from %s with "+
		"`variables: {COMPOSE_PROFILES: %s}` in %s, or run none with `compose: []`",
		strings.Join(e.Files, ", "), strings.Join(e.Profiles, ", "), e.Profiles[0], config.FileName)
}

// checkSomeServiceRuns is for the user's stack as Compose has loaded it.
func (m *Model) checkSomeServiceRuns(stack *types.Project) error {
	if len(stack.Services) > 0 || len(stack.DisabledServices) == 0 || m.DevContainer != nil && m.DevContainer.Service != "" {
		return nil
	}
	problem := &NoServiceError{Files: m.Adopted, Profiles: slices.Sorted(slices.Values(stack.DisabledServices.GetProfiles()))}
	if m.FirstRelease {
		m.notice("Note: %v.", problem)
		return nil
	}
	return problem
}

// IsOptional reports whether a service runs only when the user asks Compose for it, as one whose profile is off.
func (m *Model) IsOptional(service string) bool { return len(m.Project.Services[service].Profiles) > 0 }

// addOptionalServices puts the services whose profiles are off among the others. From then on only those have profiles.
func (m *Model) addOptionalServices() {
	for name, service := range m.Project.Services {
		service.Profiles = nil
		m.Project.Services[name] = service
	}
	for name, service := range Union(m.Project.DisabledServices, m.Project.Services) {
		if !m.FromTemplate(name) {
			m.OwnPorts = append(m.OwnPorts, publishedPorts(service)...)
		}
		if !m.FirstRelease {
			m.Project.Services[name] = service
		}
	}
	m.Project.DisabledServices = nil
}

func publishedPorts(service types.ServiceConfig) (ports []int) {
	for _, config := range service.Ports {
		if port, err := strconv.Atoi(config.Published); err == nil && config.Protocol != "udp" {
			ports = append(ports, port)
		}
	}
	return ports
}

func (m *Model) mayReachHost(service string, ways []string) bool {
	if len(ways) > 0 && m.Contained() {
		return false
	}
	return len(ways) == 0 || slices.Contains(m.Config.Share, service) || m.MayReachHost != nil && m.MayReachHost(service, ways)
}

// withheldServices returns the optional services that would reach the host without the user's word.
// A start does not ask about them, as it does not run them.
func (m *Model) withheldServices() (withheld []string) {
	for _, name := range m.Project.ServiceNames() {
		if !m.IsOptional(name) {
			continue
		}
		ways := m.waysToHost(m.Project.Services[name])
		if m.Contained() {
			ways = m.waysAroundGateway(m.Project.Services[name])
		}
		if !m.mayReachHost(name, ways) && !slices.Contains(m.Config.Exclude, name) {
			withheld = append(withheld, name)
			m.notice("The service %s is not there for `docker sandbox compose`, as it reaches the host, through %s; %s.",
				name, strings.Join(ways, ", "), m.shareAdvice(name))
		}
	}
	return withheld
}

func (m *Model) shareAdvice(service string) string {
	if m.Contained() {
		return "network.allow rules that out"
	}
	return fmt.Sprintf("`share: [%s]` in %s allows that", service, config.FileName)
}

// checkServiceLists refuses a mistake under `exclude` or `share`.
func (m *Model) checkServiceLists() error {
	known := slices.Concat(m.Project.ServiceNames(), m.Project.DisabledServiceNames())
	for key, listed := range map[string][]string{"exclude": m.Config.Exclude, "share": m.Config.Share} {
		for _, name := range listed {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%s: %s: there is no service %q; did you mean %q?",
					config.FileName, key, name, config.Nearest(name, known))
			}
		}
	}
	if slices.Contains(m.Config.Exclude, names.Workspace) {
		return fmt.Errorf("%s: exclude: every sandbox needs its %s", config.FileName, names.Workspace)
	}
	return nil
}

// exclude removes the services under `exclude`, along with what only they used.
func (m *Model) exclude() error {
	gone := slices.Concat(m.Config.Exclude, m.withheldServices())
	for name, service := range m.Project.Services {
		if m.IsOptional(name) && slices.Contains(gone, strings.TrimPrefix(service.NetworkMode, types.ServicePrefix)) {
			gone = append(gone, name)
		}
	}
	excluded := func(name string) bool { return slices.Contains(gone, name) }
	refersToExcluded := func(reference string) bool { return excluded(strings.Split(reference, ":")[0]) }

	maps.DeleteFunc(m.Project.Services, func(name string, _ types.ServiceConfig) bool { return excluded(name) })
	m.Addons = slices.DeleteFunc(m.Addons, excluded)
	for name, service := range m.Project.Services {
		if other, ok := strings.CutPrefix(service.NetworkMode, types.ServicePrefix); ok && excluded(other) {
			return fmt.Errorf("service %q uses the network of %q, which is excluded; exclude both, or neither",
				name, other)
		}
		maps.DeleteFunc(service.DependsOn, func(other string, _ types.ServiceDependency) bool {
			return m.Project.Services[other].Name == "" || m.IsOptional(other) && !m.IsOptional(name)
		})
		service.Links = slices.DeleteFunc(service.Links, refersToExcluded)
		service.VolumesFrom = slices.DeleteFunc(service.VolumesFrom, refersToExcluded)
		m.Project.Services[name] = service
	}
	m.Project = m.Project.WithoutUnnecessaryResources()
	return nil
}

func (m *Model) checkWorkspaceService() error {
	name := m.Config.Workspace.Service
	_, known := m.Project.Services[name]
	switch {
	case name == "":
		return nil
	case m.IsOptional(name):
		return fmt.Errorf("%s: workspace.service: the profile of %q is off; add `variables: {COMPOSE_PROFILES: %s}`",
			config.FileName, name, m.Project.Services[name].Profiles[0])
	case !known || name == names.Workspace:
		return fmt.Errorf("%s: workspace.service: %q is no other service; did you mean %q?",
			config.FileName, name, config.Nearest(name, m.Project.ServiceNames()))
	case m.Config.Workspace.Image != "":
		return fmt.Errorf("%s: set either workspace.service or workspace.image", config.FileName)
	}
	return nil
}
