package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// push makes the remote's branch point at tip. It replaces only commits that
// came from here, and only if the remote has not moved since we looked.
func (w *pullWriter) push(ctx context.Context, tip git.ID, commits []git.Commit) error {
	record, remote := w.link.Record(), w.upstream.Remote
	w.events.Say("Pushing %s to %s", record.Branch, remote)
	published, err := w.remoteTip(ctx, record.Branch)
	if err != nil {
		return w.unreachable(err)
	}
	if err := w.checkReplaceable(ctx, published, tip); err != nil {
		return err
	}
	if published != "" {
		if commits, err = w.link.Tree().CommitsSince(ctx, published); err != nil {
			return err
		}
	}
	if err := recordPushed(ctx, record, commits); err != nil {
		return err
	}
	err = w.upstream.Transfer(ctx, w.events, func(ctx context.Context) error {
		return w.repo.Push(ctx, remote, record.Branch, tip, published)
	})
	if err != nil {
		return fmt.Errorf("the push failed, and the work is still on branch %q; correct the cause, "+
			"then run this again: %w", record.Branch, err)
	}
	return w.link.Tree().Track(ctx, remote)
}

func (w *pullWriter) unreachable(err error) error {
	return fmt.Errorf("cannot reach remote %q; check your connection and git's credentials, "+
		"then run this again: %w", w.upstream.Remote, err)
}

// remoteTip asks the remote where a branch is, and fetches that commit.
func (w *pullWriter) remoteTip(ctx context.Context, branch string) (tip git.ID, err error) {
	err = w.upstream.Transfer(ctx, w.events, func(ctx context.Context) (err error) {
		tip, err = w.repo.RemoteTip(ctx, w.upstream.Remote, branch)
		return err
	})
	return tip, err
}

// checkReplaceable refuses a push that would drop someone else's commits. Our own, it saves.
func (w *pullWriter) checkReplaceable(ctx context.Context, published, tip git.ID) error {
	if kept, err := w.repo.IsAncestor(ctx, published, tip); kept || err != nil {
		return err
	}
	dropped, err := w.repo.Exclusive(ctx, published, tip)
	if err != nil {
		return err
	}
	record, remote := w.link.Record(), w.upstream.Remote
	done, err := readProgress(record)
	if err != nil {
		return err
	}
	pushedByHand, err := w.repo.OwnFormerCommits(ctx, record.Branch, tip)
	if err != nil {
		return err
	}
	foreign := slices.DeleteFunc(dropped, func(id git.ID) bool {
		return slices.Contains(done.Pushed, id) || slices.Contains(pushedByHand, id)
	})
	if len(foreign) == 0 {
		return w.link.Tree().SaveCommit(ctx, "remote", published)
	}
	newest, err := w.repo.Log(ctx, "-1", string(foreign[0]))
	if err != nil {
		return err
	}
	if err := w.saveIfOverwritten(ctx, published, tip, done.Pushed); err != nil {
		return err
	}
	example := fmt.Sprintf("%s %q by %s", newest[0].ID.Short(), newest[0].Subject, newest[0].Author)
	return fmt.Errorf("%s/%s has %s that someone else pushed, such as %s; run `%s`, then publish again",
		remote, record.Branch, text.Count(len(foreign), "commit"), example, w.pullCommand("--rebase", record.Branch))
}

// pullCommand returns the command that pulls a branch of the remote into the sandbox's worktree.
func (w *pullWriter) pullCommand(flag, branch string) string {
	folder := w.events.Path(w.link.Record().Worktree())
	return fmt.Sprintf("git -C %s pull %s %s %s",
		text.Quote(folder), flag, text.Quote(w.upstream.Remote), text.Quote(branch))
}

// saveIfOverwritten saves tip if someone has forced commits of ours off the remote's branch.
// The `git pull --rebase` that we advise then drops them here too, without a word.
func (w *pullWriter) saveIfOverwritten(ctx context.Context, published, tip git.ID, pushed []git.ID) error {
	ours, err := w.repo.Exclusive(ctx, tip, published)
	if err != nil || !slices.ContainsFunc(ours, func(id git.ID) bool { return slices.Contains(pushed, id) }) {
		return err
	}
	w.events.Warn("a forced push has removed commits that you published, " +
		"and `git pull --rebase` will drop them here too")
	return w.link.Tree().SaveCommit(ctx, "overwritten", tip)
}
