package disk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (k *Keeper) measureCaches(ctx context.Context, at engine.Endpoint) (Engine, []engine.Volume, error) {
	e, err := k.Connect(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	defer k.Events.SlowStep("Measuring the caches")()
	volumes, err := e.MeasureVolumes(ctx)
	return e, slices.DeleteFunc(volumes, func(volume engine.Volume) bool { return !isCache(volume) }), err
}

func (n needs) isUnused(cache engine.Volume) bool { return !cache.InUse && n.users[cache.Name] == 0 }

func describeCache(cache engine.Volume) string {
	return fmt.Sprintf("cache %s (%s)", cache.Name, text.Size(cache.Size))
}

// UnusedCaches lists the shared downloads and saved installs that no sandbox has, running or stopped.
func (k *Keeper) UnusedCaches(ctx context.Context, at engine.Endpoint) (litter []Litter, _ error) {
	e, caches, err := k.measureCaches(ctx, at)
	if err != nil {
		return nil, err
	}
	n, err := k.needsOn(ctx, at, "")
	if err != nil {
		return nil, err
	}
	for _, cache := range caches {
		if n.isUnused(cache) {
			litter = append(litter, Litter{
				What: describeCache(cache), Reason: "no sandbox uses it",
				Remove: func(ctx context.Context) error { return e.RemoveVolume(ctx, cache.Name) },
			})
		}
	}
	return litter, nil
}

// overLimit returns the caches to remove so that the rest fit, and the size of the rest. Those that no sandbox
// has go first, and among equals those that were used longest ago. One that a container mounts cannot go.
func (n needs) overLimit(caches []engine.Volume, limit int64) (surplus []engine.Volume, rest int64) {
	for _, cache := range caches {
		rest += cache.Size
	}
	caches = slices.SortedStableFunc(slices.Values(caches), func(a, b engine.Volume) int {
		return cmp.Or(cmp.Compare(min(n.users[a.Name], 1), min(n.users[b.Name], 1)), n.lastUse[a.Name].Compare(n.lastUse[b.Name]),
			a.Created.Compare(b.Created))
	})
	for _, cache := range caches {
		if rest > limit && !cache.InUse && cache.Size > 0 {
			surplus, rest = append(surplus, cache), rest-cache.Size
		}
	}
	return surplus, rest
}

// trimInterval spares most commands the wait for the engine's measuring.
const trimInterval = 24 * time.Hour

// isTrimDue also records that it has been done. With no record, it counts as just done for the default limit.
func isTrimDue(at engine.Endpoint, limit int64) bool {
	cache, err := store.CacheDir()
	if err != nil {
		return false
	}
	file, wanted := filepath.Join(cache, "trimmed", names.Digest(at.Host)[:16]), strconv.FormatInt(limit, 10)
	last, _ := os.ReadFile(file)
	info, err := os.Stat(file)
	if err == nil && string(last) == wanted && time.Since(info.ModTime()) < trimInterval {
		return false
	}
	return store.WriteFile(file, []byte(wanted), 0o600) == nil && (err == nil || limit != config.DefaultCacheLimit)
}

// Trim keeps an engine's caches within the user's limit. It looks once a day, and when the limit has changed.
// It only warns of a failure, since it follows a command that has succeeded.
func (k *Keeper) Trim(ctx context.Context, at engine.Endpoint) {
	user, err := config.LoadUser()
	if err != nil || !isTrimDue(at, user.Caches.Limit()) {
		return
	}
	k.TrimNow(ctx, at, user.Caches.Limit())
}

// TrimNow is Trim whenever it last looked.
func (k *Keeper) TrimNow(ctx context.Context, at engine.Endpoint, limit int64) {
	if err := k.trim(ctx, at, limit); err != nil && ctx.Err() == nil {
		k.Events.Warn("the caches could not be kept within their limit: %v", err)
	}
}

func (k *Keeper) trim(ctx context.Context, at engine.Endpoint, limit int64) error {
	e, caches, err := k.measureCaches(ctx, at)
	if err != nil {
		return err
	}
	n, err := k.needsOn(ctx, at, "")
	if err != nil {
		return err
	}
	surplus, rest := n.overLimit(caches, limit)
	for _, cache := range surplus {
		if err := e.RemoveVolume(ctx, cache.Name); err != nil {
			return err
		}
		k.Events.Say("Removed %s, since the caches were over their limit of %s.", describeCache(cache), text.Size(limit))
	}
	if rest > limit {
		k.Events.Warn("the caches that running sandboxes use take %s, which is over the limit of %s; "+
			"raise caches.size in your %s, or clean those sandboxes and run `docker sandbox prune --caches`",
			text.Size(rest), text.Size(limit), config.UserFileName)
	}
	return nil
}
