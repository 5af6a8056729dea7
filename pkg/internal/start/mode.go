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
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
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
// The caller must wait for the answer, as until then the look has folders in the repository.
func (s *Starter) lookInBackground(ctx context.Context, record state.Record, flag config.Mode, cfg config.Config) <-chan sight {
	found := make(chan sight, 1)
	if mode, _, _ := chooseMode(record, flag, cfg, ""); record.Mode != "" || mode != config.Mount {
		close(found)
		return found
	}
	folder := record.Worktree()
	if record.OwnsWorktree() {
		folder = record.Worktrees()
	}
	go func() {
		defer close(found)
		found <- s.look(ctx, record, s.Host.Repo.Root, folder, s.Host.Repo.CommonDir)
	}()
	return found
}

// look gives name as the unseen folder if the engine lacks any of folders.
func (s *Starter) look(ctx context.Context, record state.Record, name string, folders ...string) sight {
	e, err := s.Connect(ctx, record)
	if err != nil {
		return sight{err: err}
	}
	if sees, err := e.Facts.Sees(ctx, record.Project, folders...); sees || err != nil {
		return sight{err: err}
	}
	return sight{unseen: name}
}

// planMode returns the reason for a copy mode that nobody asked for.
func (s *Starter) planMode(ctx context.Context, flag config.Mode, p *plan, found sight) (copyReason string, err error) {
	mode, _, _ := chooseMode(p.record, flag, p.config, found.unseen)
	hasREPL := p.model != nil && slices.ContainsFunc(p.model.WantedPorts(), func(port names.Port) bool { return port.NREPL })
	if decoy, err := p.record.PortDecoy(); err == nil && found.err == nil && p.isNew && mode == config.Mount && hasREPL {
		found = s.look(ctx, p.record, filepath.Dir(decoy), filepath.Dir(decoy))
	}
	if found.err != nil && (flag != config.Mount || ctx.Err() != nil) {
		return "", fmt.Errorf("cannot tell whether the engine sees the repository; "+
			"pass --mode mount if it does, or --mode copy: %w", found.err)
	}
	p.record.Mode, copyReason, err = chooseMode(p.record, flag, p.config, found.unseen)
	return copyReason, err
}

// sharingAdvice is for a failure to mount a path that the host has. It is "" for any other.
func sharingAdvice(record state.Record, err error) string {
	path, isUnseen := engine.UnseenPath(err)
	if _, missing := os.Lstat(path); !isUnseen || missing != nil {
		return ""
	}
	advice := "The engine does not see " + path + ". Share that with it, as in Docker Desktop's or Colima's settings; or "
	if record.Mode == config.Mount {
		return advice + "run `docker sandbox clean " + text.Quote(record.Branch) + "` and start with --mode copy"
	}
	return advice + "if it is an ignored file of the repository that a service binds, list it in .worktreeinclude"
}
