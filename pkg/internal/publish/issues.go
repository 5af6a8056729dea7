package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Selection picks issues. Naming or labelling one vouches for it; with neither,
// only those that collaborators wrote are taken.
type Selection struct {
	Numbers []int
	Label   string
}

// Empty reports whether no issue is named, by number or by label.
func (s Selection) Empty() bool { return len(s.Numbers) == 0 && s.Label == "" }

// Select returns the selected issues, oldest first.
func (u *Upstream) Select(ctx context.Context, console event.Reporter, selection Selection) (issues []forge.Issue, err error) {
	if err := u.needForge("working on issues"); err != nil {
		return nil, err
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(selection.Numbers))) {
		issue, err := u.forge.Issue(ctx, number)
		if err != nil {
			return nil, err
		}
		issues = append(issues, issue)
	}
	if len(issues) > 0 {
		return issues, nil
	}
	open, err := u.forge.OpenIssues(ctx, selection.Label)
	if err != nil || selection.Label != "" {
		return open, err
	}
	for _, issue := range open {
		if trusted, err := u.isCollaborator(ctx, issue.Author); err != nil {
			return nil, err
		} else if trusted {
			issues = append(issues, issue)
		} else {
			console.Say("Leaving out #%d, as %s is no collaborator; --issue %d takes it.", issue.Number, issue.Author, issue.Number)
		}
	}
	return issues, nil
}

// taken returns an open or merged pull request for an issue. A stranger's open
// one counts too: someone is at work on it.
func (u *Upstream) taken(ctx context.Context, issue forge.Issue) (forge.Pull, bool, error) {
	pulls, err := u.forge.PullsClosing(ctx, issue.Number)
	if err != nil || len(pulls) == 0 {
		return forge.Pull{}, false, err
	}
	return pulls[0], true, nil
}

// workThrough has the worker resolve issues one after another on its branch, and
// stops at the first that it cannot.
func (u *Upstream) workThrough(ctx context.Context, worker *Worker, issues []forge.Issue) error {
	for _, issue := range issues {
		console := worker.Manager.Events
		pull, taken, err := u.taken(ctx, issue)
		switch {
		case err != nil:
			return err
		case taken:
			console.Say("Issue #%d has a pull request already: %s", issue.Number, pull.URL)
		case !issue.Open:
			console.Say("Issue #%d is closed", issue.Number)
		default:
			if err := u.resolve(ctx, worker, issue); err != nil {
				return fmt.Errorf("issue #%d: %w", issue.Number, err)
			}
		}
	}
	return nil
}

// resolve has the agent work on an issue, unless it has completed it before.
func (u *Upstream) resolve(ctx context.Context, worker *Worker, issue forge.Issue) error {
	s, err := worker.sandbox(ctx)
	if err != nil {
		return err
	}
	if done, err := readProgress(s); err != nil {
		return err
	} else if slices.Contains(done.Issues, issue.Number) {
		s.Events.Say("Issue #%d is done on this branch already", issue.Number)
		return nil
	}
	prompt, err := u.issuePrompt(ctx, issue)
	if err != nil {
		return err
	}
	if worker.Task.Prompt != "" {
		prompt += "\n" + worker.Task.Prompt
	}
	// The starting point is recorded, since an earlier, killed run may have made the commits.
	var start git.ID
	err = store.Update(ctx, progressFile(s), func(done *progress) (err error) {
		if done.Working != issue.Number {
			done.Working = issue.Number
			done.Since, err = s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
		}
		start = done.Since
		return err
	})
	if err != nil {
		return err
	}
	s.Events.Say("Issue #%d: %s", issue.Number, issue.Title)
	worker.report("working")
	if err := worker.work(ctx, prompt); err != nil {
		return err
	}
	if worker.Branch == issueBranch(issue.Number) {
		start = "" // all of this branch is for the issue
	}
	if commits, err := s.CommitsSince(ctx, start); err != nil {
		return err
	} else if len(commits) == 0 {
		return agent.Incomplete("no-change", "the agent made no commit, so nothing would close the issue; read its log")
	}
	return store.Update(ctx, progressFile(s), func(done *progress) error {
		done.addIssues(issue.Number)
		return nil
	})
}
