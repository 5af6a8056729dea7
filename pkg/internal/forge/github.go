package forge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

type githubForge struct {
	connection
	client *github.Client
}

var fullPage = github.ListOptions{PerPage: 100}

func newGitHub(conn connection) (Forge, error) {
	// The client's own check would fail at once, where our transport waits.
	client, err := github.NewClient(github.WithHTTPClient(conn.http), github.WithURLs(new(conn.api().String()), nil),
		github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, err
	}
	return &githubForge{conn, client}, nil
}

func githubStatus(err error) int {
	var refusal *github.ErrorResponse
	if errors.As(err, &refusal) && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

func (g *githubForge) fail(step string, err error) error {
	if err == nil {
		return nil
	}
	return g.explain(step, githubStatus(err), err)
}

func collect[T any](pages iter.Seq2[T, error]) (items []T, _ error) {
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (g *githubForge) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.client.Issues.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return Issue{}, g.fail(fmt.Sprintf("read issue #%d", number), err)
	}
	if issue.IsPullRequest() {
		return Issue{}, g.notAnIssue(number)
	}
	return githubIssue(issue), nil
}

func (g *githubForge) OpenIssues(ctx context.Context, label string) (issues []Issue, _ error) {
	options := &github.IssueListByRepoOptions{State: "open", ListOptions: fullPage}
	if label != "" && !strings.Contains(label, ",") { // the filter splits at commas
		options.Labels = []string{label}
	}
	listed, err := collect(g.client.Issues.ListByRepoIter(ctx, g.owner, g.name, options))
	for _, issue := range listed {
		labelled := slices.ContainsFunc(issue.Labels, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), label) })
		if !issue.IsPullRequest() && (label == "" || labelled) {
			issues = append(issues, githubIssue(issue))
		}
	}
	return oldestFirst(issues), g.fail("list the issues", err)
}

func githubIssue(issue *github.Issue) Issue {
	return Issue{
		Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(),
		Author: issue.GetUser().GetLogin(), URL: issue.GetHTMLURL(), Open: issue.GetState() == "open",
	}
}

func (g *githubForge) Comments(ctx context.Context, number int) (comments []Comment, _ error) {
	listed, err := collect(g.client.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: fullPage}))
	for _, comment := range listed {
		comments = append(comments, Comment{ID: commentID("comment", comment.GetID()), Author: comment.GetUser().GetLogin(), Body: comment.GetBody()})
	}
	return comments, g.fail(fmt.Sprintf("read the comments on #%d", number), err)
}

func (g *githubForge) AddComment(ctx context.Context, number int, body string) error {
	_, _, err := g.client.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
	return g.fail(fmt.Sprintf("comment on #%d", number), err)
}

func (g *githubForge) CanPush(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	level, _, err := g.client.Repositories.GetPermissionLevel(ctx, g.owner, g.name, url.PathEscape(login))
	if githubStatus(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", g.fail("look up the collaborators", err)
}
