package definition

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// hostCapabilities let a container act on the machine, and not just on itself.
var hostCapabilities = []string{
	"ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO", "SYS_BOOT", "SYS_TIME", "DAC_READ_SEARCH", "BPF",
}

// HostAccess returns, for each service that can act outside its sandbox, the ways in which it can.
func (m *Model) HostAccess() map[string][]string {
	access := map[string][]string{}
	for name, service := range m.Project.Services {
		if ways := m.waysToHost(service); len(ways) > 0 {
			access[name] = ways
		}
	}
	return access
}

func (m *Model) waysToHost(service types.ServiceConfig) []string {
	ways := slices.Concat(m.privileges(service), m.sharedStorage(service), m.sharedNetworks(service))
	if service.Name == names.Workspace && m.DevContainer != nil {
		ways = append(ways, m.agentsWaysToHost(service)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ways)))
}

// agentsWaysToHost are those that count only where an agent works: reading the user's files, and any privilege.
func (m *Model) agentsWaysToHost(service types.ServiceConfig) (ways []string) {
	for _, mount := range service.Volumes {
		if m.MountsHost(mount) && !m.SharesStorage(mount) {
			source, _ := m.BindSource(mount)
			ways = append(ways, "a read-only bind of "+source)
		}
	}
	for _, capability := range service.CapAdd {
		ways = append(ways, "cap_add: "+capability)
	}
	for _, option := range service.SecurityOpt {
		ways = append(ways, "security_opt: "+option)
	}
	return ways
}

func (m *Model) privileges(service types.ServiceConfig) (ways []string) {
	hooks := slices.Concat(service.PostStart, service.PreStop)
	privilegedHook := slices.ContainsFunc(hooks, func(hook types.ServiceHook) bool { return hook.Privileged })
	settings := map[string]bool{
		"privileged":     service.Privileged || privilegedHook,
		"devices":        len(service.Devices)+len(service.DeviceCgroupRules)+len(service.Gpus) > 0,
		"provider":       service.Provider != nil,
		"use_api_socket": service.UseAPISocket,
		"external_links": len(service.ExternalLinks) > 0,

		"a build with ssh or the host's rights": isPrivilegedBuild(service.Build),
	}
	for way, applies := range settings {
		if applies {
			ways = append(ways, way)
		}
	}
	namespaces := map[string]string{
		"network_mode": service.NetworkMode,
		"pid":          service.Pid,
		"ipc":          service.Ipc,
		"uts":          service.Uts,
		"userns_mode":  service.UserNSMode,
		"cgroup":       service.Cgroup,
	}
	for key, value := range namespaces {
		value = m.OwnReference(value)
		if value == "host" || strings.HasPrefix(value, types.ContainerPrefix) {
			ways = append(ways, key+": "+value)
		}
	}
	for _, capability := range service.CapAdd {
		if slices.Contains(hostCapabilities, capabilityName(capability)) {
			ways = append(ways, "cap_add: "+capability)
		}
	}
	return ways
}

// isPrivilegedBuild counts as host access because the Dockerfile is the branch's, which a sandbox can edit.
func isPrivilegedBuild(build *types.BuildConfig) bool {
	return build != nil && (len(build.SSH)+len(build.Entitlements) > 0 || build.Privileged || build.Network == "host")
}

func capabilityName(text string) string { return strings.TrimPrefix(strings.ToUpper(text), "CAP_") }

// SharesStorage reports whether a mount gives access to storage outside the sandbox.
func (m *Model) SharesStorage(mount types.ServiceVolumeConfig) bool {
	return len(m.sharedStorage(types.ServiceConfig{Volumes: []types.ServiceVolumeConfig{mount}})) > 0
}

func (m *Model) sharedStorage(service types.ServiceConfig) (ways []string) {
	for _, mount := range service.Volumes {
		volume := m.Project.Volumes[mount.Source]
		source, isBind := m.BindSource(mount)
		_, inRepository := m.RepositoryPath(source)
		switch {
		case mount.Type == types.VolumeTypeNamedPipe, isBind && !inRepository && holdsSockets(source):
			ways = append(ways, "the host's sockets at "+source)
		case isBind && !inRepository && !mount.ReadOnly:
			ways = append(ways, "a writable bind of "+source)
		case isBind, mount.Type != types.VolumeTypeVolume:
		case bool(volume.External):
			ways = append(ways, "the external volume "+volume.Name)
		case volume.DriverOpts["device"] != "" && volume.DriverOpts["type"] != "tmpfs":
			ways = append(ways, "a volume on "+volume.DriverOpts["device"])
		}
	}
	for _, from := range service.VolumesFrom {
		from = m.OwnReference(from)
		if strings.HasPrefix(from, types.ContainerPrefix) {
			ways = append(ways, "volumes_from: "+from)
		}
	}
	return ways
}

// holdsSockets reports whether a bind gives control of the host even when read-only.
func holdsSockets(source string) bool {
	source = path.Clean(filepath.ToSlash(source))
	return strings.Contains(path.Base(source), ".sock") ||
		slices.Contains([]string{"/", "/run", "/var", "/var/run", "/proc", "/dev"}, source) ||
		strings.HasPrefix(source, "/run/user") ||
		strings.HasSuffix(source, "/.docker") ||
		strings.HasSuffix(source, "/.docker/run")
}

func (m *Model) sharedNetworks(service types.ServiceConfig) (ways []string) {
	for name := range service.Networks {
		if network := m.Project.Networks[name]; !IsOwnNetwork(network) {
			ways = append(ways, "the external network "+network.Name)
		}
	}
	return ways
}

// OwnReference turns container:NAME into service:NAME when that container is one of the project's.
func (m *Model) OwnReference(reference string) string {
	rest, ok := strings.CutPrefix(reference, types.ContainerPrefix)
	container, _, _ := strings.Cut(rest, ":")
	for name, service := range m.Project.Services {
		if ok && service.ContainerName == container {
			return types.ServicePrefix + name + strings.TrimPrefix(rest, container)
		}
	}
	return reference
}

// CheckContainable returns an error that names every service that could bypass the gateway.
func (m *Model) CheckContainable() error {
	if _, taken := m.Project.Services[gateway.Service]; taken {
		return fmt.Errorf("the service name %q is ours; rename that service", gateway.Service)
	}
	var problems []error
	for _, name := range m.Project.ServiceNames() {
		ways := m.waysAroundGateway(m.Project.Services[name])
		if len(ways) > 0 {
			problem := fmt.Errorf("service %q cannot be contained, because of %s", name, strings.Join(ways, ", "))
			problems = append(problems, problem)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w\nList it under `exclude` in %s, or remove network.allow",
		errors.Join(problems...), config.FileName)
}

func (m *Model) waysAroundGateway(service types.ServiceConfig) []string {
	ways := m.waysToHost(service)
	mode := m.OwnReference(service.NetworkMode)
	if len(ways) == 0 && mode != "" && mode != "none" && !strings.HasPrefix(mode, types.ServicePrefix) {
		ways = append(ways, "network_mode: "+mode)
	}
	if slices.Contains(m.Config.Share, service.Name) {
		ways = append(ways, "its entry under `share`")
	}
	for _, capability := range service.CapAdd {
		if slices.Contains([]string{"NET_ADMIN", "NET_RAW"}, capabilityName(capability)) {
			ways = append(ways, "cap_add: "+capability)
		}
	}
	return ways
}
