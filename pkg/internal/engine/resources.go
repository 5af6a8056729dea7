package engine

import (
	"context"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Resource is a container, a network or a volume of a Compose project.
type Resource struct {
	Kind    string // as the docker command names it
	Name    string
	Project string
	Ours    bool // it has a sandbox's label
}

// Resources lists what Compose projects hold, in an order in which it can be removed.
func (e *Engine) Resources(ctx context.Context) ([]Resource, error) {
	var resources []Resource
	add := func(kind, name string, labels map[string]string) {
		resources = append(resources, Resource{
			Kind: kind, Name: name, Project: labels[api.ProjectLabel], Ours: labels[names.LabelID] != "",
		})
	}
	filter := labelFilter(api.ProjectLabel)
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filter})
	if err != nil {
		return nil, err
	}
	for _, c := range containers {
		add("container", c.ID[:min(len(c.ID), 12)], c.Labels)
	}
	networks, err := e.api.NetworkList(ctx, network.ListOptions{Filters: filter})
	if err != nil {
		return nil, err
	}
	for _, n := range networks {
		add("network", n.Name, n.Labels)
	}
	volumes, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: filter})
	for _, v := range volumes.Volumes {
		add("volume", v.Name, v.Labels)
	}
	return resources, err
}
