package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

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
				ID: forge.CommentID("review", review.GetID()), Body: review.GetBody(),
				Author: r.author(review.GetUser(), review.GetAuthorAssociation()),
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
				ID: forge.CommentID("inline", comment.GetID()), Body: comment.GetBody(),
				Author: r.author(comment.GetUser(), comment.GetAuthorAssociation()),
				Path:   comment.GetPath(), Line: cmp.Or(comment.GetLine(), comment.GetOriginalLine()),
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

// resolvedThreads returns the node id of the first comment of each resolved thread, which REST cannot tell.
func (r *repository) resolvedThreads(ctx context.Context, pull int) (map[string]bool, error) {
	resolved := map[string]bool{}
	for after := ""; ; {
		found, err := askAboutPull[struct{ ReviewThreads threadsPage }](ctx, r, threadsQuery, pull, after)
		if err != nil {
			return nil, err
		}
		page := found.ReviewThreads
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[first.ID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return resolved, nil
		}
		after = page.PageInfo.EndCursor
	}
}
