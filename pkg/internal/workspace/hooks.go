package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// RunDueHooks runs the hooks that are due. Each stays due until it has succeeded.
func (l *Link) RunDueHooks(ctx context.Context, hooks config.Hooks) error {
	if err := l.RunDuePostSyncIn(ctx, hooks.PostSyncIn); err != nil || !l.Record().PostCreateDue {
		return err
	}
	if err := l.runHook(ctx, "postCreate", hooks.PostCreate); err != nil {
		return err
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.PostCreateDue = false })
}

// PostSyncIn runs that hook if it is due, or if any sync has changed the sandbox's
// code since it last ran. With always set, it runs anyway.
func (l *Link) PostSyncIn(ctx context.Context, always bool) error {
	cfg, err := l.Config()
	if err != nil {
		return err
	}
	if cfg.Hooks.PostSyncIn.Run != "" && (always || gitsync.HasArrivals(l.syncDir)) {
		if err := l.sandbox.Update(ctx, func(record *state.Record) { record.PostSyncInDue = true }); err != nil {
			return err
		}
	}
	return l.RunDuePostSyncIn(ctx, cfg.Hooks.PostSyncIn)
}

// PostSyncInIfAlone is PostSyncIn for an agent that may be joining another, whose
// dependencies the hook must not replace while it works.
func (l *Link) PostSyncInIfAlone(ctx context.Context) error {
	cfg, err := l.Config()
	if err != nil || cfg.Hooks.PostSyncIn.Run == "" || !gitsync.HasArrivals(l.syncDir) {
		return err
	}
	busy, err := l.hasAgentAtWork(ctx)
	if err != nil {
		return err
	}
	if busy {
		l.events.Say("postSyncIn has not run for the latest code, since another agent is at work; "+
			"`docker sandbox sync-in %s --uncommitted` runs it once the agents have ended", text.Quote(l.Record().Branch))
		return nil
	}
	return l.PostSyncIn(ctx, false)
}

func (l *Link) hasAgentAtWork(ctx context.Context) (bool, error) {
	containers, err := l.Stack().Containers(ctx)
	return slices.ContainsFunc(containers, func(c engine.Container) bool { return c.OneOff && !c.Helper && c.Running }), err
}

// RunDuePostSyncIn runs that hook if it is due, unless it has inputs and nothing has changed since its last run.
func (l *Link) RunDuePostSyncIn(ctx context.Context, hook config.Hook) error {
	if !l.Record().PostSyncInDue {
		return nil
	}
	if l.Record().InstallCopyDue {
		return fmt.Errorf("a start was cut short while it copied the result of postSyncIn; `docker sandbox start -d %s` finishes that",
			text.Quote(l.Record().Branch))
	}
	// Before the hook, so that code which arrives while it runs counts as new.
	if err := gitsync.ClearArrivals(ctx, l.syncDir); err != nil {
		return err
	}
	now, err := l.ingredientsIfSure(ctx, hook)
	if err != nil {
		return err
	}
	last := l.Record().Installed
	if now != nil && last != nil && *now == *last {
		l.events.Say("Skipping postSyncIn, since its inputs have not changed.")
	} else if err := l.runPostSyncIn(ctx, hook); err != nil {
		return err
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.PostSyncInDue, record.Installed = false, now })
}

// TakeAsInstalled records that the sandbox has the result of a postSyncIn, which has not run in it.
func (l *Link) TakeAsInstalled(ctx context.Context, ingredients state.Installed) error {
	if err := gitsync.ClearArrivals(ctx, l.syncDir); err != nil {
		return err
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.PostSyncInDue, record.Installed = false, &ingredients })
}

// ingredientsIfSure returns nil for a hook that must run whatever has changed.
func (l *Link) ingredientsIfSure(ctx context.Context, hook config.Hook) (*state.Installed, error) {
	if len(hook.Inputs) == 0 {
		return nil, nil
	}
	now, err := l.Ingredients(ctx, hook)
	if doubt, inDoubt := errors.AsType[*DoubtError](err); inDoubt {
		l.events.Warn("postSyncIn cannot be skipped or reused: %v", doubt)
		return nil, nil
	}
	return &now, err
}

func (l *Link) runPostSyncIn(ctx context.Context, hook config.Hook) error {
	if l.Record().Installed != nil { // a run that fails may have removed the last one's result
		if err := l.sandbox.Update(ctx, func(record *state.Record) { record.Installed = nil }); err != nil {
			return err
		}
	}
	return l.runHook(ctx, "postSyncIn", hook)
}

// RepeatTheHook is the advice after a hook's failure. It is of no use for a sandbox that is thrown away.
const RepeatTheHook = "; correct the cause and run this command again, which repeats the hook"

func (l *Link) runHook(ctx context.Context, name string, hook config.Hook) error {
	if hook.Run == "" {
		return nil
	}
	l.events.Say("Running %s: %s", name, hook.Run)
	err := l.execHidingSecrets(ctx, cmp.Or(hook.Service, names.Workspace), []string{"sh", "-ec", hook.Run})
	if exit, ok := errors.AsType[*engine.ExitError](err); ok {
		return fmt.Errorf("hook %s failed with %w%s", name, exit, RepeatTheHook)
	}
	if err != nil {
		return fmt.Errorf("hook %s: %w", name, err)
	}
	return nil
}

// Exec runs a process in the workspace, under WatchCover. A non-zero exit is an *engine.ExitError.
func (l *Link) Exec(ctx context.Context, process engine.Process) error {
	process = l.InUsersZone(names.Workspace, process)
	return l.WatchCover(ctx, func() error { return l.Stack().Exec(ctx, names.Workspace, process) })
}

// RunInWorkspace runs a command as a hook is run. A non-zero exit is an *engine.ExitError.
func (l *Link) RunInWorkspace(ctx context.Context, args []string) error {
	return l.execHidingSecrets(ctx, names.Workspace, args)
}

// execHidingSecrets shows a command's output, which may come from code that an agent wrote.
func (l *Link) execHidingSecrets(ctx context.Context, service string, args []string) error {
	cfg, err := l.Config()
	if err != nil {
		return err
	}
	containerID, err := l.Stack().Running(ctx, service)
	if err != nil {
		return err
	}
	e, err := l.connect(ctx)
	if err != nil {
		return err
	}
	run := func(stdout, stderr io.Writer) error {
		process := l.InUsersZone(service, engine.Process{Args: args, Stdout: stdout, Stderr: stderr})
		return l.WatchCover(ctx, func() error { return e.Exec(ctx, containerID, process) })
	}
	if len(cfg.Env.SecretValues(nil)) == 0 { // then a progress bar need not wait for its line to end
		return run(l.events, l.events)
	}
	environment, err := e.Environment(ctx, containerID)
	if err != nil {
		return err
	}
	secrets := secret.NewSet(cfg.Env.SecretValues(types.NewMapping(environment))...)
	stdout, flushStdout := secrets.Writer(l.events, nil)
	stderr, flushStderr := secrets.Writer(l.events, nil)
	defer flushStderr()
	defer flushStdout()
	return run(stdout, stderr)
}
