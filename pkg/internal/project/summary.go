package project

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Remapped says in a few lines how the sandbox's copy differs from the user's stack.
func Remapped(m *definition.Model, placement Placement, generated *types.Project) []string {
	found := map[string][]string{}
	note := func(heading, item string) {
		if !slices.Contains(found[heading], item) {
			found[heading] = append(found[heading], item)
		}
	}
	for _, name := range m.Project.ServiceNames() {
		if m.FromTemplate(name) {
			continue
		}
		service := m.Project.Services[name]
		if m.IsOptional(name) {
			note("not started, but there for `docker sandbox compose`", name)
			continue
		}
		after := settingsOf(generated.Services[name], placement.Environment[name])
		for _, setting := range settingsOf(service, placement.Environment[name]) {
			if len(placement.Addresses.Ports(setting.variable, setting.value)) > 0 && !slices.Contains(after, setting) && name != names.Workspace {
				note("rewritten localhost URLs", name+" "+setting.String())
			}
		}
		for _, config := range service.Ports {
			at := slices.IndexFunc(placement.Ports, definition.PortOf(name, config).Same)
			if at < 0 || config.Published == "" {
				continue
			}
			if moved := placement.Ports[at].Published; config.Published != strconv.Itoa(moved) {
				note("ports", fmt.Sprintf("%s %s is now %d", name, config.Published, moved))
			}
		}
		if service.ContainerName != "" {
			note("container names, now aliases", service.ContainerName)
		}
		if service.Build != nil && service.Image != "" {
			note("images, built for this branch", service.Image)
		}
		for _, mount := range service.Volumes {
			volume, named := m.Project.Volumes[mount.Source]
			if named && mount.Type == types.VolumeTypeVolume && !bool(volume.External) {
				note("volumes, now this sandbox's own", mount.Source)
			}
		}
		for _, network := range service.Networks {
			if network != nil && network.Ipv4Address != "" {
				note("fixed addresses, moved to a new subnet", name)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(placement.MissingPaths)) {
		if placement.MissingPaths[path] == definition.UseMainCheckout {
			note("taken from the main checkout, read-only", path)
		}
	}
	for _, name := range m.Config.Exclude {
		note("excluded", name)
	}
	var lines []string
	for _, heading := range slices.Sorted(maps.Keys(found)) {
		items := found[heading]
		if len(items) > 6 {
			items = append(items[:6:6], fmt.Sprintf("and %d more", len(items)-6))
		}
		lines = append(lines, heading+": "+strings.Join(items, ", "))
	}
	return lines
}
