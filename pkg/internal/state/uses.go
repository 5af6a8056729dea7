package state

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Uses is what a sandbox uses on its engine that belongs to no one sandbox. It tells prune what to keep.
type Uses struct {
	// Images are the latest, by what they are for: the stack, or an agent.
	Images map[string][]string `json:"images,omitempty"`
	// EarlierImages are those that others have replaced since.
	EarlierImages []string `json:"earlierImages,omitempty"`
	// SavedInstall is the volume with the result of postSyncIn that the sandbox has made, or begun with.
	SavedInstall string `json:"savedInstall,omitempty"`
}

// CurrentImages returns all of Images.
func (u Uses) CurrentImages() []string {
	return slices.Concat(slices.Collect(maps.Values(u.Images))...)
}

// LastUse is what a repository's sandboxes last used on an engine. It outlasts them, so that the next finds its images.
type LastUse struct {
	GitCommonDir string              `json:"repository"`
	Images       map[string][]string `json:"images"`
	// Caches has the time of each cache volume's last use.
	Caches map[string]time.Time `json:"caches"`
}

func lastUseDir(engineHost string) (string, error) {
	cache, err := store.CacheDir()
	return filepath.Join(cache, "last-use", names.Digest(engineHost)[:16]), err
}

// noteLastUse may fail, which costs at most a build or a download.
func (h *Handle) noteLastUse(ctx context.Context, change func(*LastUse)) {
	record := h.Record()
	dir, err := lastUseDir(record.Engine.Host)
	if err != nil || h.store == nil {
		return
	}
	_ = store.Update(ctx, filepath.Join(dir, names.Digest(record.commonDir)[:16]+".json"), func(use *LastUse) error {
		use.GitCommonDir = record.commonDir
		use.Images, use.Caches = maps.Collect(maps.All(use.Images)), maps.Collect(maps.All(use.Caches))
		change(use)
		return nil
	})
}

// NoteImages records the shared images that the sandbox now uses for one purpose.
func (h *Handle) NoteImages(ctx context.Context, purpose string, images []string) error {
	h.noteLastUse(ctx, func(use *LastUse) { use.Images[purpose] = images })
	if slices.Equal(h.Record().Images[purpose], images) {
		return nil
	}
	return h.Update(ctx, func(record *Record) {
		record.EarlierImages = slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.EarlierImages, record.Images[purpose]))))
		record.Images = maps.Collect(maps.All(record.Images))
		record.Images[purpose] = images
	})
}

// forgottenAfter keeps the notes of caches from growing for ever. A cache that has none counts as the oldest.
const forgottenAfter = 90 * 24 * time.Hour

// NoteCaches records that the sandbox is using some cache volumes now.
func (h *Handle) NoteCaches(ctx context.Context, volumes ...string) {
	if len(volumes) == 0 {
		return
	}
	h.noteLastUse(ctx, func(use *LastUse) {
		maps.DeleteFunc(use.Caches, func(_ string, used time.Time) bool { return time.Since(used) > forgottenAfter })
		for _, name := range volumes {
			use.Caches[name] = time.Now()
		}
	})
}

// LastUses returns those on an engine, of the repositories that still exist.
func LastUses(engineHost string) (uses []LastUse) {
	dir, err := lastUseDir(engineHost)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		use, found, _ := store.Read[LastUse](filepath.Join(dir, entry.Name()))
		if _, err := os.Stat(use.GitCommonDir); found && err == nil {
			uses = append(uses, use)
		}
	}
	return uses
}
