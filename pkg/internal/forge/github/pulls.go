package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func (r *repository) Pulls(ctx context.Context, branch string) (pulls []forge.Pull, _ error) {
	options := &sdk.PullRequestListOptions{State: "all", Head: r.owner + ":" + branch, ListOptions: fullPage}
	listed, err := collect(r.client.PullRequests.ListIter(ctx, r.owner, r.name, options))
	for _, raw := range listed {
		if pull := toPull(raw); pull.Branch == branch && (pull.Merged || raw.GetState() == "open") {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail("list the pull requests", err)
}

func (r *repository) PullsClosing(ctx context.Context, issue int) (pulls []forge.Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", issue)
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
		if pull := toPull(raw); pull.Merged || raw.GetState() == "open" {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail(step, err)
}

func (r *repository) CreatePull(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	created, _, err := r.client.PullRequests.Create(ctx, r.owner, r.name, sdk.CreatePullRequest{
		Head: pull.Branch, Base: pull.Base, Title: &pull.Title, Body: &pull.Body, Draft: &pull.Draft,
	})
	if err != nil {
		return forge.Pull{}, r.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), err)
	}
	return toPull(created), nil
}

func (r *repository) UpdatePull(ctx context.Context, pull forge.Pull) error {
	_, _, err := r.client.PullRequests.Edit(ctx, r.owner, r.name, pull.Number, &sdk.PullRequest{Title: &pull.Title, Body: &pull.Body})
	return r.fail(fmt.Sprintf("update pull request #%d", pull.Number), err)
}

func (r *repository) MergeStatus(ctx context.Context, pull int) (forge.MergeStatus, error) {
	raw, _, err := r.client.PullRequests.Get(ctx, r.owner, r.name, pull)
	if err != nil {
		return forge.MergeStatus{}, r.fail(fmt.Sprintf("read pull request #%d", pull), err)
	}
	status := forge.MergeStatus{State: forge.Conflicting, Head: raw.GetHead().GetSHA(), Base: raw.GetBase().GetRef()}
	switch {
	case raw.MergedAt != nil:
		status.State = forge.Merged
	case raw.GetState() != "open":
		status.State = forge.Closed
	case raw.Mergeable == nil: // this request has started the check
		status.State = forge.Undetermined
	case *raw.Mergeable:
		status.State = forge.Mergeable
	}
	return status, nil
}

func toPull(raw *sdk.PullRequest) forge.Pull {
	pull := forge.Pull{
		Number: raw.GetNumber(), Base: raw.GetBase().GetRef(), Head: raw.GetHead().GetSHA(), Title: raw.GetTitle(),
		Body: raw.GetBody(), URL: raw.GetHTMLURL(), Draft: raw.GetDraft(), Merged: raw.MergedAt != nil,
	}
	if raw.GetHead().GetRepo().GetID() == raw.GetBase().GetRepo().GetID() {
		pull.Branch = raw.GetHead().GetRef()
	}
	return pull
}

func (r *repository) Reviews(ctx context.Context, pull int) (comments []forge.Comment, _ error) {
	step := fmt.Sprintf("read the reviews on #%d", pull)
	reviews, err := collect(r.client.PullRequests.ListReviewsIter(ctx, r.owner, r.name, pull, new(fullPage)))
	if err != nil {
		return nil, r.fail(step, err)
	}
	unsubmitted := map[int64]bool{}
	for _, review := range reviews {
		state := review.GetState()
		unsubmitted[review.GetID()] = state == "PENDING"
		if (state == "COMMENTED" || state == "CHANGES_REQUESTED") && strings.TrimSpace(review.GetBody()) != "" {
			comments = append(comments, forge.Comment{
				ID: forge.CommentID("review", review.GetID()), Author: review.GetUser().GetLogin(), Body: review.GetBody(),
			})
		}
	}
	inline, err := collect(r.client.PullRequests.ListCommentsIter(ctx, r.owner, r.name, pull,
		&sdk.PullRequestListCommentsOptions{ListOptions: fullPage}))
	if len(inline) == 0 {
		return comments, r.fail(step, err)
	}
	resolved, err := r.resolvedThreads(ctx, pull)
	if err != nil {
		return nil, r.fail(step, err)
	}
	nodes := map[int64]string{}
	for _, comment := range inline {
		nodes[comment.GetID()] = comment.GetNodeID()
	}
	for _, comment := range inline {
		thread := cmp.Or(comment.GetInReplyTo(), comment.GetID())
		if !resolved[nodes[thread]] && !unsubmitted[comment.GetPullRequestReviewID()] {
			comments = append(comments, forge.Comment{
				ID: forge.CommentID("inline", comment.GetID()), Author: comment.GetUser().GetLogin(), Body: comment.GetBody(),
				Path: comment.GetPath(), Line: cmp.Or(comment.GetLine(), comment.GetOriginalLine()),
			})
		}
	}
	return comments, nil
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { id } } }
    }
  } }
}`

type threadsRequest struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	} `json:"variables"`
}

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct{ ID string }
		}
	}
}

type threadsReply struct {
	Errors []struct{ Message string }
	Data   struct {
		Repository struct {
			PullRequest struct{ ReviewThreads threadsPage }
		}
	}
}

// resolvedThreads returns the node id of the first comment of each resolved thread, which REST cannot tell.
func (r *repository) resolvedThreads(ctx context.Context, pull int) (map[string]bool, error) {
	endpoint := strings.TrimSuffix(r.conn.API.String(), "v3/") + "graphql"
	query := threadsRequest{Query: threadsQuery}
	query.Variables.Owner, query.Variables.Name, query.Variables.Number = r.owner, r.name, pull
	resolved := map[string]bool{}
	for {
		request, err := r.client.NewRequest(ctx, http.MethodPost, endpoint, query)
		if err != nil {
			return nil, err
		}
		var reply threadsReply
		if _, err := r.client.Do(request, &reply); err != nil {
			return nil, err
		}
		if len(reply.Errors) > 0 {
			return nil, errors.New(reply.Errors[0].Message)
		}
		page := reply.Data.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[first.ID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return resolved, nil
		}
		query.Variables.After = page.PageInfo.EndCursor
	}
}
