// Package datacopy copies a stack's volumes and data folders as they were at one instant: to another stack, or to a
// store from which they can be restored.
package datacopy

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Engine is what copying needs.
type Engine interface {
	Volumes(ctx context.Context, project string) ([]string, error)
	CloneVolumes(ctx context.Context, clone engine.Clone) error
}

// Source is a stack whose data can be copied.
type Source struct {
	Name     string // for messages
	Project  string
	Checkout string // where its bound folders are
	// Volume returns the engine's name for a volume of the Compose file.
	Volume func(key string) string
}

// Target is a sandbox whose containers exist and have never run.
type Target struct {
	Project        *types.Project
	Worktree       string
	Folders        []string // the bound folders to fill, relative to the worktree
	Image          string   // runs the copy
	DisableSELinux bool
}

// Plan is what a copy will do.
type Plan struct {
	Clone  engine.Clone
	Copied []string // the folders and volumes, as the user knows them
}

// Copy fills the target with what the source has for it, and reports whether that was anything.
func Copy(ctx context.Context, e Engine, events event.Reporter, source Source, target Target) (copied bool, err error) {
	volumes, err := e.Volumes(ctx, source.Project)
	if err != nil {
		return false, err
	}
	target.Folders = slices.DeleteFunc(slices.Clone(target.Folders), func(folder string) bool {
		from := filepath.Join(source.Checkout, folder)
		resolved, err := filepath.EvalSymlinks(from)
		return err != nil || resolved != from // a link could lead anywhere
	})
	plan := newPlan(source, target, volumes)
	if len(plan.Copied) == 0 {
		events.Warn("%q has no volume that this one's services use, so no data is copied", source.Name)
		return false, nil
	}
	for mount := range plan.Clone.Folders {
		if !mount.Bind {
			continue
		}
		if err := os.MkdirAll(mount.Source, 0o755); err != nil {
			return false, err
		}
	}
	done := events.Step("Copying the data of %s", source.Name)
	err = e.CloneVolumes(ctx, plan.Clone)
	done()
	if err != nil {
		return false, err
	}
	events.Say("Copied from %s: %s", source.Name, text.List(plan.Copied))
	return true, nil
}

// newPlan pairs the target's folders and volumes with the source's. available are the source's volumes.
func newPlan(source Source, target Target, available []string) Plan {
	plan := Plan{Clone: engine.Clone{
		From: source.Project, To: target.Project.Name, Image: target.Image, DisableSELinux: target.DisableSELinux,
		Volumes: map[string]string{}, Folders: map[engine.Mount]string{},
	}}
	for _, folder := range target.Folders {
		// In copy mode a volume stands in for the folder.
		to := engine.Mount{Source: target.Project.Volumes[names.FolderVolume(folder)].Name}
		if to.Source == "" {
			to = engine.Mount{Source: filepath.Join(target.Worktree, folder), Bind: true}
		}
		plan.Clone.Folders[to] = filepath.Join(source.Checkout, folder)
		plan.Copied = append(plan.Copied, "./"+folder)
	}
	for _, key := range project.DataVolumes(target.Project) {
		from, to := source.Volume(key), target.Project.Volumes[key].Name
		if slices.Contains(available, from) {
			delete(plan.Clone.Folders, engine.Mount{Source: to})
			plan.Clone.Volumes[to] = from
			plan.Copied = append(plan.Copied, key)
		}
	}
	return plan
}
