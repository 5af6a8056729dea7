package forgetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// World is what other people do in the repository owner/app, where "writer" and
// "reader" are collaborators and "stranger" is none. Its pages hold three items.
type World interface {
	Kind() forge.Kind
	Settings() config.Forge
	Token(user string) (variable, value string)
	Issue(t *testing.T, author, title, label string) int
	Branch(t *testing.T, name string) (commit string) // adds the file NAME.txt
	ForkPull(t *testing.T, branch, body string) int
	Close(t *testing.T, number int)
	Merge(t *testing.T, pull int) // and deletes the branch
	// Conflict adds another NAME.txt to main, and returns main's commit.
	Conflict(t *testing.T, pull int, name string) (commit string)
	Review(t *testing.T, pull int, r Review)
	Status(t *testing.T, commit, name, state string)
}

// Review is one by the owner.
type Review struct {
	State, Body, Path, Inline string
	Dismissed, Resolved       bool
}

// Run checks that the forge of a World behaves as forge.Forge promises.
func Run(t *testing.T, w World) {
	for name, test := range map[string]func(*testing.T, World, forge.Forge){
		"issues": testIssues, "comments": testComments, "collaborators": testCollaborators,
		"pulls": testPulls, "closing": testClosing, "reviews": testReviews, "checks": testChecks, "refusals": testRefusals,
		"merging": testMergeStatus,
	} {
		t.Run(name, func(t *testing.T) { test(t, w, OpenAs(t, w, "writer")) })
	}
}

func newPull(t *testing.T, w World, f forge.Forge, branch, body string) forge.Pull {
	t.Helper()
	w.Branch(t, branch)
	return Must(f.CreatePull(t.Context(), forge.Pull{Branch: branch, Base: "main", Title: branch, Body: body}))(t)
}

func testIssues(t *testing.T, w World, f forge.Forge) {
	numbers := func(label string) []int {
		return Each(Must(f.OpenIssues(t.Context(), label))(t), func(i forge.Issue) int { return i.Number })
	}
	var labelled []int
	for range 4 {
		labelled = append(labelled, w.Issue(t, "owner", "task", "for agent"))
	}
	comma, closed := w.Issue(t, "owner", "odd", "a,b"), w.Issue(t, "owner", "done", "for agent")
	plain, pull := w.Issue(t, "stranger", "<é> $(x)", ""), newPull(t, w, f, "listed", "")
	w.Close(t, closed)

	assert.DeepEqual(t, numbers("for agent"), labelled)
	assert.DeepEqual(t, numbers("a,b"), []int{comma})
	assert.Check(t, cmp.Len(numbers("unknown"), 0))
	all := numbers("")
	assert.Check(t, slices.IsSorted(all) && slices.Contains(all, plain) && !slices.Contains(all, pull.Number) && !slices.Contains(all, closed), all)
	assert.Equal(t, Must(f.Issue(t.Context(), plain))(t), forge.Issue{
		Number: plain, Title: "<é> $(x)", Body: "Body", Author: "stranger", Open: true,
		URL: fmt.Sprintf("%s/owner/app/issues/%d", w.Settings().URL, plain),
	})
	assert.Check(t, !Must(f.Issue(t.Context(), closed))(t).Open)
	_, err := f.Issue(t.Context(), pull.Number)
	assert.ErrorContains(t, err, "is a pull request")
	_, err = f.Issue(t.Context(), 999)
	assert.ErrorContains(t, err, "not found")
}

func testComments(t *testing.T, w World, f forge.Forge) {
	issue := w.Issue(t, "owner", "talk", "")
	for _, body := range strings.Fields("a b c d") {
		assert.NilError(t, f.AddComment(t.Context(), issue, body))
	}
	got := Each(Must(f.Comments(t.Context(), issue))(t), func(c forge.Comment) string { return c.Author + ":" + c.Body })
	assert.DeepEqual(t, got, strings.Fields("writer:a writer:b writer:c writer:d"))
}

func testCollaborators(t *testing.T, w World, _ forge.Forge) {
	for _, asker := range []string{"owner", "writer"} {
		f := OpenAs(t, w, asker)
		for login, want := range map[string]bool{"owner": true, "writer": true, "reader": false, "stranger": false, "gone[bot]": false, "": false} {
			assert.Check(t, Must(f.CanPush(t.Context(), login))(t) == want, "%s asks about %q", asker, login)
		}
	}
}

func testChecks(t *testing.T, w World, f forge.Forge) {
	commit := w.Branch(t, "checked")
	assert.Check(t, cmp.Len(Must(f.Checks(t.Context(), commit))(t), 0))
	for _, status := range strings.Fields("a:failure b:success c:pending d:error e:pending a:success b:failure") {
		name, state, _ := strings.Cut(status, ":")
		w.Status(t, commit, name, state)
	}
	checks := Must(f.Checks(t.Context(), commit))(t)
	got := Each(checks, func(c forge.Check) string { return c.Name + ":" + string(c.State) })
	assert.DeepEqual(t, got, strings.Fields("a:passed b:failed c:pending d:failed e:pending"))
	assert.Equal(t, Must(f.CheckLog(t.Context(), checks[1]))(t), "b is failure")
	assert.Equal(t, Must(f.CheckLog(t.Context(), forge.Check{Job: 999, Description: "expired"}))(t), "expired")
}

func testRefusals(t *testing.T, w World, _ forge.Forge) {
	settings := w.Settings()
	settings.Repo = "owner/missing"
	_, err := open(t, w, settings).OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "owner/missing: not found")
	assert.ErrorContains(t, err, "forge.repo")

	variable, _ := w.Token("writer")
	t.Setenv(variable, "dummy-wrong")
	_, err = open(t, w, w.Settings()).OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "rejected the token from "+variable)
	assert.Check(t, !strings.Contains(err.Error(), "dummy-wrong"))
}

func testPulls(t *testing.T, w World, f forge.Forge) {
	want := forge.Pull{Branch: "fix/é", Base: "main", Title: "Draft", Body: "One", Draft: true}
	want.Head = w.Branch(t, want.Branch)
	assert.Check(t, cmp.Len(Must(f.Pulls(t.Context(), want.Branch))(t), 0))
	created := Must(f.CreatePull(t.Context(), want))(t)
	want.Number, want.URL = created.Number, created.URL
	assert.Equal(t, created, want)
	assert.Check(t, cmp.Regexp(fmt.Sprintf("/owner/app/pulls?/%d$", want.Number), want.URL))
	_, err := f.CreatePull(t.Context(), want)
	assert.ErrorContains(t, err, "already exists")

	want.Title, want.Body = "Better", ""
	assert.NilError(t, f.UpdatePull(t.Context(), forge.Pull{Number: want.Number, Title: want.Title}))
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), want.Branch))(t), []forge.Pull{want})

	w.Close(t, want.Number)
	want.Draft = false
	second := Must(f.CreatePull(t.Context(), want))(t)
	w.Merge(t, second.Number)
	second.Merged = true
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), want.Branch))(t), []forge.Pull{second})
}

func testMergeStatus(t *testing.T, w World, f forge.Forge) {
	// A forge takes a while to check, and meanwhile must not claim a conflict.
	await := func(pull forge.Pull, states ...forge.MergeState) (status forge.MergeStatus) {
		t.Helper()
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			if status = Must(f.MergeStatus(t.Context(), pull.Number))(t); slices.Contains(states, status.State) {
				return poll.Success()
			}
			assert.Check(t, status.State != forge.Conflicting)
			return poll.Continue("it is %s", status.State)
		}, poll.WithTimeout(time.Minute))
		assert.Equal(t, status.Base, "main")
		return status
	}
	pull := newPull(t, w, f, "clashing", "")
	assert.Equal(t, await(pull, forge.Mergeable).Head, pull.Head)
	base := w.Conflict(t, pull.Number, "clashing")
	status := await(pull, forge.Conflicting, forge.Undetermined)
	if status.BaseCommit == "" {
		await(pull, forge.Conflicting)
	} else {
		assert.Equal(t, status.BaseCommit, base)
	}
	w.Close(t, pull.Number)
	await(pull, forge.Closed)

	w.Branch(t, "unfinished")
	draft := Must(f.CreatePull(t.Context(), forge.Pull{Branch: "unfinished", Base: "main", Title: "Draft", Draft: true}))(t)
	status = await(draft, forge.Mergeable, forge.UndisclosedDraft)
	assert.Check(t, status.State == forge.Mergeable || status.BaseCommit == base, status)

	pull = newPull(t, w, f, "landing", "")
	w.Merge(t, pull.Number)
	await(pull, forge.Merged)
}

func testClosing(t *testing.T, w World, f forge.Forge) {
	issue := w.Issue(t, "owner", "bug", "")
	ours := newPull(t, w, f, "closing", fmt.Sprintf("Text\n\nCloses #%d", issue))
	newPull(t, w, f, "mention", fmt.Sprintf("See #%[1]d, fixes #%[1]d0, closes other/app#%[1]d", issue))
	w.Close(t, newPull(t, w, f, "dropped", fmt.Sprintf("Fixes #%d", issue)).Number)
	fork := w.ForkPull(t, "closing", fmt.Sprintf("resolves: owner/app#%d", issue))

	got := Each(Must(f.PullsClosing(t.Context(), issue))(t), func(p forge.Pull) string { return fmt.Sprint(p.Number, p.Branch) })
	assert.DeepEqual(t, got, []string{fmt.Sprint(fork), fmt.Sprint(ours.Number, "closing")})
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), "closing"))(t), []forge.Pull{ours})
}

func testReviews(t *testing.T, w World, f forge.Forge) {
	pull := newPull(t, w, f, "reviewed", "").Number
	assert.Check(t, cmp.Len(Must(f.Reviews(t.Context(), pull))(t), 0))
	for _, r := range []Review{
		{State: "APPROVED", Body: "fine", Inline: "nit"},
		{State: "CHANGES_REQUESTED", Body: "withdrawn", Dismissed: true},
		{State: "COMMENTED", Body: "why?", Inline: "here"},
		{State: "CHANGES_REQUESTED", Body: "redo", Inline: "there"},
		{State: "COMMENTED", Inline: "settled", Resolved: true},
		{State: "PENDING", Body: "unsent", Inline: "unsent"},
	} {
		r.Path = "reviewed.txt"
		w.Review(t, pull, r)
	}
	comments := Must(f.Reviews(t.Context(), pull))(t)
	assert.DeepEqual(t, Each(comments, func(c forge.Comment) string { return fmt.Sprintf("%s %s %s:%d", c.Author, c.Body, c.Path, c.Line) }), []string{
		"owner why? :0", "owner redo :0", "owner nit reviewed.txt:1", "owner here reviewed.txt:1", "owner there reviewed.txt:1",
	})
	ids := Each(comments, func(c forge.Comment) string { return c.ID })
	slices.Sort(ids)
	assert.Check(t, cmp.Len(slices.Compact(ids), len(comments)))
}
