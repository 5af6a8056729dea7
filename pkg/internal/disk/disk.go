// Package disk measures what sandboxes take on an engine, and finds the images and caches that nothing needs any more.
package disk

import (
	"context"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Engine is what measuring and removing need.
type Engine interface {
	OurImages(ctx context.Context) ([]engine.Image, error)
	RemoveImage(ctx context.Context, name string) error
	MeasureVolumes(ctx context.Context) ([]engine.Volume, error)
	MeasureContainers(ctx context.Context) (map[string]int64, error)
	RemoveVolume(ctx context.Context, name string) error
	Resources(ctx context.Context) ([]engine.Resource, error)
}

// Keeper looks after the disk for the sandboxes of all the user's repositories.
type Keeper struct {
	// Sandboxes returns the records of all of them.
	Sandboxes func(context.Context) ([]state.Record, error)
	Connect   func(context.Context, engine.Endpoint) (Engine, error)
	Events    event.Reporter
}

// needs is who needs which shared image or cache on one engine.
type needs struct {
	sandboxes []state.Record
	// users has the number of sandboxes that use an image or a cache, by its name.
	users map[string]int
	// latest are the images that a repository's next sandbox would use.
	latest  map[string]bool
	lastUse map[string]time.Time // by cache
}

// needsOn leaves out the sandbox whose project is without.
func (k *Keeper) needsOn(ctx context.Context, at engine.Endpoint, without string) (needs, error) {
	records, err := k.Sandboxes(ctx)
	n := needs{users: map[string]int{}, latest: map[string]bool{}, lastUse: map[string]time.Time{}}
	// One engine can have several addresses, so a sandbox at another keeps its images too.
	n.sandboxes = slices.DeleteFunc(records, func(record state.Record) bool { return record.Project == without })
	for _, record := range n.sandboxes {
		for _, name := range usedBy(ctx, record) {
			n.users[name]++
		}
	}
	for _, use := range state.LastUses(at.Host) {
		for _, images := range use.Images {
			for _, name := range images {
				n.latest[name] = true
			}
		}
		for name, used := range use.Caches {
			if used.After(n.lastUse[name]) {
				n.lastUse[name] = used
			}
		}
	}
	return n, err
}

// usedBy returns the names of a sandbox's shared images and caches.
func usedBy(ctx context.Context, record state.Record) []string {
	used := append(record.CurrentImages(), record.Image, record.GitImage, record.SavedInstall)
	if saved := record.SavedProjectIfWhole(ctx); saved != nil {
		images, caches := project.Shared(saved)
		used = slices.Concat(used, images, caches)
	}
	return slices.Compact(slices.Sorted(slices.Values(used)))
}

func (n needs) sandboxOf(project string) (_ state.Record, found bool) {
	at := slices.IndexFunc(n.sandboxes, func(record state.Record) bool { return record.Project == project })
	if at < 0 {
		return state.Record{}, false
	}
	return n.sandboxes[at], true
}

// Litter is an image or a cache that can go.
type Litter struct {
	What   string
	Reason string
	Remove func(context.Context) error
}

func isCache(volume engine.Volume) bool { return names.IsCacheVolume(volume.Name) }
