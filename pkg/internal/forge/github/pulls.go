package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func (r *repository) Pulls(ctx context.Context, branch string, _ time.Time) (pulls []forge.Pull, _ error) {
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return nil, err
	}
	head := cmp.Or(fork.Owner, r.owner) + ":" + branch
	options := &sdk.PullRequestListOptions{State: "all", Head: head, ListOptions: fullPage}
	listed, err := collect(r.client.PullRequests.ListIter(ctx, r.owner, r.name, options))
	for _, raw := range listed {
		if pull := toPull(raw, fork); pull.Branch == branch && (pull.Merged || raw.GetState() == "open") {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail("list the pull requests", err)
}

func (r *repository) PullsClosing(ctx context.Context, issue int) (pulls []forge.Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", issue)
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return nil, err
	}
	events, err := collect(r.client.Issues.ListIssueTimelineIter(ctx, r.owner, r.name, issue, new(fullPage)))
	for _, event := range events {
		source := event.GetSource().GetIssue()
		if source == nil || !source.IsPullRequest() || !r.conn.Location.Closes(source.GetBody(), issue) ||
			!strings.HasSuffix(strings.ToLower(source.GetRepositoryURL()), strings.ToLower("/"+r.conn.Location.FullName())) {
			continue
		}
		raw, _, err := r.client.PullRequests.Get(ctx, r.owner, r.name, source.GetNumber())
		if err != nil {
			return nil, r.fail(step, err)
		}
		if pull := toPull(raw, fork); pull.Merged || raw.GetState() == "open" {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail(step, err)
}

func (r *repository) CreatePull(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	request := sdk.CreatePullRequest{
		Head: pull.Branch, Base: pull.Base, Title: &pull.Title, Body: &pull.Body, Draft: &pull.Draft,
	}
	if fork.ID != 0 {
		request.Head = fork.Owner + ":" + pull.Branch
		if strings.EqualFold(fork.Owner, r.owner) { // the owner alone does not say which
			request.HeadRepo = new(fork.Owner + "/" + fork.Name)
		}
	}
	created, _, err := r.client.PullRequests.Create(ctx, r.owner, r.name, request)
	if err != nil {
		return forge.Pull{}, r.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), err)
	}
	return toPull(created, fork), nil
}

func (r *repository) UpdatePull(ctx context.Context, pull forge.Pull) error {
	_, _, err := r.client.PullRequests.Edit(ctx, r.owner, r.name, pull.Number, &sdk.PullRequest{Title: &pull.Title, Body: &pull.Body})
	return r.fail(fmt.Sprintf("update pull request #%d", pull.Number), err)
}

func toPull(raw *sdk.PullRequest, fork forge.Repository) forge.Pull {
	pull := forge.Pull{
		Number: raw.GetNumber(), Base: raw.GetBase().GetRef(), Head: raw.GetHead().GetSHA(), Title: raw.GetTitle(),
		Body: raw.GetBody(), URL: raw.GetHTMLURL(), Draft: raw.GetDraft(), Merged: raw.MergedAt != nil,
		Author: raw.GetUser().GetLogin(),
	}
	if raw.GetHead().GetRepo().GetID() == cmp.Or(fork.ID, raw.GetBase().GetRepo().GetID()) {
		pull.Branch = raw.GetHead().GetRef()
	}
	return pull
}
