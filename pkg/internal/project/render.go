package project

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// LoadSaved reads a project that Render wrote.
func LoadSaved(ctx context.Context, file string) (*types.Project, error) {
	details := types.ConfigDetails{WorkingDir: filepath.Dir(file), ConfigFiles: types.ToConfigFiles([]string{file})}
	return loader.LoadWithContext(ctx, details, loader.WithSkipValidation, func(options *loader.Options) {
		options.SkipResolveEnvironment = true
	})
}

// Render writes a project as a Compose file in format "yaml" or "json". Variables
// that pass through from the host appear by name only.
func Render(project *types.Project, format string) (content []byte, err error) {
	if len(project.DisabledServices) > 0 { // Compose would leave them out
		whole := *project
		whole.Services = project.AllServices()
		project = &whole
	}
	switch format {
	case "yaml":
		content, err = project.MarshalYAML()
	case "json":
		content, err = project.MarshalJSON()
		content = append(content, '\n')
	default:
		return nil, fmt.Errorf("unknown format %q; use yaml or json", format)
	}
	// Values are final, but Compose interpolates whatever it reads.
	return bytes.ReplaceAll(content, []byte("$"), []byte("$$")), err
}

// ForPlainCompose returns the project for a `docker compose` that the user runs themselves.
// Its `down --volumes` leaves the volumes that can hold the only copy of some work.
func ForPlainCompose(project *types.Project) *types.Project {
	safe := *project
	safe.Volumes = maps.Clone(project.Volumes)
	for key, volume := range safe.Volumes {
		if names.IsRepositoryVolume(key) || key == names.HomeVolume {
			safe.Volumes[key] = types.VolumeConfig{Name: volume.Name, External: true}
		}
	}
	return &safe
}
