package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// namedImage is one name of an image: a tag or, if it has none, its id.
type namedImage struct {
	engine.Image
	name string
}

// listImages puts each image before those that it was built on, which an older engine keeps until then.
func listImages(ctx context.Context, e Engine) (named []namedImage, _ error) {
	images, err := e.OurImages(ctx)
	slices.SortStableFunc(images, func(a, b engine.Image) int { return cmp.Compare(b.Size, a.Size) })
	for _, image := range images {
		for _, tag := range image.Tags {
			named = append(named, namedImage{image, tag})
		}
		if len(image.Tags) == 0 {
			id := strings.TrimPrefix(image.ID, "sha256:")
			named = append(named, namedImage{image, id[:min(len(id), 12)]})
		}
	}
	return named, err
}

// whyUnneeded returns "" for an image that must stay. held are the projects that have anything else on the engine.
func (n needs) whyUnneeded(image namedImage, held map[string]bool) string {
	_, hasSandbox := n.sandboxOf(image.Project)
	switch {
	case image.InUse, n.users[image.name] > 0:
		return ""
	case len(image.Tags) == 0:
		return "a later build has replaced it"
	case image.Project != "" && (hasSandbox || held[image.Project]): // perhaps another user's
		return ""
	case image.Project != "":
		return "its sandbox is gone"
	case image.OnBranch:
		return "no sandbox has the image that it was built on"
	case n.latest[image.name]:
		return ""
	}
	return "no sandbox uses it, and it is no repository's latest"
}

func heldProjects(ctx context.Context, e Engine) (map[string]bool, error) {
	resources, err := e.Resources(ctx)
	held := map[string]bool{}
	for _, resource := range resources {
		held[resource.Project] = true
	}
	return held, err
}

// UnneededImages lists those of our images that no sandbox uses, and that no repository's next one would.
func (k *Keeper) UnneededImages(ctx context.Context, at engine.Endpoint) (litter []Litter, _ error) {
	e, err := k.Connect(ctx, at)
	if err != nil {
		return nil, err
	}
	images, err := listImages(ctx, e)
	if err != nil {
		return nil, err
	}
	held, err := heldProjects(ctx, e)
	if err != nil {
		return nil, err
	}
	n, err := k.needsOn(ctx, at, "")
	if err != nil {
		return nil, err
	}
	for _, image := range images {
		if reason := n.whyUnneeded(image, held); reason != "" {
			litter = append(litter, Litter{
				What: fmt.Sprintf("image %s (%s)", image.name, text.Size(image.Size)), Reason: reason,
				Remove: func(ctx context.Context) error { return e.RemoveImage(ctx, image.name) },
			})
		}
	}
	return litter, nil
}

// RemoveImagesOf removes what was built from a sandbox's branch, with our layers on top unless another sandbox has the same.
// Its containers must be gone.
func (k *Keeper) RemoveImagesOf(ctx context.Context, sandbox state.Record) (failures error) {
	e, err := k.Connect(ctx, sandbox.Engine)
	if err != nil {
		return err
	}
	images, err := listImages(ctx, e)
	if err != nil {
		return err
	}
	images = builtFromBranch(sandbox, images)
	var others needs
	if slices.ContainsFunc(images, func(image namedImage) bool { return image.Project == "" }) {
		if others, err = k.needsOn(ctx, sandbox.Engine, sandbox.Project); err != nil {
			return err
		}
	}
	for _, image := range images {
		if image.Project != "" {
			failures = errors.Join(failures, e.RemoveImage(ctx, image.name))
		} else if !image.InUse && others.users[image.name] == 0 {
			_ = e.RemoveImage(ctx, image.name) // the engine refuses if another sandbox has just begun to use it
		}
	}
	return failures
}

func builtFromBranch(sandbox state.Record, images []namedImage) []namedImage {
	layers := slices.Concat(sandbox.CurrentImages(), sandbox.EarlierImages)
	isOwn := func(image namedImage) bool { return image.Project == sandbox.Project }
	// An earlier release marked no layer, and kept no list of them.
	isOfEarlierRelease := sandbox.Images == nil && slices.ContainsFunc(images, isOwn)
	return slices.DeleteFunc(images, func(image namedImage) bool {
		isOnTop := image.OnBranch && slices.Contains(layers, image.name) || isOfEarlierRelease && image.name == sandbox.GitImage
		return !isOwn(image) && !isOnTop
	})
}
