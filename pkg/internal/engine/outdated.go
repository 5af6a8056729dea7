package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
)

// Outdated returns the running services whose containers Create would replace or remove. It changes nothing.
func (e *Engine) Outdated(ctx context.Context, p *types.Project) (services []string, err error) {
	if p, err = labelled(p); err != nil {
		return nil, err
	}
	if err := e.unmaskProxy(ctx, p); err != nil {
		return nil, err
	}
	changedNetworks, err := e.changedNetworks(ctx, p)
	if err != nil {
		return nil, err
	}
	running, err := e.api.ContainerList(ctx, container.ListOptions{Filters: projectFilter(p.Name)})
	if err != nil {
		return nil, err
	}
	for _, c := range running {
		if c.Labels[api.OneoffLabel] == "True" {
			continue
		}
		if _, isOff := p.DisabledServices[c.Labels[api.ServiceLabel]]; isOff { // Compose leaves it as it is
			continue
		}
		service, kept := p.Services[c.Labels[api.ServiceLabel]]
		outdated := !kept || slices.ContainsFunc(changedNetworks, func(key string) bool {
			_, isOn := service.Networks[key]
			return isOn
		})
		if !outdated {
			if outdated, err = e.differs(ctx, p.Name, service, c.Labels); err != nil {
				return nil, err
			}
		}
		if outdated {
			services = append(services, c.Labels[api.ServiceLabel])
		}
	}
	return services, nil
}

// differs compares a service with the labels that Compose gave its container.
func (e *Engine) differs(ctx context.Context, project string, service types.ServiceConfig, labels map[string]string) (bool, error) {
	image, err := e.api.ImageInspect(ctx, api.GetImageNameOrDefault(service, project))
	if err != nil && !errdefs.IsNotFound(err) {
		return false, err
	}
	// Compose hashes such a service with the other container's id in it, so only its image can be compared.
	refersToAnother := len(service.VolumesFrom) > 0 || slices.ContainsFunc([]string{service.NetworkMode, service.Ipc, service.Pid},
		func(mode string) bool { return strings.HasPrefix(mode, types.ServicePrefix) })
	hash, err := compose.ServiceHash(service)
	return image.ID != labels[api.ImageDigestLabel] || !refersToAnother && hash != labels[api.ConfigHashLabel], err
}

// changedNetworks returns the keys of the networks that Compose would make anew, for which it stops all that is on them.
func (e *Engine) changedNetworks(ctx context.Context, p *types.Project) (keys []string, err error) {
	present, err := e.api.NetworkList(ctx, network.ListOptions{Filters: projectFilter(p.Name)})
	if err != nil {
		return nil, err
	}
	for _, made := range present {
		key, madeHash := made.Labels[api.NetworkLabel], made.Labels[api.ConfigHashLabel]
		wanted, kept := p.Networks[key]
		hash, err := compose.NetworkHash(&wanted)
		if err != nil {
			return nil, err
		}
		if kept && madeHash != "" && hash != madeHash {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
