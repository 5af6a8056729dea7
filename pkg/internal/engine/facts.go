package engine

import (
	"context"
	"maps"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/network"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// HostPlatform describes this machine, with nothing known of any engine.
func HostPlatform() Platform {
	return Platform{HostOS: runtime.GOOS, HostUser: names.User{UID: os.Getuid(), GID: os.Getgid()}}
}

// Access asks the engine what kind it is, and decides how containers get at the host's files.
func (e *Engine) Access(ctx context.Context) (Access, error) {
	info, err := e.api.Info(ctx)
	platform := HostPlatform()
	platform.OperatingSystem = info.OperatingSystem
	platform.KernelVersion = info.KernelVersion
	platform.SecurityOptions = info.SecurityOptions
	return platform.Access(), err
}

// Identity returns a value that is unique to the engine, whatever its address. Two old engines on
// one machine can share their id, so it includes their data folder.
func (e *Engine) Identity(ctx context.Context) (string, error) {
	info, err := e.api.Info(ctx)
	return names.Digest(info.ID, info.DockerRootDir)[:16], err
}

// BootID returns a value that changes when the engine restarts, or "". It is the id of the default network.
func (e *Engine) BootID(ctx context.Context) string {
	bridge, _ := e.api.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{})
	return bridge.ID
}

// Cores returns the number of CPUs that the engine's machine has.
func (e *Engine) Cores(ctx context.Context) (int, error) {
	info, err := e.api.Info(ctx)
	return info.NCPU, err
}

// Subnets returns the subnets of the engine's networks, each with its Compose project or "".
func (e *Engine) Subnets(ctx context.Context) (map[netip.Prefix]string, error) {
	networks, err := e.api.NetworkList(ctx, network.ListOptions{})
	subnets := map[netip.Prefix]string{}
	for _, n := range networks {
		for _, pool := range n.IPAM.Config {
			if subnet, err := netip.ParsePrefix(pool.Subnet); err == nil {
				subnets[subnet] = n.Labels[api.ProjectLabel]
			}
		}
	}
	return subnets, err
}

// ImageVolumes returns the volumes that each service's image declares.
func (e *Engine) ImageVolumes(ctx context.Context, p *types.Project) (map[string][]string, error) {
	volumes := map[string][]string{}
	for name, service := range p.Services {
		if service.Provider != nil {
			continue
		}
		image, err := e.api.ImageInspect(ctx, api.GetImageNameOrDefault(service, p.Name))
		if err != nil {
			return nil, err
		}
		if image.Config != nil && len(image.Config.Volumes) > 0 {
			volumes[name] = slices.Sorted(maps.Keys(image.Config.Volumes))
		}
	}
	return volumes, nil
}

// Version returns the engine's release, such as 28.5.1, and the newest API that it speaks.
func (e *Engine) Version(ctx context.Context) (release, apiVersion string, err error) {
	version, err := e.api.ServerVersion(ctx)
	return version.Version, version.APIVersion, err
}

// Describe returns, in one line, the engine's system, storage and safeguards.
func (e *Engine) Describe(ctx context.Context) (string, error) {
	info, err := e.api.Info(ctx)
	parts := []string{info.OperatingSystem, info.Architecture, "kernel " + info.KernelVersion, "storage " + info.Driver}
	for _, option := range info.SecurityOptions {
		parts = append(parts, strings.TrimPrefix(strings.Split(option, ",")[0], "name="))
	}
	return strings.Join(parts, ", "), err
}
