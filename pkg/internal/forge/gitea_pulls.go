package forge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// draftPrefix matches the default ways in which a title marks a draft.
var draftPrefix = regexp.MustCompile(`(?i)^(WIP:|\[WIP\])\s*`)

func (g *giteaForge) Pulls(ctx context.Context, branch string) (pulls []Pull, _ error) {
	listed, response, err := allPages(func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		return g.client(ctx).ListRepoPullRequests(g.owner, g.name, gitea.ListPullRequestsOptions{ListOptions: page, State: gitea.StateAll})
	})
	for _, raw := range listed {
		if raw == nil { // Forgejo's entry for one that it cannot load
			continue
		}
		if pull := giteaPull(raw); pull.Branch == branch && (pull.Merged || raw.State == gitea.StateOpen) {
			pulls = append(pulls, pull)
		}
	}
	return newestFirst(pulls), g.fail("list the pull requests", response, err)
}

func (g *giteaForge) PullsClosing(ctx context.Context, number int) (pulls []Pull, _ error) {
	step := fmt.Sprintf("find the pull requests for #%d", number)
	issue, response, err := g.client(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return nil, g.fail(step, response, err)
	}
	candidates, err := g.issues(ctx, gitea.ListIssueOption{State: gitea.StateAll, Type: gitea.IssueTypePull, Since: issue.Created})
	for _, candidate := range candidates {
		if !g.closes(candidate.Title+"\n"+candidate.Body, number) {
			continue
		}
		raw, response, err := g.client(ctx).GetPullRequest(g.owner, g.name, candidate.Index)
		if err != nil {
			return nil, g.fail(step, response, err)
		}
		if raw.HasMerged || raw.State == gitea.StateOpen {
			pulls = append(pulls, giteaPull(raw))
		}
	}
	return newestFirst(pulls), err
}

func (g *giteaForge) CreatePull(ctx context.Context, pull Pull) (Pull, error) {
	if pull.Draft {
		pull.Title = "WIP: " + pull.Title
	}
	created, response, err := g.client(ctx).CreatePullRequest(g.owner, g.name, gitea.CreatePullRequestOption{
		Head: pull.Branch, Base: pull.Base, Title: pull.Title, Body: pull.Body,
	})
	if err != nil {
		return Pull{}, g.fail(fmt.Sprintf("open a pull request for branch %q", pull.Branch), response, err)
	}
	return giteaPull(created), nil
}

func (g *giteaForge) UpdatePull(ctx context.Context, pull Pull) error {
	current, response, err := g.client(ctx).GetPullRequest(g.owner, g.name, int64(pull.Number))
	if err == nil {
		_, response, err = g.client(ctx).EditPullRequest(g.owner, g.name, current.Index, gitea.EditPullRequestOption{
			Title: draftPrefix.FindString(current.Title) + pull.Title, Body: &pull.Body,
		})
	}
	return g.fail(fmt.Sprintf("update pull request #%d", pull.Number), response, err)
}

func (g *giteaForge) MergeStatus(ctx context.Context, number int) (MergeStatus, error) {
	raw, response, err := g.client(ctx).GetPullRequest(g.owner, g.name, int64(number))
	if err != nil {
		return MergeStatus{}, g.fail(fmt.Sprintf("read pull request #%d", number), response, err)
	}
	pull := giteaPull(raw)
	status := MergeStatus{State: Undetermined, Head: pull.Head, Base: pull.Base}
	switch {
	case pull.Merged:
		status.State = Merged
	case raw.State != gitea.StateOpen:
		status.State = Closed
	case raw.Mergeable:
		status.State = Mergeable
	case raw.Draft || pull.Draft: // older servers lack the field
		status.State = UndisclosedDraft
	}
	if raw.Base != nil && raw.State == gitea.StateOpen {
		status.BaseCommit = raw.Base.Sha
	}
	return status, nil
}

func giteaPull(raw *gitea.PullRequest) Pull {
	pull := Pull{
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

func (g *giteaForge) Reviews(ctx context.Context, pull int) (comments []Comment, _ error) {
	step := fmt.Sprintf("read the reviews on #%d", pull)
	reviews, response, err := allPages(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return g.client(ctx).ListPullReviews(g.owner, g.name, int64(pull), gitea.ListPullReviewsOptions{ListOptions: page})
	})
	var inline []*gitea.PullReviewComment
	for _, review := range reviews {
		asks := review.State == gitea.ReviewStateComment || review.State == gitea.ReviewStateRequestChanges
		if asks && !review.Dismissed && strings.TrimSpace(review.Body) != "" {
			comments = append(comments, Comment{ID: commentID("review", review.ID), Author: userName(review.Reviewer), Body: review.Body})
		}
		if review.State != gitea.ReviewStatePending && review.CodeCommentsCount > 0 {
			listed, response, err := g.client(ctx).ListPullReviewComments(g.owner, g.name, int64(pull), review.ID)
			if err != nil {
				return nil, g.fail(step, response, err)
			}
			inline = append(inline, listed...)
		}
	}
	return append(comments, unresolved(inline)...), g.fail(step, response, err)
}

// unresolved drops whole conversations: Gitea marks only the first comment of
// one as resolved, and its replies share the review and the line.
func unresolved(inline []*gitea.PullReviewComment) (comments []Comment) {
	thread := func(c *gitea.PullReviewComment) string {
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
			comments = append(comments, Comment{
				ID: commentID("inline", comment.ID), Author: userName(comment.Reviewer), Body: comment.Body,
				Path: comment.Path, Line: int(cmp.Or(comment.LineNum, comment.OldLineNum)),
			})
		}
	}
	return comments
}
