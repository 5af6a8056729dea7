package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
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
	s.Events.Say("Running %s: %s", name, hook.Run)
	err := s.execHidingSecrets(ctx, cmp.Or(hook.Service, names.Workspace), []string{"sh", "-ec", hook.Run})
	if exit, ok := errors.AsType[*engine.ExitError](err); ok {
		return fmt.Errorf("hook %s failed with %s; correct the cause and run this command again, which repeats the hook", name, exit.Error())
	} else if err != nil {
		return fmt.Errorf("hook %s: %w", name, err)
	}
	return nil
}

// execHidingSecrets shows a command's output, which may come from code that an agent wrote.
func (s *Sandbox) execHidingSecrets(ctx context.Context, service string, args []string) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	e, id, err := s.Running(ctx, service)
	if err != nil {
		return err
	}
	if len(cfg.Env.SecretValues(nil)) == 0 { // then a progress bar need not wait for its line to end
		return e.Exec(ctx, id, engine.Process{Args: args, Stdout: s.Events, Stderr: s.Events})
	}
	environment, err := e.Environment(ctx, id)
	if err != nil {
		return err
	}
	secrets := secret.NewSet(cfg.Env.SecretValues(types.NewMapping(environment))...)
	stdout, flushStdout := secrets.Writer(s.Events, nil)
	stderr, flushStderr := secrets.Writer(s.Events, nil)
	defer flushStderr()
	defer flushStdout()
	return e.Exec(ctx, id, engine.Process{Args: args, Stdout: stdout, Stderr: stderr})
}

// PostSyncInIfAlone is PostSyncIn for an agent that may be joining another, whose
// dependencies the hook must not replace while it works.
func (s *Sandbox) PostSyncInIfAlone(ctx context.Context) error {
	cfg, err := s.Config()
	if err != nil || cfg.Hooks.PostSyncIn.Run == "" || !gitsync.HasArrivals(s.Dir()) {
		return err
	}
	_, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(containers, func(c engine.Container) bool { return c.OneOff && c.Running }) {
		s.Events.Say("postSyncIn has not run for the latest code, since another agent is at work; `docker sandbox sync-in %s --uncommitted` runs it", text.Quote(s.Branch))
		return nil
	}
	return s.PostSyncIn(ctx, false)
}
