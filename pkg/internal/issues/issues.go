// Package issues turns a forge's issues into agents' runs and pull requests:
// one after another on one branch, or as a batch in which each has its own.
package issues

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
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
func Select(
	ctx context.Context, upstream *publish.Upstream, events event.Reporter, selection Selection,
) (selected []forge.Issue, err error) {
	if err := upstream.NeedForge("working on issues"); err != nil {
		return nil, err
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(selection.Numbers))) {
		issue, err := upstream.Forge.Issue(ctx, number)
		if err != nil {
			return nil, err
		}
		selected = append(selected, issue)
	}
	if len(selected) > 0 {
		return selected, nil
	}
	open, err := upstream.Forge.OpenIssues(ctx, selection.Label)
	if err != nil || selection.Label != "" {
		return open, err
	}
	for _, issue := range open {
		trusted, err := upstream.IsCollaborator(ctx, issue.Author)
		switch {
		case err != nil:
			return nil, err
		case trusted:
			selected = append(selected, issue)
		default:
			events.Say("Leaving out #%[1]d, as %[2]s is no collaborator; --issue %[1]d takes it.", issue.Number, issue.Author)
		}
	}
	return selected, nil
}

// Branch names the branch that a batch gives an issue.
func Branch(number int) string { return fmt.Sprint("issue-", number) }

// closingPull returns an open or merged pull request for an issue, or nil. That from the issue's own branch comes first.
// A stranger's open one counts too: someone is at work on it.
func closingPull(ctx context.Context, upstream *publish.Upstream, issue forge.Issue) (*forge.Pull, error) {
	pulls, err := upstream.Forge.PullsClosing(ctx, issue.Number)
	if err != nil || len(pulls) == 0 {
		return nil, err
	}
	own := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Branch == Branch(issue.Number) })
	return &pulls[max(own, 0)], nil
}

// resolve has the worker's agent work on an issue, unless it has completed it before.
// It tells notice of the comments that the agent does not get.
func resolve(
	ctx context.Context, publisher *publish.Publisher, worker *run.Worker, issue forge.Issue, notice func(string),
) error {
	link, err := worker.Open(ctx)
	if err != nil {
		return err
	}
	events := worker.Events.For(link.Record().ID)
	done, err := publish.IsIssueDone(link.Record(), issue.Number)
	if err != nil {
		return err
	}
	if done {
		events.Say("Issue #%d is done on this branch already", issue.Number)
		return nil
	}
	prompt, leftOut, err := issuePrompt(ctx, publisher.Upstream, issue)
	if err != nil {
		return err
	}
	if leftOut != "" {
		notice(leftOut)
	}
	if !publisher.Upstream.ClosesIssuesOn(ctx, link.Record().Base) {
		prompt += fmt.Sprintf("End the message of the commit that completes it with the line \"Closes #%d\".\n",
			issue.Number)
	}
	if worker.Task.Prompt != "" {
		prompt += "\n" + worker.Task.Prompt
	}
	before, err := publish.BeginIssue(ctx, link, issue.Number)
	if err != nil {
		return err
	}
	events.Say("Issue #%d: %s", issue.Number, issue.Title)
	events.Emit(event.StageBegan{Name: event.StageWorking})
	if err := worker.Work(ctx, prompt); err != nil {
		return err
	}
	since := before.Head
	if worker.Branch() == Branch(issue.Number) {
		since = "" // all of this branch is for the issue
	}
	commits, err := link.Tree().CommitsSince(ctx, since)
	if err != nil {
		return err
	}
	if len(commits) == 0 {
		return incomplete.New("no-change", "the agent made no commit, so nothing would close the issue; read its log")
	}
	return publish.FinishIssue(ctx, link.Record(), issue.Number)
}

func issuePrompt(ctx context.Context, upstream *publish.Upstream, issue forge.Issue) (_, leftOut string, _ error) {
	comments, err := upstream.Forge.IssueComments(ctx, issue.Number)
	if err != nil {
		return "", "", err
	}
	if comments, leftOut, err = upstream.TrustedComments(ctx, comments, issue.Author); err != nil {
		return "", "", err
	}
	var prompt strings.Builder
	fmt.Fprintf(&prompt, "Resolve issue #%d of this repository, which %s wrote:\n\n%s",
		issue.Number, issue.Author, publish.Quote(issue.Title+"\n\n"+issue.Body))
	for _, comment := range comments {
		fmt.Fprintf(&prompt, "\n%s commented:\n\n%s", comment.Author, publish.Quote(comment.Body))
	}
	prompt.WriteString(`
Read the code that it concerns, make the change in the project's own style, add or update tests, and run them.
Commit everything, with messages that say why: they become the pull request's description. Do only what this issue asks.
You cannot reach the issue tracker or push. The host does that for you.
`)
	return prompt.String(), leftOut, nil
}
