package sandbox

import (
	"context"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Compose runs any Compose command on the sandbox's project, with start's check of
// its paths. The sandbox's work is saved before the command removes anything.
func (s *Sandbox) Compose(ctx context.Context, args []string) error {
	e, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	saved, err := s.savedProject(ctx)
	if err != nil {
		return err
	}
	hooks := engine.RemovalHooks{BeforeContainers: s.beforeContainersGo, BeforeVolumes: s.beforeRepositoryGoes}
	for key, volume := range saved.Volumes {
		if names.IsRepositoryVolume(key) {
			hooks.Volumes = append(hooks.Volumes, volume.Name)
		}
	}
	return e.RunCompose(ctx, append([]string{"--file", s.composeFile(), "--project-name", s.Project}, args...), hooks, definition.CheckAddedFiles)
}

// beforeContainersGo stops nobody, since the volumes stay and keep whatever is written after the save.
func (s *Sandbox) beforeContainersGo(ctx context.Context) error {
	_, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.saveWork(ctx); err != nil {
		return fmt.Errorf("the work of sandbox %q could not be saved, so Compose has removed nothing: %w\n"+
			"`docker sandbox stop %s` removes the containers even so, and keeps the work in the volumes", s.Branch, err, text.Quote(s.Branch))
	}
	s.keepNetworkLog(ctx, containers)
	return nil
}

func (s *Sandbox) beforeRepositoryGoes(ctx context.Context) error {
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	s.keepNetworkLog(ctx, containers)
	return s.stopWritersAndSave(ctx, e, containers, false, func() error { return nil })
}

// savedProject returns the project as it was last started, if its paths are still safe.
func (s *Sandbox) savedProject(ctx context.Context) (*types.Project, error) {
	saved, err := project.LoadSaved(ctx, s.composeFile())
	if err != nil {
		return nil, err
	}
	saved.ComposeFiles = []string{s.composeFile()}
	return saved, pathguard.Check(saved, s.Worktree())
}
