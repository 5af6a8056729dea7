package sandbox

import (
	"context"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Compose runs any Compose command on the sandbox's project, with start's check of its paths.
func (s *Sandbox) Compose(ctx context.Context, args []string) error {
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	if _, err := s.savedProject(ctx); err != nil {
		return err
	}
	if slices.Contains(args, "down") { // it can take the private repository with it
		if err := s.secureWork(ctx, CleanOptions{}); err != nil {
			return err
		}
		s.Close()
		s.keepNetworkLog(ctx, containers)
	}
	return e.RunCompose(ctx, append([]string{"--file", s.composeFile(), "--project-name", s.Project}, args...))
}

// savedProject returns the project as it was last started, if its paths are still safe.
func (s *Sandbox) savedProject(ctx context.Context) (*types.Project, error) {
	saved, err := project.LoadSaved(ctx, s.composeFile())
	if err != nil {
		return nil, err
	}
	saved.ComposeFiles = []string{s.composeFile()}
	return saved, project.CheckPaths(saved, s.Worktree())
}
