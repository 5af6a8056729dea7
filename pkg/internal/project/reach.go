package project

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// hostCapabilities let a container act on the machine, and not just on itself.
var hostCapabilities = []string{"ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO", "SYS_BOOT", "SYS_TIME", "DAC_READ_SEARCH", "BPF"}

// Reaches returns, for each service that can act outside its sandbox, the ways in which it can.
func (m *Model) Reaches() map[string][]string {
	reaches := map[string][]string{}
	for name, service := range m.project.Services {
		if ways := slices.Concat(m.privileges(service), m.sharedStorage(service), m.sharedNetworks(service)); len(ways) > 0 {
			reaches[name] = slices.Compact(slices.Sorted(slices.Values(ways)))
		}
	}
	return reaches
}

func (m *Model) privileges(service types.ServiceConfig) (ways []string) {
	build := service.Build // its Dockerfile is the branch's, which a sandbox can edit
	for way, applies := range map[string]bool{
		"privileged":     service.Privileged || slices.ContainsFunc(slices.Concat(service.PostStart, service.PreStop), func(h types.ServiceHook) bool { return h.Privileged }),
		"devices":        len(service.Devices)+len(service.DeviceCgroupRules)+len(service.Gpus) > 0,
		"provider":       service.Provider != nil,
		"use_api_socket": service.UseAPISocket,
		"external_links": len(service.ExternalLinks) > 0,

		"a build with ssh or the host's rights": build != nil && (len(build.SSH)+len(build.Entitlements) > 0 || build.Privileged || build.Network == "host"),
	} {
		if applies {
			ways = append(ways, way)
		}
	}
	for key, value := range map[string]string{
		"network_mode": service.NetworkMode, "pid": service.Pid, "ipc": service.Ipc, "uts": service.Uts, "userns_mode": service.UserNSMode, "cgroup": service.Cgroup,
	} {
		if value = m.ownReference(value); value == "host" || strings.HasPrefix(value, types.ContainerPrefix) {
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

func capabilityName(text string) string { return strings.TrimPrefix(strings.ToUpper(text), "CAP_") }

func (m *Model) sharedStorage(service types.ServiceConfig) (ways []string) {
	for _, mount := range service.Volumes {
		volume := m.project.Volumes[mount.Source]
		source, isBind := m.bindSource(mount)
		_, inRepository := m.repositoryPath(source)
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
		if from = m.ownReference(from); strings.HasPrefix(from, types.ContainerPrefix) {
			ways = append(ways, "volumes_from: "+from)
		}
	}
	return ways
}

// holdsSockets reports whether a bind gives control of the host even when read-only.
func holdsSockets(source string) bool {
	source = path.Clean(filepath.ToSlash(source))
	return strings.Contains(path.Base(source), ".sock") || slices.Contains([]string{"/", "/run", "/var", "/var/run", "/proc", "/dev"}, source) ||
		strings.HasPrefix(source, "/run/user") || strings.HasSuffix(source, "/.docker") || strings.HasSuffix(source, "/.docker/run")
}

func (m *Model) sharedNetworks(service types.ServiceConfig) (ways []string) {
	for name := range service.Networks {
		if network := m.project.Networks[name]; !isOwnNetwork(network) {
			ways = append(ways, "the external network "+network.Name)
		}
	}
	return ways
}

func isOwnNetwork(network types.NetworkConfig) bool {
	return !bool(network.External) && (network.Driver == "" || network.Driver == "bridge")
}

// ownReference turns container:NAME into service:NAME when that container is one of the project's.
func (m *Model) ownReference(reference string) string {
	rest, ok := strings.CutPrefix(reference, types.ContainerPrefix)
	container, _, _ := strings.Cut(rest, ":")
	for name, service := range m.project.Services {
		if ok && service.ContainerName == container {
			return types.ServicePrefix + name + strings.TrimPrefix(rest, container)
		}
	}
	return reference
}
