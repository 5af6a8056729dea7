package sandbox

import (
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Compose runs any Compose command on the sandbox's project, with start's check of its paths.
func (s *Sandbox) Compose(ctx context.Context, args []string) error {
	e, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	saved, err := project.LoadSaved(ctx, s.composeFile())
	if err != nil {
		return err
	}
	if err := project.CheckPaths(saved, s.Worktree()); err != nil {
		return err
	}
	if slices.Contains(args, "down") { // it can take the private repository with it
		if err := s.secureWork(ctx, CleanOptions{}); err != nil {
			return err
		}
		s.Close()
	}
	return e.RunCompose(ctx, append([]string{"--file", s.composeFile(), "--project-name", s.Project}, args...))
}
