package sandbox

import (
	"cmp"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// chooseMode returns the mode and, if nobody asked for it, the reason.
func (s *Sandbox) chooseMode(flag config.Mode, cfg config.Config) (mode config.Mode, reason string, err error) {
	switch {
	case s.Engine.Remote():
		reason = "the engine is remote"
	case s.Worktree() == s.Repo.Root:
		reason = "the branch is checked out in the main checkout"
	}
	switch mode = cmp.Or(flag, s.Mode); {
	case s.Mode != "" && mode != s.Mode:
		return "", "", fmt.Errorf("sandbox %q is in %s mode; run `docker sandbox clean %s`, then start it with --mode %s", s.Branch, s.Mode, text.Quote(s.Branch), mode)
	case reason != "" && mode == config.Mount && s.Mode == "":
		return "", "", fmt.Errorf("mount mode cannot work, because %s; pass --mode copy", reason)
	case reason != "" && mode == config.Mount:
		return "", "", fmt.Errorf("mount mode cannot work, because %s; run `docker sandbox clean %s` and start again", reason, text.Quote(s.Branch))
	case reason != "" && mode == "":
		return config.Copy, reason, nil
	}
	return cmp.Or(mode, cfg.Workspace.Mode, config.Mount), "", nil
}
