package project

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// nameSharedImages tags each build of the template's own files by its content,
// so that it is built once and not for each branch.
func (m *Model) nameSharedImages(dir string) error {
	m.images = map[string]string{}
	for name, service := range m.project.Services {
		build := service.Build
		if build == nil || !within(m.Templates, build.Context) && (!within(dir, build.Context) || dir == m.source(m.Root)) {
			continue
		}
		content, err := digestTree(os.DirFS(build.Context))
		if err != nil {
			return fmt.Errorf("service %q: build context: %w", name, err)
		}
		parts := []string{content, build.Dockerfile, build.DockerfileInline, build.Target, service.Platform}
		for _, arg := range slices.Sorted(maps.Keys(build.Args)) {
			if value := build.Args[arg]; value != nil {
				parts = append(parts, arg, *value)
			}
		}
		m.images[name] = "docker-sandbox/" + names.Slug(name, 40) + ":" + names.Digest(parts...)[:12]
	}
	return nil
}
