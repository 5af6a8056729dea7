package gitsync

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// lineEndSettings returns what replaces the host's settings in the sandbox. A copy always gets LF, which
// Linux needs in scripts. In a shared worktree both gits must write the same bytes: a file whose size
// differs from that in an index counts as changed, whatever its content.
func lineEndSettings(host git.Config, shared bool) map[string]string {
	switch {
	case !host.WritesCRLF():
		return nil
	case !shared:
		return host.LFSettings()
	case !host.Bool("core.autocrlf"):
		return map[string]string{"core.eol": "crlf"} // "native" means LF in the sandbox
	}
	return nil
}

// warnOfCRLF says, once for a sandbox, that the files it shares with the host have CRLF.
func (r *round) warnOfCRLF(ctx context.Context) error {
	if !r.Layout.SharedWorktree || r.state.LineEndsChecked || r.Worktree == nil || !r.Worktree.Config.WritesCRLF() {
		return nil
	}
	paths, err := r.Worktree.ConvertedToCRLF(ctx)
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("git has checked out %s with CRLF, "+
			"with which a script cannot run in the sandbox; to get LF, run `docker sandbox clean %s`, "+
			"which deletes the services' data, and start again with --mode copy",
			text.List(paths), text.Quote(r.Branch)))
	}
	r.state.LineEndsChecked = true
	return r.record()
}
