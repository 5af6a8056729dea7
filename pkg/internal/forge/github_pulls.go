package forge

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v93/github"
)

func (g *githubForge) Pulls(ctx context.Context, branch string) (pulls []Pull, _ error) {
	options := &github.PullRequestListOptions{State: "all", Head: g.owner + ":" + branch, ListOptions: fullPage}
	listed, err := collect(g.client.PullRequests.ListIter(ctx, g.owner, g.name, options))
	for _, raw := range listed {
		if pull := githubPull(raw); pull.Branch == branch && (pull.Merged || raw.GetState() == "open") {
			pulls = append(pulls, pull)
		}
	}
	return newestFirst(pulls), g.fail("list the pull requests", err)
}

func (g *githubForge) PullsClosing(ctx context.Context, issue int) (pulls []Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", issue)
	events, err := collect(g.client.Issues.ListIssueTimelineIter(ctx, g.owner, g.name, issue, new(fullPage)))
	for _, event := range events {
		source := event.GetSource().GetIssue()
		if source == nil || !source.IsPullRequest() || !g.closes(source.GetBody(), issue) ||
			!strings.HasSuffix(strings.ToLower(source.GetRepositoryURL()), strings.ToLower("/"+g.fullName())) {
			continue
		}
		raw, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, source.GetNumber())
		if err != nil {
			return nil, g.fail(step, err)
		}
		if pull := githubPull(raw); pull.Merged || raw.GetState() == "open" {
			pulls = append(pulls, pull)
		}
	}
	return newestFirst(pulls), g.fail(step, err)
}

func (g *githubForge) CreatePull(ctx context.Context, pull Pull) (Pull, error) {
	created, _, err := g.client.PullRequests.Create(ctx, g.owner, g.name, github.CreatePullRequest{
		Head: pull.Branch, Base: pull.Base, Title: &pull.Title, Body: &pull.Body, Draft: &pull.Draft,
	})
	if err != nil {
		return Pull{}, g.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), err)
	}
	return githubPull(created), nil
}

func (g *githubForge) UpdatePull(ctx context.Context, pull Pull) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, pull.Number, &github.PullRequest{Title: &pull.Title, Body: &pull.Body})
	return g.fail(fmt.Sprintf("update pull request #%d", pull.Number), err)
}

func (g *githubForge) MergeStatus(ctx context.Context, pull int) (MergeStatus, error) {
	raw, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, pull)
	if err != nil {
		return MergeStatus{}, g.fail(fmt.Sprintf("read pull request #%d", pull), err)
	}
	status := MergeStatus{State: Conflicting, Head: raw.GetHead().GetSHA(), Base: raw.GetBase().GetRef()}
	switch {
	case raw.MergedAt != nil:
		status.State = Merged
	case raw.GetState() != "open":
		status.State = Closed
	case raw.Mergeable == nil: // this request has started the check
		status.State = Undetermined
	case *raw.Mergeable:
		status.State = Mergeable
	}
	return status, nil
}

func githubPull(raw *github.PullRequest) Pull {
	pull := Pull{
		Number: raw.GetNumber(), Base: raw.GetBase().GetRef(), Head: raw.GetHead().GetSHA(), Title: raw.GetTitle(),
		Body: raw.GetBody(), URL: raw.GetHTMLURL(), Draft: raw.GetDraft(), Merged: raw.MergedAt != nil,
	}
	if raw.GetHead().GetRepo().GetID() == raw.GetBase().GetRepo().GetID() {
		pull.Branch = raw.GetHead().GetRef()
	}
	return pull
}
