// Package gitlab is the forge for gitlab.com and self-hosted GitLab. Its merge requests are our pull requests.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// hostVariable is the one with which GitLab's own command line names a server.
const hostVariable = "GITLAB_HOST"

// Kind describes GitLab for a forge.Registry.
func Kind() forge.Kind {
	return forge.Kind{
		Name:           "gitlab",
		PublicHosts:    []string{"gitlab.com"},
		HostPrefixes:   []string{"gitlab."},
		Recognizes:     recognizes,
		HasSubgroups:   true,
		API:            func(site url.URL) *url.URL { return site.JoinPath("api/v4/") },
		TokenVariables: func(url.URL) []string { return []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"} },
		HostVariable:   hostVariable,
		TokenUser:      "oauth2",
		Open:           open,
	}
}

func recognizes(host string) bool {
	named := os.Getenv(hostVariable)
	if site, err := url.Parse(named); err == nil && site.Host != "" {
		named = site.Host
	}
	return strings.EqualFold(named, host)
}

// repository is a forge.Forge on GitLab.
type repository struct {
	conn    forge.Connection
	project string // its whole path
	client  *sdk.Client
	both    forge.Repositories
}

var fullPage = sdk.ListOptions{PerPage: 100}

func open(conn forge.Connection) (forge.Forge, error) {
	// Our transport adds the token, and waits out rate limits.
	client, err := sdk.NewAuthSourceClient(sdk.Unauthenticated{}, sdk.WithHTTPClient(conn.HTTP),
		sdk.WithBaseURL(conn.API.String()), sdk.WithoutRetries(), sdk.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	if err != nil {
		return nil, err
	}
	r := &repository{conn: conn, project: conn.Location.FullName(), client: client}
	r.both.Conn, r.both.Read = conn, r.readRepository
	return r, nil
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*sdk.ErrorResponse](err); ok {
		return refusal.StatusCode
	}
	return 0
}

func (r *repository) fail(step string, err error) error {
	if err == nil {
		return nil
	}
	return r.conn.Explain(step, statusOf(err), err)
}

// list is the form of the client's calls that list a part of an issue, a merge request or a pipeline.
type list[Project, Options, Item any] func(Project, int64, *Options, ...sdk.RequestOptionFunc) ([]Item, *sdk.Response, error)

func allPages[Options, Item any](
	ctx context.Context, call list[any, Options, Item], project string, id int64, options *Options,
) ([]Item, error) {
	return sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]Item, *sdk.Response, error) {
		return call(project, id, options, sdk.WithContext(ctx), page)
	})
}

func (r *repository) readRepository(ctx context.Context, at forge.Location) (forge.Repository, int, error) {
	raw, _, err := r.client.Projects.GetProject(at.FullName(), nil, sdk.WithContext(ctx))
	if err != nil {
		return forge.Repository{}, statusOf(err), err
	}
	found := forge.Repository{ID: raw.ID, DefaultBranch: raw.DefaultBranch}
	if raw.ForkedFromProject != nil {
		found.Parent = raw.ForkedFromProject.WebURL
	}
	return found, 0, nil
}

// projects returns the ids of the project that is pushed to, and of the one that has the merge requests.
func (r *repository) projects(ctx context.Context) (source, target int64, _ error) {
	ours, fork, err := r.both.TargetAndFork(ctx)
	return cmp.Or(fork.ID, ours.ID), ours.ID, err
}

func (r *repository) About(ctx context.Context) (forge.About, error) {
	target, _, err := r.both.TargetAndFork(ctx)
	if err != nil {
		return forge.About{}, err
	}
	about := forge.About{Parent: target.Parent, ClosingBase: target.DefaultBranch}
	if user, _, err := r.client.Users.CurrentUser(sdk.WithContext(ctx)); err == nil {
		about.Login = user.Username
	}
	return about, nil
}

func (r *repository) CheckToken(ctx context.Context, _ string, _ bool) error {
	source, _, err := r.projects(ctx)
	if err != nil {
		return err
	}
	return r.conn.TryWrite(ctx, `the scope "api"`, "projects", fmt.Sprint(source), "merge_requests")
}

func (r *repository) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, _, err := r.client.Issues.GetIssue(r.project, int64(number), sdk.WithContext(ctx))
	if err != nil {
		return forge.Issue{}, r.fail(fmt.Sprintf("read issue #%d", number), err)
	}
	return toIssue(issue), nil
}

func (r *repository) OpenIssues(ctx context.Context, label string) (issues []forge.Issue, _ error) {
	options := &sdk.ListProjectIssuesOptions{State: new("opened"), ListOptions: fullPage}
	if label != "" && !strings.Contains(label, ",") { // the filter splits at commas
		options.Labels = &sdk.LabelOptions{label}
	}
	listed, err := sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]*sdk.Issue, *sdk.Response, error) {
		return r.client.Issues.ListProjectIssues(r.project, options, sdk.WithContext(ctx), page)
	})
	for _, issue := range listed {
		// The filter takes "Any" and "None" for words of its own.
		if label == "" || slices.ContainsFunc(issue.Labels,
			func(name string) bool { return strings.EqualFold(name, label) }) {
			issues = append(issues, toIssue(issue))
		}
	}
	return forge.OldestFirst(issues), r.fail("list the issues", err)
}

func toIssue(raw *sdk.Issue) forge.Issue {
	issue := forge.Issue{
		Number: int(raw.IID), Title: raw.Title, Body: raw.Description, URL: raw.WebURL, Open: raw.State == "opened",
	}
	if raw.Author != nil {
		issue.Author = raw.Author.Username
	}
	return issue
}

func (r *repository) CanPush(ctx context.Context, login string) (bool, error) {
	const step = "look up the members"
	if login == "" {
		return false, nil
	}
	users, _, err := r.client.Users.ListUsers(&sdk.ListUsersOptions{Username: &login}, sdk.WithContext(ctx))
	if err != nil || len(users) == 0 {
		return false, r.fail(step, err)
	}
	member, _, err := r.client.ProjectMembers.GetInheritedProjectMember(r.project, users[0].ID, sdk.WithContext(ctx))
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && member.AccessLevel >= sdk.DeveloperPermissions, r.fail(step, err)
}
