package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// push makes the remote's branch point at tip, provided that it is still at published.
func (w *pullWriter) push(ctx context.Context, tip, published git.ID, commits []git.Commit) (err error) {
	record, remote := w.link.Record(), w.upstream.PushRemote
	if before := w.publisher.BeforePush; before != nil {
		if err := before(ctx); err != nil {
			return err
		}
	}
	w.events.Say("Pushing %s to %s", record.Branch, remote)
	if published != tip {
		w.hasChanged = true
		w.mentionPrePushHook(ctx)
	}
	if published != "" {
		if commits, err = w.link.Tree().CommitsSince(ctx, published); err != nil {
			return err
		}
	}
	if err := recordPushed(ctx, record, commits); err != nil {
		return err
	}
	err = w.upstream.Transfer(ctx, w.events, remote, func(ctx context.Context) error {
		return w.repo.Push(ctx, remote, record.Branch, tip, published)
	})
	if err != nil {
		return fmt.Errorf("the push failed, and the work is still on branch %q; correct the cause, "+
			"then run this again: %w", record.Branch, err)
	}
	return w.link.Tree().Track(ctx, remote)
}

func (w *pullWriter) mentionPrePushHook(ctx context.Context) {
	worktree, _ := w.link.Tree().Open(ctx)
	if hook := gitsync.PrePushHook(w.repo, cmp.Or(worktree, w.repo)); hook != "" {
		w.notices.add(fmt.Sprintf("Your hook %s does not run, since it could run files that a sandbox wrote. "+
			"--verify COMMAND runs a command in the sandbox before the push.", w.events.Path(hook)))
	}
}

// foreignCommits lists those of published that other lacks, and that did not come from here.
func (w *pullWriter) foreignCommits(ctx context.Context, published, other git.ID) ([]git.ID, error) {
	dropped, err := w.repo.Exclusive(ctx, published, other)
	if err != nil {
		return nil, err
	}
	done, err := readProgress(w.link.Record())
	if err != nil {
		return nil, err
	}
	pushedByHand, err := w.repo.OwnFormerCommits(ctx, w.link.Record().Branch, other)
	return slices.DeleteFunc(dropped, func(id git.ID) bool {
		return slices.Contains(done.Pushed, id) || slices.Contains(pushedByHand, id)
	}), err
}

// checkReplaceable refuses a push that would drop someone else's commits. Our own, it saves.
func (w *pullWriter) checkReplaceable(ctx context.Context, published, tip git.ID) error {
	if kept, err := w.repo.IsAncestor(ctx, published, tip); kept || err != nil {
		return err
	}
	foreign, err := w.foreignCommits(ctx, published, tip)
	if err != nil {
		return err
	}
	if len(foreign) == 0 {
		return w.link.Tree().SaveCommit(ctx, "remote", published)
	}
	record, remote := w.link.Record(), w.upstream.PushRemote
	done, err := readProgress(record)
	if err != nil {
		return err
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
		remote, record.Branch, text.Count(len(foreign), "commit"), example, w.pullCommand("--rebase", remote,
			record.Branch))
}

// pullCommand returns the command that pulls a branch of a remote into the sandbox's worktree.
func (w *pullWriter) pullCommand(flag, remote, branch string) string {
	folder := w.events.Path(w.link.Record().Worktree())
	return fmt.Sprintf("git -C %s pull %s %s %s",
		text.Quote(folder), flag, text.Quote(remote), text.Quote(branch))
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
