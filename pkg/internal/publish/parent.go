package publish

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// refreshParent fetches for a branch that was started from another, which may have been merged since.
func (w *pullWriter) refreshParent(ctx context.Context) error {
	tree := w.link.Tree()
	if !tree.HasOwnBase() {
		return nil
	}
	return tree.FetchBase(ctx)
}

// checkParent refuses a new pull request against a parent that the remote lacks. open may have no Number.
func (w *pullWriter) checkParent(ctx context.Context, open forge.Pull, tip git.ID) error {
	record, remote := w.link.Record(), w.upstream.Remote
	if len(record.Bases) == 0 || w.upstream.Forge == nil {
		return nil
	}
	if open.Number != 0 {
		if open.Base != record.Base {
			w.events.Warn("pull request #%d is against %q, and the branch's base is now %q; change that on the forge",
				open.Number, open.Base, record.Base)
		}
		return nil
	}
	published, err := w.upstream.baseTip(ctx, w.events, record.Base)
	if err != nil {
		return err
	}
	push := fmt.Sprintf("`docker sandbox publish %[2]s` or `git push %[1]s %[2]s`",
		text.Quote(remote), text.Quote(record.Base))
	if published == "" && remote != w.upstream.PushRemote {
		return fmt.Errorf("branch %q can have no pull request yet, since its base %q is not on %s; "+
			"publish it once that base is merged there", record.Branch, record.Base, remote)
	}
	if published == "" {
		return fmt.Errorf("branch %q can have no pull request yet, since its base %q is not on %s; run %s first",
			record.Branch, record.Base, remote, push)
	}
	fork, err := w.link.Tree().ForkPoint(ctx, tip)
	if err != nil {
		return err
	}
	if has, _ := w.repo.IsAncestor(ctx, fork, published); !has && len(record.Bases) > 1 {
		w.events.Warn("the pull request also shows commits of %q that %s lacks; run %s, or rebase on it",
			record.Base, remote, push)
	}
	return nil
}
