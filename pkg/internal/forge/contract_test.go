package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// world is what other people do in the repository owner/app, where "writer" and
// "reader" are collaborators and "stranger" is none. Its pages hold three items.
type world interface {
	settings() config.Forge
	token(user string) (variable, value string)
	issue(t *testing.T, author, title, label string) int
	branch(t *testing.T, name string) (commit string) // adds the file NAME.txt
	forkPull(t *testing.T, branch, body string) int
	close(t *testing.T, number int)
	merge(t *testing.T, pull int) // and deletes the branch
	// conflict adds another NAME.txt to main, and returns main's commit.
	conflict(t *testing.T, pull int, name string) (commit string)
	review(t *testing.T, pull int, r review)
	status(t *testing.T, commit, name, state string)
}

// review is one by the owner.
type review struct {
	state, body, path, inline string
	dismissed, resolved       bool
}

func openAs(t *testing.T, w world, user string) Forge {
	t.Helper()
	t.Setenv(w.token(user))
	return must(Open(t.Context(), checkout(t, "git@example.com:x/y"), "origin", w.settings(), nil))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		assert.NilError(t, err)
		return value
	}
}

func each[T, U any](items []T, field func(T) U) (fields []U) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}

func contract(t *testing.T, w world) {
	for name, test := range map[string]func(*testing.T, world, Forge){
		"issues": testIssues, "comments": testComments, "collaborators": testCollaborators,
		"pulls": testPulls, "closing": testClosing, "reviews": testReviews, "checks": testChecks, "refusals": testRefusals,
		"merging": testMergeStatus,
	} {
		t.Run(name, func(t *testing.T) { test(t, w, openAs(t, w, "writer")) })
	}
}

func newPull(t *testing.T, w world, f Forge, branch, body string) Pull {
	t.Helper()
	w.branch(t, branch)
	return must(f.CreatePull(t.Context(), Pull{Branch: branch, Base: "main", Title: branch, Body: body}))(t)
}

func testIssues(t *testing.T, w world, f Forge) {
	numbers := func(label string) []int {
		return each(must(f.OpenIssues(t.Context(), label))(t), func(i Issue) int { return i.Number })
	}
	var labelled []int
	for range 4 {
		labelled = append(labelled, w.issue(t, "owner", "task", "for agent"))
	}
	comma, closed := w.issue(t, "owner", "odd", "a,b"), w.issue(t, "owner", "done", "for agent")
	plain, pull := w.issue(t, "stranger", "<é> $(x)", ""), newPull(t, w, f, "listed", "")
	w.close(t, closed)

	assert.DeepEqual(t, numbers("for agent"), labelled)
	assert.DeepEqual(t, numbers("a,b"), []int{comma})
	assert.Check(t, cmp.Len(numbers("unknown"), 0))
	all := numbers("")
	assert.Check(t, slices.IsSorted(all) && slices.Contains(all, plain) && !slices.Contains(all, pull.Number) && !slices.Contains(all, closed), all)
	assert.Equal(t, must(f.Issue(t.Context(), plain))(t), Issue{
		Number: plain, Title: "<é> $(x)", Body: "Body", Author: "stranger", Open: true,
		URL: fmt.Sprintf("%s/owner/app/issues/%d", w.settings().URL, plain),
	})
	assert.Check(t, !must(f.Issue(t.Context(), closed))(t).Open)
	_, err := f.Issue(t.Context(), pull.Number)
	assert.ErrorContains(t, err, "is a pull request")
	_, err = f.Issue(t.Context(), 999)
	assert.ErrorContains(t, err, "not found")
}

func testComments(t *testing.T, w world, f Forge) {
	issue := w.issue(t, "owner", "talk", "")
	for _, body := range strings.Fields("a b c d") {
		assert.NilError(t, f.AddComment(t.Context(), issue, body))
	}
	got := each(must(f.Comments(t.Context(), issue))(t), func(c Comment) string { return c.Author + ":" + c.Body })
	assert.DeepEqual(t, got, strings.Fields("writer:a writer:b writer:c writer:d"))
}

func testCollaborators(t *testing.T, w world, _ Forge) {
	for _, asker := range []string{"owner", "writer"} {
		f := openAs(t, w, asker)
		for login, want := range map[string]bool{"owner": true, "writer": true, "reader": false, "stranger": false, "gone[bot]": false, "": false} {
			assert.Check(t, must(f.CanPush(t.Context(), login))(t) == want, "%s asks about %q", asker, login)
		}
	}
}

func testChecks(t *testing.T, w world, f Forge) {
	commit := w.branch(t, "checked")
	assert.Check(t, cmp.Len(must(f.Checks(t.Context(), commit))(t), 0))
	for _, status := range strings.Fields("a:failure b:success c:pending d:error e:pending a:success b:failure") {
		name, state, _ := strings.Cut(status, ":")
		w.status(t, commit, name, state)
	}
	checks := must(f.Checks(t.Context(), commit))(t)
	got := each(checks, func(c Check) string { return c.Name + ":" + string(c.State) })
	assert.DeepEqual(t, got, strings.Fields("a:passed b:failed c:pending d:failed e:pending"))
	assert.Equal(t, must(f.CheckLog(t.Context(), checks[1]))(t), "b is failure")
	if f, ok := f.(*giteaForge); ok { // it answers 500 for a job that is gone
		f.http.Transport.(*transport).sleep = func(context.Context, time.Duration) error { return nil }
	}
	assert.Equal(t, must(f.CheckLog(t.Context(), Check{Job: 999, Description: "expired"}))(t), "expired")
}

func testRefusals(t *testing.T, w world, _ Forge) {
	repo, settings := checkout(t, "git@example.com:x/y"), w.settings()
	settings.Repo = "owner/missing"
	_, err := must(Open(t.Context(), repo, "origin", settings, nil))(t).OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "owner/missing: not found")
	assert.ErrorContains(t, err, "forge.repo")

	variable, _ := w.token("writer")
	t.Setenv(variable, "dummy-wrong")
	_, err = must(Open(t.Context(), repo, "origin", w.settings(), nil))(t).OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "rejected the token from "+variable)
	assert.Check(t, !strings.Contains(err.Error(), "dummy-wrong"))
}
