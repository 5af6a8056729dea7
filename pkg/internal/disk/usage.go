package disk

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Kind is what takes the space.
type Kind string

// The kinds, in the order in which they are listed.
const (
	Sandbox     Kind = "sandbox" // its volumes, and what its containers have written
	Worktree    Kind = "worktree"
	Checkpoints Kind = "checkpoints"
	Cache       Kind = "cache"
	Shared      Kind = "shared" // a login, or a template's shared volume that is no cache
	Image       Kind = "image"
)

// Kinds returns them in that order.
func Kinds() []Kind { return []Kind{Sandbox, Worktree, Checkpoints, Cache, Shared, Image} }

// Usage is one line of df. Its fields are a promise to users' scripts.
type Usage struct {
	Kind       Kind
	Name       string
	Repository string
	Size       int64 // in bytes
	// Sandboxes is how many use it.
	Sandboxes int
	// Unused means that prune, with --images or --caches, would remove it.
	Unused bool
}

// Note says who uses an image or a cache.
func (u Usage) Note() string {
	switch {
	case u.Unused:
		return "unused"
	case u.Sandboxes > 0 && (u.Kind == Cache || u.Kind == Image):
		return "used by " + text.Count(u.Sandboxes, "sandbox")
	}
	return ""
}

// measures are the engine's answers.
type measures struct {
	volumes    []engine.Volume
	containers map[string]int64
	images     []namedImage
	held       map[string]bool
}

// Measure returns all that sandboxes take on an engine and in their worktrees, the largest of each kind first.
func (k *Keeper) Measure(ctx context.Context, at engine.Endpoint) ([]Usage, error) {
	e, err := k.Connect(ctx, at)
	if err != nil {
		return nil, err
	}
	defer k.Events.SlowStep("Measuring")()
	n, err := k.needsOn(ctx, at, "")
	if err != nil {
		return nil, err
	}
	var m measures
	var asking errgroup.Group
	asking.Go(func() (err error) { m.volumes, err = e.MeasureVolumes(ctx); return err })
	asking.Go(func() (err error) {
		if m.containers, err = e.MeasureContainers(ctx); err != nil && ctx.Err() == nil {
			k.Events.Warn("the sizes leave out what containers have written outside their volumes: %v", err)
		}
		return nil
	})
	asking.Go(func() (err error) { m.images, err = listImages(ctx, e); return err })
	asking.Go(func() (err error) { m.held, err = heldProjects(ctx, e); return err })
	var usage []Usage
	for _, record := range n.sandboxes {
		if record.Engine.Host == at.Host && record.OwnsWorktree() {
			usage = append(usage, usageOf(record, Worktree, folderSize(ctx, record.Worktree())))
		}
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	usage = slices.Concat(usage, n.ofSandboxes(at, m), n.ofShared(m))
	slices.SortFunc(usage, func(a, b Usage) int {
		return cmp.Or(slices.Index(Kinds(), a.Kind)-slices.Index(Kinds(), b.Kind), cmp.Compare(b.Size, a.Size), cmp.Compare(a.Name, b.Name))
	})
	return usage, ctx.Err()
}

func usageOf(record state.Record, kind Kind, size int64) Usage {
	return Usage{Kind: kind, Name: record.Branch, Repository: record.MainCheckout(), Size: size, Sandboxes: 1}
}

// ofSandboxes names one that has no record here by its project.
func (n needs) ofSandboxes(at engine.Endpoint, m measures) (usage []Usage) {
	data, checkpoints := maps.Collect(maps.All(m.containers)), map[string]int64{}
	for _, record := range n.sandboxes {
		if record.Engine.Host == at.Host {
			data[record.Project] += 0
		}
	}
	for _, volume := range m.volumes {
		if volume.Name == names.CheckpointVolume(volume.Project) {
			checkpoints[volume.Project] = volume.Size
		} else if names.IsSandboxProject(volume.Project) {
			data[volume.Project] += volume.Size
		}
	}
	for kind, sizes := range map[Kind]map[string]int64{Sandbox: data, Checkpoints: checkpoints} {
		for project, size := range sizes {
			if record, found := n.sandboxOf(project); found {
				usage = append(usage, usageOf(record, kind, size))
			} else {
				usage = append(usage, Usage{Kind: kind, Name: project, Size: size})
			}
		}
	}
	return usage
}

func (n needs) ofShared(m measures) (usage []Usage) {
	for _, volume := range m.volumes {
		row := Usage{Kind: Shared, Name: volume.Name, Repository: volume.Repository, Size: volume.Size, Sandboxes: n.users[volume.Name]}
		if isCache(volume) {
			row.Kind, row.Unused = Cache, n.isUnused(volume)
		}
		if names.IsGlobalVolume(volume.Name) {
			usage = append(usage, row)
		}
	}
	for _, image := range m.images {
		row := Usage{Kind: Image, Name: image.name, Size: image.Size, Sandboxes: n.users[image.name], Unused: n.whyUnneeded(image, m.held) != ""}
		if record, found := n.sandboxOf(image.Project); found && !row.Unused {
			row.Repository, row.Sandboxes = record.MainCheckout(), 1
		}
		usage = append(usage, row)
	}
	return usage
}

// folderSize adds up the files that can be read, and follows no link.
func folderSize(ctx context.Context, folder string) (size int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
