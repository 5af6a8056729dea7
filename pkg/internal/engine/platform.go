package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// PlatformOf returns the platform that Compose asks the engine for, such as linux/amd64, or "" for the engine's own.
func PlatformOf(p *types.Project, service types.ServiceConfig) string {
	return cmp.Or(service.Platform, p.Environment[names.PlatformVariable])
}

// parsePlatform returns nil for "".
func parsePlatform(name string) (*platforms.Platform, error) {
	if name == "" {
		return nil, nil
	}
	platform, err := platforms.Parse(name)
	if err != nil {
		return nil, fmt.Errorf("%q is no platform; give `platform` or %s a value such as linux/amd64",
			name, names.PlatformVariable)
	}
	return &platform, nil
}

func platformOfImage(inspected image.InspectResponse) platforms.Platform {
	return platforms.Normalize(platforms.Platform{
		OS: inspected.Os, Architecture: inspected.Architecture, Variant: inspected.Variant,
	})
}

// HasImageFor is HasImage for one platform, or for any if that is "".
func (e *Engine) HasImageFor(ctx context.Context, name, platform string) (bool, error) {
	wanted, err := parsePlatform(platform)
	if err != nil {
		return false, err
	}
	if wanted == nil {
		return e.HasImage(ctx, name)
	}
	var options []client.ImageInspectOption
	// The containerd image store can hold several platforms under one name.
	if versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.49") {
		options = append(options, client.ImageInspectWithPlatform(wanted))
	}
	inspected, err := e.api.ImageInspect(ctx, name, options...)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil && platforms.NewMatcher(*wanted).Match(platformOfImage(inspected)), err
}

// buildForOnePlatform has each service built for the platform that it will run on, as `docker compose up` does.
// Only Compose's command line does that; its builders read nothing but build.platforms.
func buildForOnePlatform(p *types.Project, services []string) error {
	for _, name := range services {
		service := p.Services[name]
		platform, offered := PlatformOf(p, service), service.Build.Platforms
		switch {
		case platform != "" && len(offered) > 0 && !slices.Contains(offered, platform):
			return fmt.Errorf("service %q is to run on %s, and its build.platforms has only %s; "+
				"add it there, or change `platform` or %s", name, platform, strings.Join(offered, ", "), names.PlatformVariable)
		case platform != "":
			service.Build.Platforms = []string{platform}
		case len(offered) > 1:
			service.Build.Platforms = nil // the builder takes its own
		}
	}
	return nil
}
