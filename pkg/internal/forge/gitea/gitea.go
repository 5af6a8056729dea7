// Package gitea is the forge for Gitea and Forgejo.
package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// Kind describes Gitea for a forge.Registry.
func Kind() forge.Kind {
	return forge.Kind{
		Name:           "gitea",
		PublicHosts:    []string{"codeberg.org", "gitea.com"},
		HostPrefixes:   []string{"gitea.", "forgejo."},
		API:            func(site url.URL) *url.URL { return site.JoinPath("api/v1/") },
		TokenVariables: func(url.URL) []string { return []string{"GITEA_TOKEN"} },
		BasicAuth:      true,
		Open:           open,
	}
}

// repository is a forge.Forge on Gitea.
type repository struct {
	conn        forge.Connection
	owner, name string
	both        forge.Repositories
}

func open(conn forge.Connection) (forge.Forge, error) {
	r := &repository{conn: conn, owner: conn.Location.Owner, name: conn.Location.Name}
	r.both.Conn, r.both.Read = conn, r.readRepository
	return r, nil
}

func (r *repository) readRepository(ctx context.Context, at forge.Location) (forge.Repository, int, error) {
	raw, response, err := r.client(ctx).GetRepo(at.Owner, at.Name)
	if err != nil {
		return forge.Repository{}, statusOf(response), err
	}
	found := forge.Repository{ID: raw.ID, Owner: userName(raw.Owner), Name: raw.Name, DefaultBranch: raw.DefaultBranch}
	found.IsReadOnly = raw.Permissions != nil && !raw.Permissions.Push
	if raw.Parent != nil {
		found.Parent = raw.Parent.HTMLURL
	}
	return found, 0, nil
}

func (r *repository) About(ctx context.Context) (forge.About, error) {
	target, err := r.both.Target(ctx)
	if err != nil {
		return forge.About{}, err
	}
	fork, err := r.both.Fork(ctx)
	user, _, _ := r.client(ctx).GetMyUserInfo() // that needs a scope of its own
	// Gitea lets any reader begin a push, since one to refs/for/ opens a pull request.
	return forge.About{Login: userName(user), Parent: target.Parent, CannotPush: cmp.Or(fork, target).IsReadOnly}, err
}

func (r *repository) CheckToken(ctx context.Context, _ string, wait bool) error {
	if _, err := r.both.Fork(ctx); err != nil {
		return err
	}
	if err := r.conn.TryWrite(ctx, "the scope write:repository", "repos", r.owner, r.name, "pulls"); err != nil || !wait {
		return err
	}
	return r.conn.TryWrite(ctx, "the scope write:issue", "repos", r.owner, r.name, "issues/0/comments")
}

// client returns a new one for each call, since a client holds its context.
func (r *repository) client(ctx context.Context) *sdk.Client {
	// With the version check off, no option can fail.
	client, _ := sdk.NewClient(r.conn.Location.Site.String(),
		sdk.SetHTTPClient(r.conn.HTTP), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return client
}

func statusOf(response *sdk.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

func (r *repository) fail(step string, response *sdk.Response, err error) error {
	if err == nil {
		return nil
	}
	return r.conn.Explain(step, statusOf(response), err)
}

// allPages reads until a page is empty: a server may shorten pages, and not every list has a Link header.
func allPages[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) (items []T, _ *sdk.Response, _ error) {
	var previous []T
	for number := 1; ; number++ {
		page, response, err := list(sdk.ListOptions{Page: number, PageSize: 50})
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

func userName(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

func (r *repository) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, response, err := r.client(ctx).GetIssue(r.owner, r.name, int64(number))
	if err != nil {
		return forge.Issue{}, r.fail(fmt.Sprintf("read issue #%d", number), response, err)
	}
	if issue.PullRequest != nil {
		return forge.Issue{}, r.conn.NotAnIssue(number)
	}
	return toIssue(issue), nil
}

func (r *repository) issues(ctx context.Context, options sdk.ListIssueOption) ([]*sdk.Issue, error) {
	issues, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		options.ListOptions = page
		return r.client(ctx).ListRepoIssues(r.owner, r.name, options)
	})
	return issues, r.fail("list the issues", response, err)
}

func (r *repository) OpenIssues(ctx context.Context, label string) (issues []forge.Issue, _ error) {
	// The server's filter ignores a label that it does not know, and splits at commas.
	listed, err := r.issues(ctx, sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue})
	for _, issue := range listed {
		if label == "" || slices.ContainsFunc(issue.Labels, func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }) {
			issues = append(issues, toIssue(issue))
		}
	}
	return forge.OldestFirst(issues), err
}

// authorOf is empty for migrated text, whose poster is whoever imported it.
func authorOf(poster *sdk.User, original string) string {
	if original != "" {
		return ""
	}
	return userName(poster)
}

func toIssue(issue *sdk.Issue) forge.Issue {
	return forge.Issue{
		Number: int(issue.Index), Title: issue.Title, Body: issue.Body,
		Author: authorOf(issue.Poster, issue.OriginalAuthor), URL: issue.HTMLURL, Open: issue.State == sdk.StateOpen,
	}
}

func (r *repository) PullComments(ctx context.Context, pull int) ([]forge.Comment, error) {
	return r.IssueComments(ctx, pull)
}

func (r *repository) IssueComments(ctx context.Context, number int) (comments []forge.Comment, _ error) {
	// This list has no pages.
	listed, response, err := r.client(ctx).ListIssueComments(r.owner, r.name, int64(number),
		sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{Page: -1}})
	for _, comment := range listed {
		comments = append(comments, forge.Comment{
			ID: forge.CommentID("comment", comment.ID), Author: authorOf(comment.Poster, comment.OriginalAuthor), Body: comment.Body,
		})
	}
	return comments, r.fail(fmt.Sprintf("read the comments on #%d", number), response, err)
}

func (r *repository) AddComment(ctx context.Context, number int, body string) error {
	_, response, err := r.client(ctx).CreateIssueComment(r.owner, r.name, int64(number),
		sdk.CreateIssueCommentOption{Body: body})
	return r.fail(fmt.Sprintf("comment on #%d", number), response, err)
}
