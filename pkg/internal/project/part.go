package project

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
)

// WithFollowers adds to services those that live in their networks, such as their forwarders.
func WithFollowers(project *types.Project, services []string) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		return !slices.ContainsFunc(services, func(leader string) bool {
			return name == leader || project.Services[name].NetworkMode == types.ServicePrefix+leader
		})
	})
}

// Part returns some services of a project that is up. They wait only for each
// other, and take the networks and volumes as they are.
func Part(project *types.Project, services []string) (*types.Project, error) {
	part, err := project.WithSelectedServices(services, types.IgnoreDependencies)
	if err != nil {
		return nil, err
	}
	part = part.WithoutUnnecessaryResources()
	for key, network := range part.Networks {
		part.Networks[key] = types.NetworkConfig{Name: network.Name, External: true}
	}
	for key, volume := range part.Volumes {
		part.Volumes[key] = types.VolumeConfig{Name: volume.Name, External: true}
	}
	return part, nil
}

// Builders returns the services that build the images of the named ones.
func Builders(project *types.Project, services []string) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		builder := project.Services[name]
		return builder.Build == nil || !slices.ContainsFunc(services, func(user string) bool { return project.Services[user].Image == builder.Image })
	})
}
