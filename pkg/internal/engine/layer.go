package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/platforms"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/image"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Layer is a build on top of another image.
type Layer struct {
	Name    string
	Context string // a folder of the unpacked templates, whose parent is named for their content
	// Files are added to a copy of Context. Builders would expand parts of the same text in an argument.
	Files map[string]string
	Base  string
	// BaseArgument is the one of Args that On sets. The default is IMAGE.
	BaseArgument string
	// Platform chooses among those that Base has. All stages are built for the same one.
	Platform string
	Args     map[string]string
	// Image, if set, is the result's name, and the engine need not have Base yet.
	Image string
	// Fresh builds it again without the cache.
	Fresh bool
}

// On returns the layer on top of an image.
func (l Layer) On(base, platform string) Layer {
	l.Base, l.Platform = base, platform
	l.Args = maps.Collect(maps.All(l.Args))
	l.Args[cmp.Or(l.BaseArgument, "IMAGE")] = base
	return l
}

// EnsureLayer returns the image of a layer, which is built once for each base image.
func (e *Engine) EnsureLayer(ctx context.Context, layer Layer) (string, error) {
	labels := types.Labels{names.LabelGlobal: "true"}
	if layer.Image == "" {
		base, err := e.api.ImageInspect(ctx, layer.Base)
		if err != nil {
			return "", err
		}
		layer.Platform = cmp.Or(layer.Platform, platforms.Format(platformOfImage(base)))
		layer.Image = layer.imageOn(base.ID)
		if isOfBranch(base) { // each branch has its own name and id for the same content
			layer.Image = layer.withoutBaseName().imageOn(contentOf(base))
			labels[names.LabelOnBranch] = "true"
		}
	}
	if present, err := e.HasImageFor(ctx, layer.Image, layer.Platform); err != nil || present && !layer.Fresh {
		return layer.Image, err
	}
	if len(layer.Files) > 0 {
		dir, err := os.MkdirTemp("", "docker-sandbox-layer-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		if err := layer.writeContext(dir); err != nil {
			return "", err
		}
		layer.Context = dir
	}
	build := &types.BuildConfig{
		Context: layer.Context, Dockerfile: "Dockerfile", Args: types.Mapping(layer.Args).ToMappingWithEquals(),
		Labels: labels, NoCache: layer.Fresh,
	}
	p := &types.Project{Name: names.SharedProject, WorkingDir: layer.Context, Services: types.Services{
		layer.Name: {Name: layer.Name, Image: layer.Image, Platform: layer.Platform, Build: build},
	}}
	if layer.Fresh {
		return layer.Image, e.EnsureImages(ctx, p, layer.Name)
	}
	return layer.Image, e.EnsureImages(ctx, p)
}

// imageOn names the result by all that goes into it.
func (l Layer) imageOn(baseID string) string {
	parts := []string{baseID, l.Platform, filepath.Base(filepath.Dir(l.Context))}
	for _, values := range []map[string]string{l.Args, l.Files} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, name, values[name])
		}
	}
	return "docker-sandbox/" + l.Name + ":" + names.Digest(parts...)[:12]
}

func (l Layer) withoutBaseName() Layer {
	l.Args = maps.Clone(l.Args)
	maps.DeleteFunc(l.Args, func(_, value string) bool { return value == l.Base })
	return l
}

// isOfBranch reports whether an image was built for one sandbox, or on top of such a one.
func isOfBranch(inspected image.InspectResponse) bool {
	return inspected.Config != nil &&
		(names.IsSandboxProject(inspected.Config.Labels[api.ProjectLabel]) || inspected.Config.Labels[names.LabelOnBranch] != "")
}

// contentOf returns a digest of an image's files and settings, without the labels that say for whom it was built.
func contentOf(inspected image.InspectResponse) string {
	var settings []byte
	if inspected.Config != nil {
		config := *inspected.Config
		config.Labels = maps.Clone(config.Labels)
		maps.DeleteFunc(config.Labels, func(name, _ string) bool {
			return strings.HasPrefix(name, "com.docker.compose.") || strings.HasPrefix(name, names.LabelPrefix)
		})
		settings, _ = json.Marshal(config) // it was read from JSON
	}
	return names.Digest(append([]string{inspected.Architecture, string(settings)}, inspected.RootFS.Layers...)...)
}

func (l Layer) writeContext(dir string) error {
	if err := os.CopyFS(dir, os.DirFS(l.Context)); err != nil {
		return err
	}
	for name, content := range l.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
