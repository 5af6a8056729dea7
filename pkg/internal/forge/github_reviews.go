package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

func (g *githubForge) Reviews(ctx context.Context, pull int) (comments []Comment, _ error) {
	step := fmt.Sprintf("read the reviews on #%d", pull)
	reviews, err := collect(g.client.PullRequests.ListReviewsIter(ctx, g.owner, g.name, pull, new(fullPage)))
	if err != nil {
		return nil, g.fail(step, err)
	}
	unsubmitted := map[int64]bool{}
	for _, review := range reviews {
		state := review.GetState()
		unsubmitted[review.GetID()] = state == "PENDING"
		if (state == "COMMENTED" || state == "CHANGES_REQUESTED") && strings.TrimSpace(review.GetBody()) != "" {
			comments = append(comments, Comment{ID: commentID("review", review.GetID()), Author: review.GetUser().GetLogin(), Body: review.GetBody()})
		}
	}
	inline, err := collect(g.client.PullRequests.ListCommentsIter(ctx, g.owner, g.name, pull, &github.PullRequestListCommentsOptions{ListOptions: fullPage}))
	if len(inline) == 0 {
		return comments, g.fail(step, err)
	}
	resolved, err := g.resolvedThreads(ctx, pull)
	if err != nil {
		return nil, g.fail(step, err)
	}
	nodes := map[int64]string{}
	for _, comment := range inline {
		nodes[comment.GetID()] = comment.GetNodeID()
	}
	for _, comment := range inline {
		thread := cmp.Or(comment.GetInReplyTo(), comment.GetID())
		if !resolved[nodes[thread]] && !unsubmitted[comment.GetPullRequestReviewID()] {
			comments = append(comments, Comment{
				ID: commentID("inline", comment.GetID()), Author: comment.GetUser().GetLogin(), Body: comment.GetBody(),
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
func (g *githubForge) resolvedThreads(ctx context.Context, pull int) (map[string]bool, error) {
	endpoint := strings.TrimSuffix(g.api().String(), "v3/") + "graphql"
	query := threadsRequest{Query: threadsQuery}
	query.Variables.Owner, query.Variables.Name, query.Variables.Number = g.owner, g.name, pull
	resolved := map[string]bool{}
	for {
		request, err := g.client.NewRequest(ctx, http.MethodPost, endpoint, query)
		if err != nil {
			return nil, err
		}
		var reply threadsReply
		if _, err := g.client.Do(request, &reply); err != nil {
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
