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
	"sync"
	"sync/atomic"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// repository is a forge.Forge on GitHub.
type repository struct {
	conn        forge.Connection
	owner, name string
	client      *sdk.Client
	both        forge.Repositories
	// associations holds how each author that was seen relates to the repository, by login.
	associations    sync.Map
	seesNoCheckRuns atomic.Bool
}

var fullPage = sdk.ListOptions{PerPage: 100}

func open(conn forge.Connection) (forge.Forge, error) {
	// The client's own check would fail at once, where our transport waits.
	client, err := sdk.NewClient(sdk.WithHTTPClient(conn.HTTP), sdk.WithURLs(new(conn.API.String()), nil),
		sdk.WithDisableRateLimitCheck())
	if err != nil {
		return nil, err
	}
	r := &repository{conn: conn, owner: conn.Location.Owner, name: conn.Location.Name, client: client}
	r.both.Conn, r.both.Read = conn, r.readRepository
	return r, nil
}

func (r *repository) readRepository(ctx context.Context, at forge.Location) (forge.Repository, int, error) {
	raw, _, err := r.client.Repositories.Get(ctx, at.Owner, at.Name)
	return forge.Repository{
		ID: raw.GetID(), Owner: raw.GetOwner().GetLogin(), Name: raw.GetName(),
		DefaultBranch: raw.GetDefaultBranch(), Parent: raw.GetParent().GetHTMLURL(),
	}, statusOf(err), err
}

func (r *repository) About(ctx context.Context) (forge.About, error) {
	target, _, err := r.both.TargetAndFork(ctx)
	if err != nil {
		return forge.About{}, err
	}
	user, _, _ := r.client.Users.Get(ctx, "") // an app's token is refused
	return forge.About{Login: user.GetLogin(), Parent: target.Parent, ClosingBase: target.DefaultBranch}, nil
}

func (r *repository) CheckToken(ctx context.Context, base string, wait bool) error {
	const permission = `the scope "repo" or, if it is fine-grained, write access to "Pull requests" there`
	if _, err := r.both.Fork(ctx); err != nil {
		return err
	}
	if err := r.conn.TryWrite(ctx, permission, "repos", r.owner, r.name, "pulls"); err != nil || !wait {
		return err
	}
	_, err := r.checksOn(ctx, base)
	switch statusOf(err) {
	case http.StatusForbidden:
		return r.conn.Lacks("read the checks", checksPermission)
	case http.StatusNotFound, http.StatusUnprocessableEntity: // the base is not pushed yet
		return nil
	}
	return r.fail("read the checks", err)
}

// author returns a user's login, and notes the association for CanPush.
func (r *repository) author(user *sdk.User, association string) string {
	r.associations.Store(user.GetLogin(), association)
	return user.GetLogin()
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
	return r.toIssue(issue), nil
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
			issues = append(issues, r.toIssue(issue))
		}
	}
	return forge.OldestFirst(issues), r.fail("list the issues", err)
}

func (r *repository) toIssue(issue *sdk.Issue) forge.Issue {
	return forge.Issue{
		Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(),
		URL: issue.GetHTMLURL(), Open: issue.GetState() == "open",
		Author: r.author(issue.GetUser(), issue.GetAuthorAssociation()),
	}
}

func (r *repository) PullComments(ctx context.Context, pull int) ([]forge.Comment, error) {
	return r.IssueComments(ctx, pull)
}

func (r *repository) IssueComments(ctx context.Context, number int) (comments []forge.Comment, _ error) {
	listed, err := collect(r.client.Issues.ListCommentsIter(ctx, r.owner, r.name, number,
		&sdk.IssueListCommentsOptions{ListOptions: fullPage}))
	for _, comment := range listed {
		comments = append(comments, forge.Comment{
			ID: forge.CommentID("comment", comment.GetID()), Body: comment.GetBody(),
			Author: r.author(comment.GetUser(), comment.GetAuthorAssociation()),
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
	switch statusOf(err) {
	case http.StatusNotFound:
		return false, nil
	case http.StatusForbidden: // only those who may push may ask, and the owner of a fork may not
		association, _ := r.associations.Load(login)
		return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR", nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", r.fail("look up the collaborators", err)
}
