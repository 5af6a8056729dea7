package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

func (s *Sandbox) runDueHooks(ctx context.Context, hooks config.Hooks) error {
	if err := s.runHook(ctx, "postSyncIn", hooks.PostSyncIn, &s.PostSyncInDue); err != nil {
		return err
	}
	return s.runHook(ctx, "postCreate", hooks.PostCreate, &s.PostCreateDue)
}

// PostSyncIn runs that hook if it is due, or if the sandbox's code has changed.
func (s *Sandbox) PostSyncIn(ctx context.Context, changed bool) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	if changed && cfg.Hooks.PostSyncIn.Run != "" {
		s.PostSyncInDue = true
		if err := s.record(); err != nil {
			return err
		}
	}
	return s.runHook(ctx, "postSyncIn", cfg.Hooks.PostSyncIn, &s.PostSyncInDue)
}

// runHook runs a hook that is due. It stays due until it has succeeded.
func (s *Sandbox) runHook(ctx context.Context, name string, hook config.Hook, due *bool) error {
	if !*due {
		return nil
	}
	if command := hook.Run; command != "" {
		s.Console.Say("Running %s: %s", name, command)
		err := s.Exec(ctx, cmp.Or(hook.Service, project.Workspace), engine.Process{Args: []string{"sh", "-ec", command}, Stdout: s.Console, Stderr: s.Console})
		if exit, ok := errors.AsType[*engine.ExitError](err); ok {
			return fmt.Errorf("hook %s failed with %s; correct the cause and run this command again, which repeats the hook", name, exit.Error())
		} else if err != nil {
			return fmt.Errorf("hook %s: %w", name, err)
		}
	}
	*due = false
	return s.record()
}
