package gitea

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// draftPrefix matches the default ways in which a title marks a draft.
var draftPrefix = regexp.MustCompile(`(?i)^(WIP:|\[WIP\])\s*`)

// Pulls reads lists, since the server's look-up by branch finds only the oldest.
func (r *repository) Pulls(ctx context.Context, branch string, since time.Time) (pulls []forge.Pull, _ error) {
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return nil, err
	}
	isOld := func(raw *sdk.PullRequest) bool { return raw != nil && raw.Updated != nil && raw.Updated.Before(since) }
	for _, options := range []sdk.ListPullRequestsOptions{{State: sdk.StateOpen}, {State: sdk.StateClosed, Sort: "recentupdate"}} {
		hasEnough := false
		listed, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
			if hasEnough {
				return nil, nil, nil
			}
			options.ListOptions = page
			listed, response, err := r.client(ctx).ListRepoPullRequests(r.owner, r.name, options)
			hasEnough = options.State == sdk.StateClosed && slices.ContainsFunc(listed, isOld)
			return listed, response, err
		})
		if err != nil {
			return nil, r.fail("list the pull requests", response, err)
		}
		for _, raw := range listed {
			if raw == nil { // Forgejo's entry for one that it cannot load
				continue
			}
			if pull := toPull(raw, fork); pull.Branch == branch && (pull.Merged || raw.State == sdk.StateOpen) {
				pulls = append(pulls, pull)
			}
		}
	}
	return forge.NewestFirst(pulls), nil
}

func (r *repository) PullsClosing(ctx context.Context, number int) (pulls []forge.Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", number)
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return nil, err
	}
	issue, response, err := r.client(ctx).GetIssue(r.owner, r.name, int64(number))
	if err != nil {
		return nil, r.fail(step, response, err)
	}
	candidates, err := r.issues(ctx, sdk.ListIssueOption{State: sdk.StateAll, Type: sdk.IssueTypePull, Since: issue.Created})
	for _, candidate := range candidates {
		if !r.conn.Location.Closes(candidate.Title+"\n"+candidate.Body, number) {
			continue
		}
		raw, response, err := r.client(ctx).GetPullRequest(r.owner, r.name, candidate.Index)
		if err != nil {
			return nil, r.fail(step, response, err)
		}
		if raw.HasMerged || raw.State == sdk.StateOpen {
			pulls = append(pulls, toPull(raw, fork))
		}
	}
	return forge.NewestFirst(pulls), err
}

func (r *repository) CreatePull(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	fork, err := r.both.Fork(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	head := pull.Branch
	if fork.ID != 0 {
		head = fork.Owner + ":" + head
	}
	if pull.Draft {
		pull.Title = "WIP: " + pull.Title
	}
	created, response, err := r.client(ctx).CreatePullRequest(r.owner, r.name, sdk.CreatePullRequestOption{
		Head: head, Base: pull.Base, Title: pull.Title, Body: pull.Body,
	})
	if err != nil {
		return forge.Pull{}, r.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), response, err)
	}
	return toPull(created, fork), nil
}

func (r *repository) UpdatePull(ctx context.Context, pull forge.Pull) error {
	current, response, err := r.client(ctx).GetPullRequest(r.owner, r.name, int64(pull.Number))
	if err == nil {
		_, response, err = r.client(ctx).EditPullRequest(r.owner, r.name, current.Index, sdk.EditPullRequestOption{
			Title: draftPrefix.FindString(current.Title) + pull.Title, Body: &pull.Body,
		})
	}
	return r.fail(fmt.Sprintf("update pull request #%d", pull.Number), response, err)
}

func toPull(raw *sdk.PullRequest, fork forge.Repository) forge.Pull {
	pull := forge.Pull{
		Number: int(raw.Index), Title: draftPrefix.ReplaceAllString(raw.Title, ""), Body: raw.Body,
		URL: raw.HTMLURL, Draft: draftPrefix.MatchString(raw.Title), Merged: raw.HasMerged, Author: userName(raw.Poster),
	}
	if raw.Base != nil && raw.Head != nil {
		pull.Base, pull.Head = raw.Base.Ref, raw.Head.Sha
		if raw.Head.RepoID == cmp.Or(fork.ID, raw.Base.RepoID) {
			pull.Branch = raw.Head.Name // unlike Ref, it outlives the branch
		}
	}
	return pull
}

func (r *repository) reviews(ctx context.Context, pull int) ([]*sdk.PullReview, *sdk.Response, error) {
	return allPages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return r.client(ctx).ListPullReviews(r.owner, r.name, int64(pull), sdk.ListPullReviewsOptions{ListOptions: page})
	})
}

func (r *repository) Reviews(ctx context.Context, pull int) (comments []forge.Comment, _ error) {
	step := fmt.Sprintf("read the reviews on #%d", pull)
	reviews, response, err := r.reviews(ctx, pull)
	var inline []*sdk.PullReviewComment
	for _, review := range reviews {
		asks := review.State == sdk.ReviewStateComment || review.State == sdk.ReviewStateRequestChanges
		if asks && !review.Dismissed && strings.TrimSpace(review.Body) != "" {
			comments = append(comments, forge.Comment{
				ID: forge.CommentID("review", review.ID), Author: userName(review.Reviewer), Body: review.Body,
			})
		}
		if review.State != sdk.ReviewStatePending && review.CodeCommentsCount > 0 {
			listed, response, err := r.client(ctx).ListPullReviewComments(r.owner, r.name, int64(pull), review.ID)
			if err != nil {
				return nil, r.fail(step, response, err)
			}
			inline = append(inline, listed...)
		}
	}
	return append(comments, unresolved(inline)...), r.fail(step, response, err)
}

// unresolved drops whole conversations: Gitea marks only the first comment of
// one as resolved, and its replies share the review and the line.
func unresolved(inline []*sdk.PullReviewComment) (comments []forge.Comment) {
	thread := func(c *sdk.PullReviewComment) string {
		return fmt.Sprintln(c.ReviewID, c.LineNum, c.OldLineNum, c.Path)
	}
	resolved := map[string]bool{}
	for _, comment := range inline {
		if comment.Resolver != nil {
			resolved[thread(comment)] = true
		}
	}
	for _, comment := range inline {
		if !resolved[thread(comment)] {
			comments = append(comments, forge.Comment{
				ID: forge.CommentID("inline", comment.ID), Author: userName(comment.Reviewer), Body: comment.Body,
				Path: comment.Path, Line: int(cmp.Or(comment.LineNum, comment.OldLineNum)),
			})
		}
	}
	return comments
}
