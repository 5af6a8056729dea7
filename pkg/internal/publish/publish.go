// Package publish pushes a sandbox's branch, and takes its pull request to green.
// The host talks to the remote and the forge, so no credentials enter a sandbox.
package publish

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Options are the flags of publish.
type Options struct {
	Issues []int
	Draft  bool
	Wait   bool
	Limits WaitLimits
}

// WaitLimits bound the wait for a green pull request.
type WaitLimits struct {
	Fixes   int           // rounds of handing problems to the agent
	Timeout time.Duration // for the checks of one commit
	Grace   time.Duration // for the first check to appear
}

// Fixer corrects a branch as a prompt asks, and commits.
type Fixer interface {
	Work(ctx context.Context, prompt string) error
}

// Publisher publishes the branches of one repository.
type Publisher struct {
	Upstream *Upstream
	Repo     *git.Repo
	// Secrets returns the values that a pull request must not quote from a sandbox's commits.
	Secrets func(context.Context, *workspace.Link) (secret.Set, error)
	Events  event.Reporter
}

// Publish pushes a sandbox's branch and writes its pull request. With Wait, it then hands failed checks and
// unanswered review comments to fixer until there are none, and fails if the pull request conflicts with its base.
// With no known forge, the pull request has no Number.
func (p *Publisher) Publish(ctx context.Context, link *workspace.Link, fixer Fixer, options Options) (forge.Pull, error) {
	events := p.Events.For(link.Record().ID)
	writer := &pullWriter{
		upstream: p.Upstream, repo: p.Repo, link: link, secrets: p.Secrets, options: options, events: events,
	}
	pull, err := writer.publish(ctx)
	if err != nil || !options.Wait || pull.Merged {
		return pull, err
	}
	events.Emit(event.PullPublished{URL: pull.URL})
	loop := &fixLoop{writer: writer, forge: p.Upstream.Forge, fixer: fixer, limits: options.Limits, events: events}
	return loop.run(ctx, pull)
}

// pullWriter brings one sandbox's commits to the remote, and to a pull request.
type pullWriter struct {
	upstream *Upstream
	repo     *git.Repo
	link     *workspace.Link
	secrets  func(context.Context, *workspace.Link) (secret.Set, error)
	options  Options
	events   event.Reporter
}

// publish syncs out, pushes the branch, and opens or updates its pull request. Each step can be repeated.
func (w *pullWriter) publish(ctx context.Context) (forge.Pull, error) {
	if record := w.link.Record(); record.Branch == record.Base {
		return forge.Pull{}, fmt.Errorf("branch %q is the base branch, so there is no pull request to make; "+
			"work on another branch", record.Branch)
	}
	if err := w.checkIssues(ctx); err != nil {
		return forge.Pull{}, err
	}
	if _, err := w.link.SyncOut(ctx); err != nil {
		return forge.Pull{}, err
	}
	tip, err := w.link.Tree().CommittedTip(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	if err := w.refreshParent(ctx); err != nil {
		return forge.Pull{}, err
	}
	existing, err := w.existingPull(ctx, tip)
	if err != nil {
		return forge.Pull{}, err
	}
	if existing.Merged {
		w.events.Say("Pull request #%d is merged already", existing.Number)
		return existing, nil
	}
	if err := w.checkParent(ctx, existing, tip); err != nil {
		return forge.Pull{}, err
	}
	commits, err := w.commits(ctx, tip)
	if err != nil {
		return forge.Pull{}, err
	}
	if commits, err = w.withoutSecrets(ctx, commits); err != nil {
		return forge.Pull{}, err
	}
	if err := w.push(ctx, tip, commits); err != nil {
		return forge.Pull{}, err
	}
	if w.upstream.Forge == nil {
		w.events.Say("Pushed. Remote %q is on no known forge, so no pull request was opened; "+
			"`forge` in sandbox.yaml names one.", w.upstream.Remote)
		return forge.Pull{}, nil
	}
	pull, err := w.writePull(ctx, existing, commits)
	if err != nil {
		return pull, fmt.Errorf("the branch is pushed, but its pull request is not written; run this again: %w", err)
	}
	pull.Head = string(tip)
	return pull, w.link.RecordPullRequest(ctx, pull.URL)
}

func (w *pullWriter) checkIssues(ctx context.Context) error {
	if w.upstream.Forge == nil {
		return nil
	}
	for _, number := range w.options.Issues {
		if _, err := w.upstream.Forge.Issue(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// existingPull returns the pull request that merged tip or, if none did, the branch's newest open one.
// If there is neither, the result has no Number.
func (w *pullWriter) existingPull(ctx context.Context, tip git.ID) (open forge.Pull, err error) {
	if w.upstream.Forge == nil {
		return forge.Pull{}, nil
	}
	pulls, err := w.upstream.Forge.Pulls(ctx, w.link.Record().Branch)
	if err != nil {
		return forge.Pull{}, err
	}
	for _, pull := range pulls {
		if pull.Merged && pull.Head == string(tip) {
			return pull, nil
		}
		if !pull.Merged && open.Number == 0 {
			open = pull
		}
	}
	return open, nil
}

// commits returns what the pull request holds, oldest first. That includes
// commits that are only on the local base branch.
func (w *pullWriter) commits(ctx context.Context, tip git.ID) (commits []git.Commit, err error) {
	base, err := w.repo.Resolve(ctx, git.RemoteRef(w.upstream.Remote, w.link.Record().Base))
	if err != nil {
		return nil, err
	}
	if base != "" {
		commits, err = w.repo.Log(ctx, "--reverse", "--topo-order", string(tip), "^"+string(base))
	} else {
		commits, err = w.link.Tree().CommitsSince(ctx, "")
	}
	if err == nil && len(commits) == 0 {
		record := w.link.Record()
		err = fmt.Errorf("branch %q has no commit that %s lacks, so there is nothing to publish; "+
			"see `docker sandbox diff %s`", record.Branch, record.Base, text.Quote(record.Branch))
	}
	return commits, err
}

// withoutSecrets returns commits as the pull request's text may quote them.
func (w *pullWriter) withoutSecrets(ctx context.Context, commits []git.Commit) ([]git.Commit, error) {
	secrets, err := w.secrets(ctx, w.link)
	if err != nil {
		return nil, err
	}
	hidden := agent.HideInCommits(secrets, commits)
	for n, commit := range commits {
		if commit != hidden[n] {
			w.events.Warn("the message of commit %s holds an API key or a value from `env`. "+
				"The pull request's text hides it, but the commit is pushed as it is; "+
				"if that value is secret, revoke it", commit.ID.Short())
		}
	}
	return hidden, nil
}

// writePull creates a pull request, or updates open. A title that a person has changed stays.
func (w *pullWriter) writePull(ctx context.Context, open forge.Pull, commits []git.Commit) (pull forge.Pull, err error) {
	record := w.link.Record()
	err = store.Update(ctx, progressFile(record), func(done *progress) (err error) {
		done.addIssues(w.options.Issues...)
		pull = open
		pull.Body = body(open.Body, commits, done.Issues)
		if open.Number == 0 || open.Title == done.Title {
			pull.Title = title(commits)
			done.Title = pull.Title
		}
		switch {
		case open.Number == 0:
			pull.Branch, pull.Base, pull.Draft = record.Branch, record.Base, w.options.Draft
			pull, err = w.upstream.Forge.CreatePull(ctx, pull)
		case pull.Title != open.Title || strings.TrimSpace(pull.Body) != strings.TrimSpace(open.Body):
			err = w.upstream.Forge.UpdatePull(ctx, pull)
		}
		return err
	})
	return pull, err
}
