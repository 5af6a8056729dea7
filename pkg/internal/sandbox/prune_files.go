package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (m *Manager) expiredLogs(limit time.Time) ([]Prunable, error) {
	entries, err := os.ReadDir(m.LogDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var expired []Prunable
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.ModTime().Before(limit) {
			file := filepath.Join(m.LogDir(), entry.Name())
			expired = append(expired, Prunable{
				What: "log " + shortPath(file), Reason: "written " + text.Ago(info.ModTime()),
				Remove: func(context.Context) error { return os.Remove(file) },
			})
		}
	}
	return expired, err
}

// staleClaims lists the registry's entries, of any repository, whose sandbox is gone.
func (m *Manager) staleClaims(ctx context.Context) ([]Prunable, error) {
	known, err := m.readRegistry(ctx)
	var stale []Prunable
	for _, host := range slices.Sorted(maps.Keys(known)) {
		for _, id := range slices.Sorted(maps.Keys(known[host])) {
			if held := known[host][id]; held.stale(id) {
				stale = append(stale, Prunable{
					What: fmt.Sprintf("the claim of %s in %s", id, held.Root), Reason: "its sandbox is gone",
					Remove: func(ctx context.Context) error { return m.dropStaleClaim(ctx, host, id) },
				})
			}
		}
	}
	return stale, err
}

func (c claim) stale(id string) bool { return !hasRemains(c.CommonDir, id) }

func (m *Manager) dropStaleClaim(ctx context.Context, host, id string) error {
	return m.updateRegistry(ctx, func(known *registry) error {
		if (*known)[host][id].stale(id) {
			delete((*known)[host], id)
		}
		return nil
	})
}
