package github

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// repository is a forge.Forge on GitHub.
type repository struct {
	conn        forge.Connection
	owner, name string
	client      *sdk.Client
}

var fullPage = sdk.ListOptions{PerPage: 100}

func open(conn forge.Connection) (forge.Forge, error) {
	// The client's own check would fail at once, where our transport waits.
	client, err := sdk.NewClient(sdk.WithHTTPClient(conn.HTTP), sdk.WithURLs(new(conn.API.String()), nil),
		sdk.WithDisableRateLimitCheck())
	if err != nil {
		return nil, err
	}
	return &repository{conn: conn, owner: conn.Location.Owner, name: conn.Location.Name, client: client}, nil
}

func statusOf(err error) int {
	var refusal *sdk.ErrorResponse
	if errors.As(err, &refusal) && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

func (r *repository) fail(step string, err error) error {
	if err == nil {
		return nil
	}
	return r.conn.Explain(step, statusOf(err), err)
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

func (r *repository) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, _, err := r.client.Issues.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return forge.Issue{}, r.fail(fmt.Sprintf("read issue #%d", number), err)
	}
	if issue.IsPullRequest() {
		return forge.Issue{}, r.conn.NotAnIssue(number)
	}
	return toIssue(issue), nil
}

func (r *repository) OpenIssues(ctx context.Context, label string) (issues []forge.Issue, _ error) {
	options := &sdk.IssueListByRepoOptions{State: "open", ListOptions: fullPage}
	if label != "" && !strings.Contains(label, ",") { // the filter splits at commas
		options.Labels = []string{label}
	}
	listed, err := collect(r.client.Issues.ListByRepoIter(ctx, r.owner, r.name, options))
	for _, issue := range listed {
		labelled := slices.ContainsFunc(issue.Labels, func(l *sdk.Label) bool { return strings.EqualFold(l.GetName(), label) })
		if !issue.IsPullRequest() && (label == "" || labelled) {
			issues = append(issues, toIssue(issue))
		}
	}
	return forge.OldestFirst(issues), r.fail("list the issues", err)
}

func toIssue(issue *sdk.Issue) forge.Issue {
	return forge.Issue{
		Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(),
		Author: issue.GetUser().GetLogin(), URL: issue.GetHTMLURL(), Open: issue.GetState() == "open",
	}
}

func (r *repository) Comments(ctx context.Context, number int) (comments []forge.Comment, _ error) {
	listed, err := collect(r.client.Issues.ListCommentsIter(ctx, r.owner, r.name, number,
		&sdk.IssueListCommentsOptions{ListOptions: fullPage}))
	for _, comment := range listed {
		comments = append(comments, forge.Comment{
			ID: forge.CommentID("comment", comment.GetID()), Author: comment.GetUser().GetLogin(), Body: comment.GetBody(),
		})
	}
	return comments, r.fail(fmt.Sprintf("read the comments on #%d", number), err)
}

func (r *repository) AddComment(ctx context.Context, number int, body string) error {
	_, _, err := r.client.Issues.CreateComment(ctx, r.owner, r.name, number, sdk.IssueCommentRequest{Body: body})
	return r.fail(fmt.Sprintf("comment on #%d", number), err)
}

func (r *repository) CanPush(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	level, _, err := r.client.Repositories.GetPermissionLevel(ctx, r.owner, r.name, url.PathEscape(login))
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", r.fail("look up the collaborators", err)
}
