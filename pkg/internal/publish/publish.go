package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Options are the flags of publish.
type Options struct {
	Issues []int
	Draft  bool
	Wait   bool
	Limits WaitLimits
}

// publish syncs out, pushes the branch, and opens or updates its pull request.
// Each step can be repeated. With no known forge, the pull request has no Number.
func (u *Upstream) publish(ctx context.Context, s *sandbox.Sandbox, options Options) (forge.Pull, error) {
	if s.Branch == s.Base {
		return forge.Pull{}, fmt.Errorf("branch %q is the base branch, so there is no pull request to make; work on another branch", s.Branch)
	}
	if err := u.checkIssues(ctx, options.Issues); err != nil {
		return forge.Pull{}, err
	}
	if _, err := s.SyncOut(ctx); err != nil {
		return forge.Pull{}, err
	}
	tip, err := s.CommittedTip(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	var pulls []forge.Pull
	if u.forge != nil {
		if pulls, err = u.forge.Pulls(ctx, s.Branch); err != nil {
			return forge.Pull{}, err
		}
	}
	var open forge.Pull
	for _, pull := range pulls {
		if pull.Merged && pull.Head == string(tip) {
			s.Events.Say("Pull request #%d is merged already", pull.Number)
			return pull, nil
		} else if !pull.Merged && open.Number == 0 {
			open = pull
		}
	}
	commits, err := u.commits(ctx, s, tip)
	if err != nil {
		return forge.Pull{}, err
	}
	if commits, err = withoutSecrets(ctx, s, commits); err != nil {
		return forge.Pull{}, err
	}
	if err := u.push(ctx, s, tip, commits); err != nil {
		return forge.Pull{}, err
	}
	if u.forge == nil {
		s.Events.Say("Pushed. Remote %q is on no known forge, so no pull request was opened; `forge` in sandbox.yaml names one.", u.remote)
		return forge.Pull{}, nil
	}
	pull, err := u.writePull(ctx, s, open, commits, options)
	if err != nil {
		return pull, fmt.Errorf("the branch is pushed, but its pull request is not written; run this again: %w", err)
	}
	pull.Head = string(tip)
	return pull, nil
}

func (u *Upstream) checkIssues(ctx context.Context, numbers []int) error {
	if u.forge == nil {
		return nil
	}
	for _, number := range numbers {
		if _, err := u.forge.Issue(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// commits returns what the pull request holds, oldest first. That includes
// commits that are only on the local base branch.
func (u *Upstream) commits(ctx context.Context, s *sandbox.Sandbox, tip git.ID) (commits []git.Commit, err error) {
	base, err := s.Repo.Resolve(ctx, git.RemoteRef(u.remote, s.Base))
	if err != nil {
		return nil, err
	}
	if base != "" {
		commits, err = s.Repo.Log(ctx, "--reverse", "--topo-order", string(tip), "^"+string(base))
	} else {
		commits, err = s.CommitsSince(ctx, "")
	}
	if err == nil && len(commits) == 0 {
		err = fmt.Errorf("branch %q has no commit that %s lacks, so there is nothing to publish; see `docker sandbox diff %s`", s.Branch, s.Base, text.Quote(s.Branch))
	}
	return commits, err
}

// withoutSecrets returns commits as the pull request's text may quote them.
func withoutSecrets(ctx context.Context, s *sandbox.Sandbox, commits []git.Commit) ([]git.Commit, error) {
	secrets, err := agent.Secrets(ctx, s)
	if err != nil {
		return nil, err
	}
	hidden := agent.HideInCommits(secrets, commits)
	for n, commit := range commits {
		if commit != hidden[n] {
			s.Events.Warn("the message of commit %s holds an API key or a value from `env`. The pull request's text hides it, "+
				"but the commit is pushed as it is; if that value is secret, revoke it", commit.ID.Short())
		}
	}
	return hidden, nil
}

// writePull creates a pull request, or updates open. A title that a person has
// changed stays.
func (u *Upstream) writePull(ctx context.Context, s *sandbox.Sandbox, open forge.Pull, commits []git.Commit, options Options) (pull forge.Pull, err error) {
	err = store.Update(ctx, progressFile(s), func(done *progress) (err error) {
		done.addIssues(options.Issues...)
		pull = open
		pull.Body = body(open.Body, commits, done.Issues)
		if open.Number == 0 || open.Title == done.Title {
			pull.Title, done.Title = title(commits), title(commits)
		}
		switch {
		case open.Number == 0:
			pull.Branch, pull.Base, pull.Draft = s.Branch, s.Base, options.Draft
			pull, err = u.forge.CreatePull(ctx, pull)
		case pull.Title != open.Title || strings.TrimSpace(pull.Body) != strings.TrimSpace(open.Body):
			err = u.forge.UpdatePull(ctx, pull)
		}
		return err
	})
	return pull, err
}
