package publish

import (
	"context"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// OpenPull returns the newest open pull request from a branch. If there is none, the result has no Number.
func (p *Publisher) OpenPull(ctx context.Context, branch string) (forge.Pull, error) {
	pulls, err := p.Upstream.Forge.Pulls(ctx, branch, time.Now())
	for _, pull := range pulls {
		if !pull.Merged {
			return pull, nil
		}
	}
	return forge.Pull{}, err
}

// FollowUp is the wait of Publish, for an open pull request whose branch has no sandbox.
// It has fixer make one only if there is work for the agent.
func (p *Publisher) FollowUp(ctx context.Context, pull forge.Pull, fixer Fixer, options Options) (Result, error) {
	return p.newLoop(fixer, options, p.Events).run(ctx, pull)
}

// Reopen has fixer make a sandbox for the branch of an open pull request, which this repository need not have.
func (p *Publisher) Reopen(ctx context.Context, pull forge.Pull, fixer Fixer) (*workspace.Link, error) {
	u := p.Upstream
	p.Events.Say("Making a sandbox for pull request %s", pull.URL)
	if err := u.Fetch(ctx, p.Events, pull.Base); err != nil {
		return nil, err
	}
	tip, err := u.pushedTip(ctx, p.Events, pull.Branch)
	if err != nil {
		return nil, err
	} else if tip == "" {
		return nil, fmt.Errorf("the branch %q of pull request %s is no longer on %s; restore it there",
			pull.Branch, pull.URL, u.PushRemote)
	}
	if err := u.host.RestoreBranch(ctx, pull.Branch, u.PushRemote, tip, pull.Base, u.Base); err != nil {
		return nil, err
	}
	return fixer.Open(ctx)
}

// readySandbox returns the pull request once a sandbox has all its commits.
func (l *fixLoop) readySandbox(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	if l.writer == nil {
		link, err := l.publisher.Reopen(ctx, pull, l.fixer)
		if err != nil {
			return pull, err
		}
		published, err := l.publishFrom(ctx, link)
		if err != nil {
			return pull, err
		}
		return published, nil
	}
	if err := l.writer.link.SyncOutUnlessPaused(ctx); err != nil {
		return pull, err
	}
	tip, err := l.writer.link.Tree().Tip(ctx)
	if err == nil {
		_, err = l.writer.takeInOthersCommits(ctx, tip, git.ID(pull.Head))
	}
	return pull, err
}

// takeInOthersCommits moves the branch up to published if others have only added to it, as a reviewer's
// accepted suggestion does. It returns the branch's commit.
func (w *pullWriter) takeInOthersCommits(ctx context.Context, tip, published git.ID) (git.ID, error) {
	if published == "" || published == tip {
		return tip, nil
	}
	if isBehind, err := w.repo.IsAncestor(ctx, tip, published); !isBehind || err != nil {
		return tip, err
	}
	// If all are from here, the user has dropped them on purpose.
	foreign, err := w.foreignCommits(ctx, published, tip)
	if len(foreign) == 0 || err != nil {
		return tip, err
	}
	w.events.Say("Taking in %s from %s", text.Count(len(foreign), "commit"), w.upstream.PushRemote)
	if err := w.link.Tree().FastForward(ctx, published); err != nil {
		return tip, fmt.Errorf("cannot take in what was pushed to the pull request; run `%s`, then this again: %w",
			w.pullCommand("--ff-only", w.upstream.PushRemote, w.link.Record().Branch), err)
	}
	return published, w.link.FollowHost(ctx)
}
