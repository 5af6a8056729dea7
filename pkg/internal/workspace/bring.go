package workspace

import (
	"context"
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Bring delivers a bundle to the home folder of the workspace's container. Agents that start together take turns.
func (l *Link) Bring(ctx context.Context, containerID string, bundle bring.Bundle, briefing string) error {
	e, err := l.connect(ctx)
	if err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, filepath.Join(l.Record().Dir(), "bring.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	home := bring.Home{Executor: engine.Executor{Engine: e, Container: containerID}, Dir: names.HomeDir, Events: l.events}
	return home.Deliver(ctx, bundle, briefing)
}

// BringFiles refreshes the files of bring.files. It costs nothing in a sandbox that never had any.
func (l *Link) BringFiles(ctx context.Context, containerID string, wanted config.Bring) error {
	marker := filepath.Join(l.Record().Dir(), "has-brought-files")
	if _, err := os.Stat(marker); err != nil && len(wanted.Files) == 0 {
		return nil
	}
	bundle, err := bring.Files(wanted)
	if err != nil {
		return err
	}
	if err := store.WriteOnce(marker, nil, 0o600); err != nil {
		return err
	}
	return l.Bring(ctx, containerID, bundle, "")
}
