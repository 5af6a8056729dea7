package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// push makes the remote's branch point at tip. It replaces only commits that
// came from here, and only if the remote has not moved since we looked.
func (u *Upstream) push(ctx context.Context, s *sandbox.Sandbox, tip git.ID, commits []git.Commit) error {
	s.Events.Say("Pushing %s to %s", s.Branch, u.remote)
	published, err := u.remoteTip(ctx, s, s.Branch)
	if err != nil {
		return fmt.Errorf("cannot reach remote %q; check your connection and git's credentials, then run this again: %w", u.remote, err)
	}
	if err := u.checkReplaceable(ctx, s, published, tip); err != nil {
		return err
	}
	if published != "" {
		if commits, err = s.CommitsSince(ctx, published); err != nil {
			return err
		}
	}
	err = store.Update(ctx, progressFile(s), func(p *progress) error {
		for _, commit := range commits {
			if !slices.Contains(p.Pushed, commit.ID) {
				p.Pushed = append(p.Pushed, commit.ID)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = u.transfer(ctx, s.Events, func(ctx context.Context) error { return s.Repo.Push(ctx, u.remote, s.Branch, tip, published) })
	if err != nil {
		return fmt.Errorf("the push failed, and the work is still on branch %q; correct the cause, then run this again: %w", s.Branch, err)
	}
	return s.Track(ctx, u.remote)
}

func (u *Upstream) checkReplaceable(ctx context.Context, s *sandbox.Sandbox, published, tip git.ID) error {
	if kept, err := s.Repo.IsAncestor(ctx, published, tip); kept || err != nil {
		return err
	}
	dropped, err := s.Repo.Exclusive(ctx, published, tip)
	if err != nil {
		return err
	}
	done, err := readProgress(s)
	if err != nil {
		return err
	}
	byHand, err := s.Repo.OwnFormerCommits(ctx, s.Branch, tip)
	if err != nil {
		return err
	}
	foreign := slices.DeleteFunc(dropped, func(id git.ID) bool { return slices.Contains(done.Pushed, id) || slices.Contains(byHand, id) })
	if len(foreign) > 0 {
		newest, err := s.Repo.Log(ctx, "-1", string(foreign[0]))
		if err != nil {
			return err
		}
		if err := saveIfOverwritten(ctx, s, published, tip, done.Pushed); err != nil {
			return err
		}
		return fmt.Errorf("%s/%s has %s that someone else pushed, such as %s %q by %s; run `git -C %s pull --rebase %s %s`, then publish again",
			u.remote, s.Branch, text.Count(len(foreign), "commit"), newest[0].ID.Short(), newest[0].Subject, newest[0].Author,
			text.Quote(s.Events.Path(s.Worktree())), text.Quote(u.remote), text.Quote(s.Branch))
	}
	return s.SaveCommit(ctx, "remote", published)
}

// saveIfOverwritten saves tip if someone has forced commits of ours off the remote's branch.
// The `git pull --rebase` that we advise then drops them here too, without a word.
func saveIfOverwritten(ctx context.Context, s *sandbox.Sandbox, published, tip git.ID, pushed []git.ID) error {
	ours, err := s.Repo.Exclusive(ctx, tip, published)
	if err != nil || !slices.ContainsFunc(ours, func(id git.ID) bool { return slices.Contains(pushed, id) }) {
		return err
	}
	s.Events.Warn("a forced push has removed commits that you published, and `git pull --rebase` will drop them here too")
	return s.SaveCommit(ctx, "overwritten", tip)
}
