package engine

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Layer is a build on top of another image.
type Layer struct {
	Name    string
	Context string // a folder of the unpacked templates, whose parent is named for their content
	Base    string
	Args    map[string]string
	// Fresh builds it again without the cache.
	Fresh bool
}

// EnsureLayer returns the image of a layer, which is built once for each base image.
func (e *Engine) EnsureLayer(ctx context.Context, layer Layer) (string, error) {
	base, err := e.api.ImageInspect(ctx, layer.Base)
	if err != nil {
		return "", err
	}
	parts := []string{base.ID, filepath.Base(filepath.Dir(layer.Context))}
	for _, name := range slices.Sorted(maps.Keys(layer.Args)) {
		parts = append(parts, name, layer.Args[name])
	}
	image := "docker-sandbox/" + layer.Name + ":" + names.Digest(parts...)[:12]
	build := &types.BuildConfig{
		Context: layer.Context, Dockerfile: "Dockerfile", Args: types.Mapping(layer.Args).ToMappingWithEquals(),
		Labels: types.Labels{names.LabelGlobal: "true"}, NoCache: layer.Fresh,
	}
	p := &types.Project{Name: "docker-sandbox", WorkingDir: layer.Context, Services: types.Services{
		layer.Name: {Name: layer.Name, Image: image, Build: build},
	}}
	if layer.Fresh {
		return image, e.EnsureImages(ctx, p, layer.Name)
	}
	return image, e.EnsureImages(ctx, p)
}
