package gitea

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// draftPrefix matches the default ways in which a title marks a draft.
var draftPrefix = regexp.MustCompile(`(?i)^(WIP:|\[WIP\])\s*`)

func (r *repository) Pulls(ctx context.Context, branch string) (pulls []forge.Pull, _ error) {
	listed, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return r.client(ctx).ListRepoPullRequests(r.owner, r.name,
			sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll})
	})
	for _, raw := range listed {
		if raw == nil { // Forgejo's entry for one that it cannot load
			continue
		}
		if pull := toPull(raw); pull.Branch == branch && (pull.Merged || raw.State == sdk.StateOpen) {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail("list the pull requests", response, err)
}

func (r *repository) PullsClosing(ctx context.Context, number int) (pulls []forge.Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", number)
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
			pulls = append(pulls, toPull(raw))
		}
	}
	return forge.NewestFirst(pulls), err
}

func (r *repository) CreatePull(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	if pull.Draft {
		pull.Title = "WIP: " + pull.Title
	}
	created, response, err := r.client(ctx).CreatePullRequest(r.owner, r.name, sdk.CreatePullRequestOption{
		Head: pull.Branch, Base: pull.Base, Title: pull.Title, Body: pull.Body,
	})
	if err != nil {
		return forge.Pull{}, r.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), response, err)
	}
	return toPull(created), nil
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

func (r *repository) MergeStatus(ctx context.Context, number int) (forge.MergeStatus, error) {
	raw, response, err := r.client(ctx).GetPullRequest(r.owner, r.name, int64(number))
	if err != nil {
		return forge.MergeStatus{}, r.fail(fmt.Sprintf("read pull request #%d", number), response, err)
	}
	pull := toPull(raw)
	status := forge.MergeStatus{State: forge.Undetermined, Head: pull.Head, Base: pull.Base}
	switch {
	case pull.Merged:
		status.State = forge.Merged
	case raw.State != sdk.StateOpen:
		status.State = forge.Closed
	case raw.Mergeable:
		status.State = forge.Mergeable
	case raw.Draft || pull.Draft: // older servers lack the field
		status.State = forge.UndisclosedDraft
	}
	if raw.Base != nil && raw.State == sdk.StateOpen {
		status.BaseCommit = raw.Base.Sha
	}
	return status, nil
}

func toPull(raw *sdk.PullRequest) forge.Pull {
	pull := forge.Pull{
		Number: int(raw.Index), Title: draftPrefix.ReplaceAllString(raw.Title, ""), Body: raw.Body,
		URL: raw.HTMLURL, Draft: draftPrefix.MatchString(raw.Title), Merged: raw.HasMerged,
	}
	if raw.Base != nil && raw.Head != nil {
		pull.Base, pull.Head = raw.Base.Ref, raw.Head.Sha
		if raw.Head.RepoID == raw.Base.RepoID {
			pull.Branch = raw.Head.Name // unlike Ref, it outlives the branch
		}
	}
	return pull
}

func (r *repository) Reviews(ctx context.Context, pull int) (comments []forge.Comment, _ error) {
	step := fmt.Sprintf("read the reviews on #%d", pull)
	reviews, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return r.client(ctx).ListPullReviews(r.owner, r.name, int64(pull), sdk.ListPullReviewsOptions{ListOptions: page})
	})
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
