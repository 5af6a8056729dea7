package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// runDueHooks runs the hooks that are due. Each stays due until it has succeeded.
func (s *Sandbox) runDueHooks(ctx context.Context, hooks config.Hooks) error {
	if err := s.runPostSyncIn(ctx, hooks.PostSyncIn); err != nil || !s.PostCreateDue {
		return err
	}
	if err := s.runHook(ctx, "postCreate", hooks.PostCreate); err != nil {
		return err
	}
	return s.update(ctx, func(state *State) { state.PostCreateDue = false })
}

// PostSyncIn runs that hook if it is due, or if any sync has changed the sandbox's
// code since it last ran. With always set, it runs anyway.
func (s *Sandbox) PostSyncIn(ctx context.Context, always bool) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	if cfg.Hooks.PostSyncIn.Run != "" && (always || gitsync.HasArrivals(s.Dir())) {
		if err := s.update(ctx, func(state *State) { state.PostSyncInDue = true }); err != nil {
			return err
		}
	}
	return s.runPostSyncIn(ctx, cfg.Hooks.PostSyncIn)
}

func (s *Sandbox) runPostSyncIn(ctx context.Context, hook config.Hook) error {
	if !s.PostSyncInDue {
		return nil
	}
	// Before the hook, so that code which arrives while it runs counts as new.
	if err := gitsync.ClearArrivals(ctx, s.Dir()); err != nil {
		return err
	}
	if err := s.runHook(ctx, "postSyncIn", hook); err != nil {
		return err
	}
	return s.update(ctx, func(state *State) { state.PostSyncInDue = false })
}

func (s *Sandbox) runHook(ctx context.Context, name string, hook config.Hook) error {
	if hook.Run == "" {
		return nil
	}
	s.Console.Say("Running %s: %s", name, hook.Run)
	err := s.Exec(ctx, cmp.Or(hook.Service, project.Workspace), engine.Process{Args: []string{"sh", "-ec", hook.Run}, Stdout: s.Console, Stderr: s.Console})
	if exit, ok := errors.AsType[*engine.ExitError](err); ok {
		return fmt.Errorf("hook %s failed with %s; correct the cause and run this command again, which repeats the hook", name, exit.Error())
	} else if err != nil {
		return fmt.Errorf("hook %s: %w", name, err)
	}
	return nil
}
