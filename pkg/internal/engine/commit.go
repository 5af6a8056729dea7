package engine

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
)

// scratchPath matches what any container changes by running, or by being prepared for its user.
var scratchPath = regexp.MustCompile(
	`^/(tmp|run|var/(tmp|run|log)|sandbox|etc/(passwd|gitconfig|hosts)|(usr/)?sbin/docker-init)(/|$)`)

// SaveChanges makes an image of a container, unless nothing that matters has changed outside its volumes.
// The image has the variables of the container's own image, and none of the container's, which may be secrets.
func (e *Engine) SaveChanges(ctx context.Context, containerID, image string) (changed bool, err error) {
	inspected, err := e.api.ContainerInspect(ctx, containerID)
	if err != nil {
		return false, err
	}
	changes, err := e.api.ContainerDiff(ctx, containerID)
	if err != nil {
		return false, err
	}
	var paths, mountPoints []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	for _, mount := range inspected.Mounts {
		mountPoints = append(mountPoints, mount.Destination)
	}
	if !hasLastingChange(paths, mountPoints) {
		return false, nil
	}
	base, err := e.api.ImageInspect(ctx, inspected.Config.Image)
	if err != nil {
		return false, err
	}
	// The engine adds each of the container's variables that is not given here. A name alone unsets it.
	variables := slices.Clone(base.Config.Env)
	for _, entry := range inspected.Config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(base.Config.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
			variables = append(variables, name)
		}
	}
	defer e.imagesChanged()
	defer e.events.Step("Saving what the set-up has installed")()
	_, err = e.api.ContainerCommit(ctx, containerID, container.CommitOptions{Reference: image, Config: &container.Config{Env: variables}})
	return true, err
}

// hasLastingChange is given each changed path, and with it all the folders above.
func hasLastingChange(paths, mountPoints []string) bool {
	parents := map[string]bool{}
	for _, changed := range paths {
		parents[path.Dir(changed)] = true
	}
	return slices.ContainsFunc(paths, func(changed string) bool {
		return !parents[changed] && !scratchPath.MatchString(changed) && !slices.Contains(mountPoints, changed)
	})
}
