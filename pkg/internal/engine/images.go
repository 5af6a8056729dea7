package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// EnsureImages pulls and builds the project's missing images, showing progress.
// Those of the services in rebuild are built even if they exist.
func (e *Engine) EnsureImages(ctx context.Context, p *types.Project, rebuild ...string) error {
	pulls, builds, err := e.missingImages(ctx, p, rebuild)
	if err != nil || len(pulls)+len(builds) == 0 {
		return err
	}
	// The engine joins pulls of one image by itself, and a branch's own images are built under its sandbox's lock.
	if len(pulls) > 0 {
		defer e.imagesChanged()
		if err := withParallelLimit(e.compose(e.progress()), p).Pull(ctx, onlyServices(p, pulls), api.PullOptions{}); err != nil {
			return fmt.Errorf("pull the images of %s: %w; "+
				"check their names, their platforms and your connection, or run `docker login`", strings.Join(pulls, ", "), err)
		}
	}
	var own []string
	for _, name := range builds {
		if p.Services[name].Build.Labels[names.LabelGlobal] == "" {
			own = append(own, name)
		} else if err := e.buildShared(ctx, onlyServices(p, []string{name}), name, slices.Contains(rebuild, name)); err != nil {
			return err
		}
	}
	return e.build(ctx, p, own, builderOfUser)
}

// buildShared builds an image that other sandboxes may be about to build too. It waits only for a build of that very image.
func (e *Engine) buildShared(ctx context.Context, p *types.Project, service string, evenIfPresent bool) error {
	cache, err := store.CacheDir()
	if err != nil {
		return err
	}
	image := p.Services[service].Image
	done := e.events.Step("Waiting for another sandbox's build of %s", image)
	unlock, err := store.Lock(ctx, filepath.Join(cache, "locks", "image-"+names.Digest(e.Host(), image)[:16]))
	done()
	if err != nil {
		return err
	}
	defer unlock()
	if present, err := e.HasImageFor(ctx, image, PlatformOf(p, p.Services[service])); err != nil || present && !evenIfPresent {
		return err
	}
	p.Name = names.SharedProject // it must not carry the label of the project that happened to build it
	err = e.build(ctx, p, []string{service}, builderOfEngine)
	// The lock does not hold back other users of the engine. If two builds add one tag at the
	// same moment, the containerd image store fails one of them, and says so only in words.
	if err != nil && strings.Contains(err.Error(), `": already exists`) {
		err = e.build(ctx, p, []string{service}, builderOfEngine)
	}
	return err
}

func (e *Engine) missingImages(ctx context.Context, p *types.Project, rebuild []string) (pulls, builds []string, err error) {
	var built []string
	for name, service := range p.Services {
		if service.Build != nil {
			built = append(built, api.GetImageNameOrDefault(p.Services[name], p.Name))
		}
	}
	services := p.ServiceNames()
	isPresent, errs := make([]bool, len(services)), make([]error, len(services))
	var asking errgroup.Group
	asking.SetLimit(8)
	for n, name := range services {
		asking.Go(func() error {
			service := p.Services[name]
			isPresent[n], errs[n] = e.HasImageFor(ctx, api.GetImageNameOrDefault(service, p.Name), PlatformOf(p, service))
			return nil
		})
	}
	_ = asking.Wait()
	for n, name := range services {
		service, present, err := p.Services[name], isPresent[n], errs[n]
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("service %q: %w", name, err)
		case service.Build != nil && (!present || slices.Contains(rebuild, name)):
			builds = append(builds, name)
		case !present && service.Provider == nil && !slices.Contains(built, service.Image):
			pulls = append(pulls, name)
		}
	}
	return pulls, builds, nil
}

// HasImage reports whether the engine has an image.
func (e *Engine) HasImage(ctx context.Context, name string) (bool, error) {
	_, err := e.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// HasLost reports whether one of these images, which the engine had a moment ago, is gone.
func (e *Engine) HasLost(ctx context.Context, images []string) bool {
	e.imagesChanged()
	return slices.ContainsFunc(images, func(name string) bool {
		present, err := e.HasImage(ctx, name)
		return err == nil && !present
	})
}

// onlyServices returns the project with only the named services, and with no dependencies.
func onlyServices(p *types.Project, names []string) *types.Project {
	part := *p
	part.Services = types.Services{}
	for _, name := range names {
		service := p.Services[name]
		service.DependsOn = nil
		part.Services[name] = service
	}
	return &part
}
