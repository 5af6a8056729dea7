package start

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// chooseMode returns the mode and, if nobody asked for it, the reason. unseen is a folder that the engine lacks, or "".
func chooseMode(
	record state.Record, flag config.Mode, cfg config.Config, unseen string,
) (mode config.Mode, reason string, err error) {
	switch {
	case unseen != "" && record.Engine.Remote():
		reason = "the engine is remote"
	case unseen != "":
		reason = "the engine does not see the files in " + unseen
	case record.InMainCheckout():
		reason = "the branch is checked out in the main checkout"
	}
	mode = cmp.Or(flag, record.Mode)
	switch {
	case record.Mode != "" && mode != record.Mode:
		return "", "", fmt.Errorf("sandbox %q is in %s mode; run `docker sandbox clean %s`, then start it with --mode %s",
			record.Branch, record.Mode, text.Quote(record.Branch), mode)
	case reason != "" && mode == config.Mount && record.Mode == "":
		return "", "", fmt.Errorf("mount mode cannot work, because %s; pass --mode copy", reason)
	case reason != "" && mode == config.Mount:
		return "", "", fmt.Errorf("mount mode cannot work, because %s; run `docker sandbox clean %s` and start again",
			reason, text.Quote(record.Branch))
	case reason != "" && mode == "":
		return config.Copy, reason, nil
	}
	return cmp.Or(mode, cfg.Workspace.Mode, config.Mount), "", nil
}

// sight is what a look at the engine's files has found.
type sight struct {
	unseen string // a folder that mount mode needs, or ""
	err    error
}

// lookInBackground asks whether the engine sees the repository, if that decides the mode of a new sandbox.
func (s *Starter) lookInBackground(ctx context.Context, p *plan, flag config.Mode) <-chan sight {
	if mode, _, _ := chooseMode(p.record, flag, p.config, ""); p.record.Mode != "" || mode != config.Mount {
		unasked := make(chan sight)
		close(unasked)
		return unasked
	}
	folder := p.record.Worktree()
	if p.record.OwnsWorktree() {
		folder = p.record.Worktrees()
	}
	return s.look(ctx, p, s.Host.Repo.Root, folder, s.Host.Repo.CommonDir)
}

// look gives name as the unseen folder if the engine lacks any of folders.
func (s *Starter) look(ctx context.Context, p *plan, name string, folders ...string) <-chan sight {
	found, record := make(chan sight, 1), p.record
	p.looks.Go(func() {
		e, err := s.Connect(ctx, record)
		if err != nil {
			found <- sight{err: err}
			return
		}
		// What an engine shares changes only when it restarts.
		boot := e.Facts.BootID(ctx)
		machine, _ := os.Hostname()
		note, seen := filepath.Join(s.sightDir(), names.Digest(folders...)[:16]), names.Digest(boot, machine)
		if noted, _ := os.ReadFile(note); boot != "" && string(noted) == seen {
			found <- sight{}
			return
		}
		sees, awaitRemoval, err := e.Facts.Sees(ctx, record.Project, folders...)
		if sees {
			_ = store.WriteFile(note, []byte(seen), 0o600) // without it, the next start only looks again
		}
		if sees || err != nil {
			name = ""
		}
		found <- sight{unseen: name, err: err}
		awaitRemoval()
	})
	return found
}

// sightDir holds a note for each set of folders that an engine has been found to see.
func (s *Starter) sightDir() string { return filepath.Join(s.Host.Repo.CommonDir, "sandbox", "seen") }

// planMode returns the reason for a copy mode that nobody asked for.
func (s *Starter) planMode(ctx context.Context, flag config.Mode, p *plan, found sight) (copyReason string, err error) {
	mode, _, _ := chooseMode(p.record, flag, p.config, found.unseen)
	hasREPL := p.model != nil && slices.ContainsFunc(p.model.WantedPorts(), func(port names.Port) bool { return port.NREPL })
	if decoy, err := p.record.PortDecoy(); err == nil && found.err == nil && p.isNew && mode == config.Mount && hasREPL {
		found = <-s.look(ctx, p, filepath.Dir(decoy), filepath.Dir(decoy))
	}
	if found.err != nil && (flag != config.Mount || ctx.Err() != nil) {
		return "", fmt.Errorf("cannot tell whether the engine sees the repository; "+
			"pass --mode mount if it does, or --mode copy: %w", found.err)
	}
	p.record.Mode, copyReason, err = chooseMode(p.record, flag, p.config, found.unseen)
	return copyReason, err
}

// sharingAdvice is for a failure to mount a path that the host has. It is "" for any other.
func (s *Starter) sharingAdvice(record state.Record, err error) string {
	path, isUnseen := engine.UnseenPath(err)
	if _, missing := os.Lstat(path); !isUnseen || missing != nil {
		return ""
	}
	_ = os.RemoveAll(s.sightDir())
	advice := "The engine does not see " + path + ". Share that with it, as in Docker Desktop's or Colima's settings; or "
	switch {
	case record.Mode == config.Mount && gitsync.HasBegun(record.Dir()):
		return advice + "use another branch for now, since this sandbox's commits cannot be read without that"
	case record.Mode == config.Mount:
		return advice + "run `docker sandbox clean --force " + text.Quote(record.Branch) + "` and start again, in copy mode"
	}
	return advice + "if it is an ignored file of the repository that a service binds, list it in .worktreeinclude"
}
