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
	Token(user string) (variable, value string) // that of "read-only" is the writer's, and may only read
	Issue(t *testing.T, author, title, label string) int
	Branch(t *testing.T, name string) (commit string) // adds the file NAME.txt
	// Fork makes the stranger's stranger/app, if need be, with a new branch.
	Fork(t *testing.T, branch string) (commit string)
	Comment(t *testing.T, issue int, body string) // by the owner
	// Protect makes a branch that takes only pull requests that are approved, or else only those that pass a check.
	Protect(t *testing.T, branch, check string)
	RequestReview(t *testing.T, pull int, login string)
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
		"merging": testMergeStatus, "forks": testFork, "rules": testRules, "tokens": testTokens,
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
	assert.Check(t, slices.IsSorted(all) && slices.Contains(all, plain) && !slices.Contains(all, closed), all)
	assert.Equal(t, Must(f.Issue(t.Context(), plain))(t), forge.Issue{
		Number: plain, Title: "<é> $(x)", Body: "Body", Author: "stranger", Open: true,
		URL: fmt.Sprintf("%s/owner/app/issues/%d", w.Settings().URL, plain),
	})
	assert.Check(t, !Must(f.Issue(t.Context(), closed))(t).Open)
	if strings.Contains(pull.URL, "/pull") { // merge requests have numbers of their own
		_, err := f.Issue(t.Context(), pull.Number)
		assert.ErrorContains(t, err, "is a pull request")
		assert.Check(t, !slices.Contains(all, pull.Number), all)
	}
	_, err := f.Issue(t.Context(), 999)
	assert.ErrorContains(t, err, "not found")
}

func testComments(t *testing.T, w World, f forge.Forge) {
	issue, pull := w.Issue(t, "owner", "talk", ""), newPull(t, w, f, "talking", "").Number
	for _, body := range strings.Fields("a b c /close") {
		w.Comment(t, issue, strings.TrimPrefix(body, "/"))
		assert.NilError(t, f.AddComment(t.Context(), pull, body))
	}
	show := func(c forge.Comment) string { return c.Author + ":" + c.Body }
	assert.DeepEqual(t, Each(Must(f.IssueComments(t.Context(), issue))(t), show), strings.Fields("owner:a owner:b owner:c owner:close"))
	assert.DeepEqual(t, Each(Must(f.PullComments(t.Context(), pull))(t), show), strings.Fields("writer:a writer:b writer:c writer:/close"))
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
	pull := newPull(t, w, f, "checked", "")
	assert.Check(t, cmp.Len(Must(f.Checks(t.Context(), pull))(t), 0))
	for _, status := range strings.Fields("a:failure b:success c:pending d:error e:pending a:success b:failure") {
		name, state, _ := strings.Cut(status, ":")
		w.Status(t, pull.Head, name, state)
	}
	checks := Must(f.Checks(t.Context(), pull))(t)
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
	want := forge.Pull{Branch: "fix/é", Base: "main", Title: "Draft", Body: "One\n/merge\n/usr/bin", Draft: true, Author: "writer"}
	want.Head = w.Branch(t, want.Branch)
	assert.Check(t, cmp.Len(Must(f.Pulls(t.Context(), want.Branch, time.Time{}))(t), 0))
	created := Must(f.CreatePull(t.Context(), want))(t)
	want.Number, want.URL = created.Number, created.URL
	assert.Equal(t, created, want)
	assert.Check(t, cmp.Regexp(fmt.Sprintf("/owner/app/(pulls?|-/merge_requests)/%d$", want.Number), want.URL))
	_, err := f.CreatePull(t.Context(), want)
	assert.ErrorContains(t, err, "already exists")

	want.Title, want.Body = "Better", ""
	assert.NilError(t, f.UpdatePull(t.Context(), forge.Pull{Number: want.Number, Title: want.Title}))
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), want.Branch, time.Time{}))(t), []forge.Pull{want})

	w.Close(t, want.Number)
	want.Draft = false
	second := Must(f.CreatePull(t.Context(), want))(t)
	w.Merge(t, second.Number)
	second.Merged = true
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), want.Branch, time.Time{}))(t), []forge.Pull{second})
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
	assert.Check(t, status.Draft && (status.State == forge.Mergeable || status.BaseCommit == base), status)

	pull = newPull(t, w, f, "landing", "")
	w.Merge(t, pull.Number)
	await(pull, forge.Merged)
}

func testClosing(t *testing.T, w World, f forge.Forge) {
	issue := w.Issue(t, "owner", "bug", "")
	ours := newPull(t, w, f, "closing", fmt.Sprintf("Text\n\nCloses #%d", issue))
	// The longer number must be that of no issue which a later case makes.
	newPull(t, w, f, "mention", fmt.Sprintf("See #%[1]d, fixes #%[1]d000, closes other/app#%[1]d", issue))
	w.Close(t, newPull(t, w, f, "dropped", fmt.Sprintf("Fixes #%d", issue)).Number)
	w.Fork(t, "closing")
	theirs := forge.Pull{Branch: "closing", Base: "main", Title: "Fork", Body: fmt.Sprintf("resolves: owner/app#%d", issue)}
	fork := Must(openFork(t, w).CreatePull(t.Context(), theirs))(t).Number

	got := Each(Must(f.PullsClosing(t.Context(), issue))(t), func(p forge.Pull) string { return fmt.Sprint(p.Number, p.Branch) })
	assert.DeepEqual(t, got, []string{fmt.Sprint(fork), fmt.Sprint(ours.Number, "closing")})
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), "closing", time.Time{}))(t), []forge.Pull{ours})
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
	comments := slices.Concat(Must(f.PullComments(t.Context(), pull))(t), Must(f.Reviews(t.Context(), pull))(t))
	assert.DeepEqual(t, Each(comments, func(c forge.Comment) string { return fmt.Sprintf("%s %s %s:%d", c.Author, c.Body, c.Path, c.Line) }), []string{
		"owner why? :0", "owner redo :0", "owner nit reviewed.txt:1", "owner here reviewed.txt:1", "owner there reviewed.txt:1",
	})
	ids := Each(comments, func(c forge.Comment) string { return c.ID })
	slices.Sort(ids)
	assert.Check(t, cmp.Len(slices.Compact(ids), len(comments)))
}

// openFork returns the repository as the stranger sees it, from a clone of their fork.
func openFork(t *testing.T, w World) forge.Forge {
	t.Helper()
	t.Setenv(w.Token("stranger"))
	settings := w.Settings()
	settings.Repo = ""
	clone := Checkout(t, settings.URL+"/stranger/app.git", "remote.upstream.url", settings.URL+"/owner/app.git")
	return Open(t, w.Kind(), clone, settings)
}

func testFork(t *testing.T, w World, f forge.Forge) {
	issue, namesake := w.Issue(t, "owner", "wanted", ""), newPull(t, w, f, "forked", "")
	head, fork := w.Fork(t, "forked"), openFork(t, w)
	assert.NilError(t, fork.CheckToken(t.Context(), "main", true))
	assert.Equal(t, Must(fork.About(t.Context()))(t).Login, "stranger")
	assert.Check(t, cmp.Len(Must(fork.Pulls(t.Context(), "forked", time.Time{}))(t), 0))

	pull := Must(fork.CreatePull(t.Context(), forge.Pull{Branch: "forked", Base: "main", Title: "Ours", Body: fmt.Sprint("Closes #", issue)}))(t)
	assert.Check(t, cmp.Equal(pull.Branch+" "+pull.Head, "forked "+head))
	assert.Check(t, cmp.Contains(pull.URL, "/owner/app/"))
	assert.DeepEqual(t, Must(fork.Pulls(t.Context(), "forked", time.Time{}))(t), []forge.Pull{pull})
	assert.DeepEqual(t, Must(fork.PullsClosing(t.Context(), issue))(t), []forge.Pull{pull})
	assert.DeepEqual(t, Must(f.Pulls(t.Context(), "forked", time.Time{}))(t), []forge.Pull{namesake})

	// The stranger may not read the list of collaborators, and must still know the owner's review from another's.
	w.Review(t, pull.Number, Review{State: "COMMENTED", Path: "forked.txt", Inline: "why?"})
	assert.Check(t, Must(fork.CanPush(t.Context(), Must(fork.Reviews(t.Context(), pull.Number))(t)[0].Author))(t))
	assert.Check(t, !Must(fork.CanPush(t.Context(), "reader"))(t))
}

func testRules(t *testing.T, w World, f forge.Forge) {
	pullInto := func(base, check string) (forge.Pull, func() forge.MergeStatus) {
		w.Protect(t, base, check)
		w.Branch(t, "into-"+base)
		pull := Must(f.CreatePull(t.Context(), forge.Pull{Branch: "into-" + base, Base: base, Title: "Guarded"}))(t)
		return pull, func() (status forge.MergeStatus) {
			poll.WaitOn(t, func(poll.LogT) poll.Result {
				status = Must(f.MergeStatus(t.Context(), pull.Number))(t)
				return poll.Compare(cmp.Equal(status.State, forge.Mergeable))
			}, poll.WithTimeout(time.Minute))
			return status
		}
	}
	pull, status := pullInto("approved", "")
	w.RequestReview(t, pull.Number, "owner")
	assert.DeepEqual(t, status().Needs, []string{forge.NeedsApproval})
	assert.DeepEqual(t, status().Reviewers, []forge.Reviewer{{Login: "owner"}})
	w.Review(t, pull.Number, Review{State: "APPROVED"})
	approved := status()
	assert.Check(t, !approved.Blocked && len(approved.Needs)+len(approved.Reviewers) == 0, approved)
	assert.Check(t, !approved.Changed.IsZero())

	_, status = pullInto("tested", "ci / test")
	required := status().Required
	assert.Assert(t, cmp.Len(required, 1))
	assert.Check(t, required[0] == "ci / test" || required[0] == forge.AnyCheck, required)
	assert.Check(t, cmp.Len(status().Needs, 0))
}

func testTokens(t *testing.T, w World, f forge.Forge) {
	before := Must(f.OpenIssues(t.Context(), ""))(t)
	assert.NilError(t, f.CheckToken(t.Context(), "main", true))
	assert.DeepEqual(t, Must(f.OpenIssues(t.Context(), ""))(t), before)

	variable, _ := w.Token("read-only")
	err := OpenAs(t, w, "read-only").CheckToken(t.Context(), "main", false)
	assert.Check(t, cmp.ErrorContains(err, "the token from "+variable+" may not write to the pull requests of"))
	assert.Check(t, cmp.ErrorContains(err, "it needs the scope"))
}
