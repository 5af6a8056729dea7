package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
)

type giteaForge struct{ connection }

// client returns a new one for each call, since a client holds its context.
func (g *giteaForge) client(ctx context.Context) *gitea.Client {
	// With the version check off, no option can fail.
	client, _ := gitea.NewClient(g.site.String(), gitea.SetHTTPClient(g.http), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

func giteaStatus(response *gitea.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

func (g *giteaForge) fail(step string, response *gitea.Response, err error) error {
	if err == nil {
		return nil
	}
	return g.explain(step, giteaStatus(response), err)
}

// allPages reads until a page is empty: a server may shorten pages, and not every list has a Link header.
func allPages[T any](list func(gitea.ListOptions) ([]T, *gitea.Response, error)) (items []T, _ *gitea.Response, _ error) {
	var previous []T
	for number := 1; ; number++ {
		page, response, err := list(gitea.ListOptions{Page: number, PageSize: 50})
		if err != nil {
			return nil, response, err
		}
		if len(page) > 0 && reflect.DeepEqual(page, previous) {
			return nil, response, errors.New("the server sends the same page again; check that no proxy before it drops or caches queries")
		}
		items, previous = append(items, page...), page
		if len(page) == 0 || response.PrevPage != 0 && response.NextPage == 0 {
			return items, response, nil
		}
	}
}

func userName(user *gitea.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

func (g *giteaForge) Issue(ctx context.Context, number int) (Issue, error) {
	issue, response, err := g.client(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return Issue{}, g.fail(fmt.Sprintf("read issue #%d", number), response, err)
	}
	if issue.PullRequest != nil {
		return Issue{}, g.notAnIssue(number)
	}
	return giteaIssue(issue), nil
}

func (g *giteaForge) issues(ctx context.Context, options gitea.ListIssueOption) ([]*gitea.Issue, error) {
	issues, response, err := allPages(func(page gitea.ListOptions) ([]*gitea.Issue, *gitea.Response, error) {
		options.ListOptions = page
		return g.client(ctx).ListRepoIssues(g.owner, g.name, options)
	})
	return issues, g.fail("list the issues", response, err)
}

func (g *giteaForge) OpenIssues(ctx context.Context, label string) (issues []Issue, _ error) {
	// The server's filter ignores a label that it does not know, and splits at commas.
	listed, err := g.issues(ctx, gitea.ListIssueOption{State: gitea.StateOpen, Type: gitea.IssueTypeIssue})
	for _, issue := range listed {
		if label == "" || slices.ContainsFunc(issue.Labels, func(l *gitea.Label) bool { return strings.EqualFold(l.Name, label) }) {
			issues = append(issues, giteaIssue(issue))
		}
	}
	return oldestFirst(issues), err
}

// giteaAuthor is empty for migrated text, whose poster is whoever imported it.
func giteaAuthor(poster *gitea.User, original string) string {
	if original != "" {
		return ""
	}
	return userName(poster)
}

func giteaIssue(issue *gitea.Issue) Issue {
	return Issue{
		Number: int(issue.Index), Title: issue.Title, Body: issue.Body,
		Author: giteaAuthor(issue.Poster, issue.OriginalAuthor), URL: issue.HTMLURL, Open: issue.State == gitea.StateOpen,
	}
}

func (g *giteaForge) Comments(ctx context.Context, number int) (comments []Comment, _ error) {
	// This list has no pages.
	listed, response, err := g.client(ctx).ListIssueComments(g.owner, g.name, int64(number), gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}})
	for _, comment := range listed {
		comments = append(comments, Comment{ID: commentID("comment", comment.ID), Author: giteaAuthor(comment.Poster, comment.OriginalAuthor), Body: comment.Body})
	}
	return comments, g.fail(fmt.Sprintf("read the comments on #%d", number), response, err)
}

func (g *giteaForge) AddComment(ctx context.Context, number int, body string) error {
	_, response, err := g.client(ctx).CreateIssueComment(g.owner, g.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	return g.fail(fmt.Sprintf("comment on #%d", number), response, err)
}

func (g *giteaForge) CanPush(ctx context.Context, login string) (bool, error) {
	const step = "look up the collaborators"
	if login == "" {
		return false, nil
	}
	level, response, err := g.client(ctx).CollaboratorPermission(g.owner, g.name, login)
	switch giteaStatus(response) {
	case http.StatusNotFound:
		return false, nil
	case http.StatusForbidden:
		// Only administrators may ask about others. The assignees are the writers,
		// and the members of the organization's teams that see the pull requests.
		users, response, err := g.client(ctx).GetAssignees(g.owner, g.name)
		return slices.ContainsFunc(users, func(u *gitea.User) bool { return strings.EqualFold(u.UserName, login) }), g.fail(step, response, err)
	}
	writers := []gitea.AccessMode{gitea.AccessModeWrite, gitea.AccessModeAdmin, gitea.AccessModeOwner}
	return level != nil && slices.Contains(writers, level.Permission), g.fail(step, response, err)
}
